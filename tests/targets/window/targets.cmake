# Its debug information names a folder that does not exist, so the source is found beside a copy of it.
rsvp_target(memory_spike window/memory_spike.c COMPILE -fdebug-prefix-map=${CMAKE_CURRENT_LIST_DIR}=/nowhere)
