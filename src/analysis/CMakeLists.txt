rsvp_layer(analysis FOLDERS frames paths waits USES model)
