rsvp_layer(app USES model platform symbols capture analysis formats ui PACKAGES CLI11::CLI11 curl::headers)
target_link_libraries(rsvp_app PRIVATE rsvp_window)
target_compile_definitions(rsvp_app PRIVATE RSVP_VERSION="${PROJECT_VERSION}")

add_executable(rsvp main.cpp)
target_link_libraries(rsvp PRIVATE rsvp_app)
set_target_properties(rsvp PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
