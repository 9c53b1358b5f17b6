rsvp_layer(model PACKAGES fmt::fmt)
