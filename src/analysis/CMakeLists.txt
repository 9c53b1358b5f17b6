rsvp_layer(analysis USES model)
