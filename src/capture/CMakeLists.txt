rsvp_layer(capture USES model platform symbols)
