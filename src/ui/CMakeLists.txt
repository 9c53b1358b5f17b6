rsvp_layer(ui USES model analysis PACKAGES Threads::Threads EXCEPT desktop no_desktop)

# The window is a library of its own, so that all else is compiled alike with and without it.
if(RSVP_WINDOW)
  file(GLOB desktop_sources CONFIGURE_DEPENDS desktop/*.cpp)
  add_library(rsvp_window STATIC ${desktop_sources})
  target_link_libraries(rsvp_window PRIVATE imgui::imgui glfw glad embedded_font)
else()
  add_library(rsvp_window STATIC no_desktop/no_window.cpp)
endif()
target_link_libraries(rsvp_window PUBLIC rsvp_ui)
