rsvp_layer(platform USES model PACKAGES Threads::Threads)
