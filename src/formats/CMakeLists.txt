rsvp_layer(formats USES model analysis PACKAGES nlohmann_json::nlohmann_json)
