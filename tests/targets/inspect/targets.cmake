add_executable(watch_and_pause inspect/watch_and_pause.cpp)
target_link_libraries(watch_and_pause PRIVATE rsvp_capture rsvp_analysis)
add_dependencies(profiled_programs watch_and_pause)

foreach(name touches_pages talks_on_sockets pausable)
  rsvp_target(${name} inspect/${name}.c)
endforeach()
