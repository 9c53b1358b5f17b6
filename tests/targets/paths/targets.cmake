rsvp_target(chains paths/chains.c)
target_link_libraries(target_chains PRIVATE rsvp_markers)
