rsvp_layer(base PACKAGES fmt::fmt)
