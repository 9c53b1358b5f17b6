rsvp_layer(formats USES model analysis PACKAGES nlohmann_json::nlohmann_json)
target_link_libraries(rsvp_formats PRIVATE PkgConfig::zstd libdeflate::libdeflate protozero::protozero)
include(html/page.cmake)
