rsvp_layer(model USES base)
