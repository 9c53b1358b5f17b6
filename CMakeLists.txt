cmake_minimum_required(VERSION 3.22)
# Line tables are enough to profile rsvp itself. Full debug data makes the build half as long again.
set(CMAKE_CXX_FLAGS_RELWITHDEBINFO "-O2 -g1 -DNDEBUG" CACHE STRING "Flags of the default build")
project(rsvp VERSION 0.1.0 DESCRIPTION "A realtime sampling profiler for native programs" LANGUAGES C CXX)

option(RSVP_WINDOW "Build the window, which needs GLFW and OpenGL" ON)
option(RSVP_TESTS "Build the tests" OFF)
option(RSVP_WERROR "Treat warnings as errors" OFF)
set(RSVP_SANITIZE "" CACHE STRING "Sanitizers for rsvp and its tests, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_program(RSVP_CCACHE ccache)
if(RSVP_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # In depend mode a miss does not run the preprocessor twice.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_DEPEND=1 ${RSVP_CCACHE})
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
include(cmake/target.cmake)
include(cmake/layers.cmake)

file(GLOB dependencies CONFIGURE_DEPENDS third_party/*.cmake)
foreach(dependency IN LISTS dependencies)
  include(${dependency})
endforeach()

add_subdirectory(include)
add_subdirectory(src)
add_subdirectory(examples)
if(RSVP_SYSTEM STREQUAL linux AND RSVP_CPU STREQUAL x86_64)
  add_subdirectory(bench)
endif()
add_subdirectory(packaging)

if(RSVP_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
