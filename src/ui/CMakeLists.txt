rsvp_layer(ui USES model analysis PACKAGES Threads::Threads FOLDERS controls views code panels desktop)
target_link_libraries(rsvp_ui PRIVATE imgui::imgui glfw glad embedded_font)
