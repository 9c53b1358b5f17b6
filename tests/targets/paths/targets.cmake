rsvp_target(chains paths/chains.c)
target_link_libraries(target_chains PRIVATE rsvp_markers)
rsvp_target(gives_up paths/gives_up.cpp)
