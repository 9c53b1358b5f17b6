rsvp_layer(capture FOLDERS markers probes waits USES model platform symbols PACKAGES libunwind::generic)
