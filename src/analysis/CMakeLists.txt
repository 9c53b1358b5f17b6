rsvp_layer(analysis FOLDERS frames paths USES model)
