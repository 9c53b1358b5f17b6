# RSVP_SYSTEM and RSVP_CPU name the folders that hold the code for one system or CPU.
if(APPLE)
  set(RSVP_SYSTEM macos)
elseif(CMAKE_SYSTEM_NAME STREQUAL Linux)
  set(RSVP_SYSTEM linux)
else()
  message(FATAL_ERROR "rsvp is for Linux and macOS, not ${CMAKE_SYSTEM_NAME}.")
endif()

set(RSVP_CPU ${CMAKE_SYSTEM_PROCESSOR})
if(APPLE AND CMAKE_OSX_ARCHITECTURES)
  set(RSVP_CPU ${CMAKE_OSX_ARCHITECTURES})
endif()
if(RSVP_CPU STREQUAL aarch64)
  set(RSVP_CPU arm64)
endif()
if(NOT RSVP_CPU MATCHES "^(x86_64|arm64)$")
  message(FATAL_ERROR "rsvp is built for either x86_64 or arm64, not for ${RSVP_CPU}.")
endif()

# Before version 20, and so before Xcode 26, libc++ hides std::jthread and std::stop_token. Both are only headers.
if(APPLE)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fexperimental-library>)
endif()

# CMake sets this only where it can ask macOS for its version.
if(APPLE AND CMAKE_CROSSCOMPILING)
  set(CMAKE_SHARED_LIBRARY_RUNTIME_C_FLAG -Wl,-rpath,)
endif()
