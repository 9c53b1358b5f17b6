rsvp_layer(capture USES model platform symbols PACKAGES libunwind::generic)
