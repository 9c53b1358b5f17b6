rsvp_target(stutters frames/stutters.c)
rsvp_target(stutters_with_markers frames/stutters.c COMPILE -DWITH_MARKERS)
target_link_libraries(target_stutters_with_markers PRIVATE rsvp_markers)
rsvp_target(mishaps frames/mishaps.c COMPILE -I${PROJECT_SOURCE_DIR}/include)
