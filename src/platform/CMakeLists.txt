rsvp_layer(platform USES model PACKAGES Threads::Threads)
if(RSVP_SYSTEM STREQUAL linux)
  include(linux/bpf/program/build.cmake)
endif()
