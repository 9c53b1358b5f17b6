rsvp_layer(base PACKAGES fmt::fmt PkgConfig::utf8proc)
