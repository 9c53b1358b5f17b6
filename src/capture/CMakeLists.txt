rsvp_layer(capture FOLDERS deep_stacks markers probes waits ${RSVP_CPU} USES model platform symbols)
