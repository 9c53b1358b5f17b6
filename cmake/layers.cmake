# Compiler settings for all of rsvp's own code, tests included.
add_library(rsvp_warnings INTERFACE)
# Designated initialisers leave fields at their defaults on purpose.
target_compile_options(rsvp_warnings INTERFACE -Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(RSVP_WERROR)
  target_compile_options(rsvp_warnings INTERFACE -Werror)
endif()
add_library(rsvp_settings INTERFACE)
target_link_libraries(rsvp_settings INTERFACE rsvp_warnings)
if(RSVP_SANITIZE)
  target_compile_options(rsvp_settings INTERFACE -fsanitize=${RSVP_SANITIZE} -fno-sanitize-recover=all)
  target_compile_definitions(rsvp_settings INTERFACE _GLIBCXX_ASSERTIONS)
  target_link_options(rsvp_settings INTERFACE -fsanitize=${RSVP_SANITIZE})
endif()

# Finds the sources in a folder and below it. It leaves out the folders of other systems and CPUs than SYSTEM and CPU,
# which default to the target's, and the folders and files that EXCEPT names.
function(rsvp_sources result folder)
  cmake_parse_arguments(PARSE_ARGV 2 only "" "SYSTEM;CPU" "EXCEPT")
  foreach(choice SYSTEM CPU)
    if(NOT only_${choice})
      set(only_${choice} ${RSVP_${choice}})
    endif()
  endforeach()
  set(left_out linux macos x86_64 arm64 ${only_EXCEPT})
  list(REMOVE_ITEM left_out ${only_SYSTEM} ${only_CPU})
  list(JOIN left_out "|" left_out)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "(^|/)(${left_out})(/|\\.cpp$)")
  list(TRANSFORM sources PREPEND ${folder}/)
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# Makes the current folder the library rsvp_<name>. Its headers are reached through a directory of their
# own, so a layer that includes one it does not list under USES fails to compile.
function(rsvp_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;PACKAGES;EXCEPT")
  rsvp_sources(sources ${CMAKE_CURRENT_SOURCE_DIR} EXCEPT main ${layer_EXCEPT})

  set(headers ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${headers})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${headers}/${name} SYMBOLIC)

  list(TRANSFORM layer_USES PREPEND rsvp_)
  add_library(rsvp_${name} STATIC ${sources})
  target_include_directories(rsvp_${name} PUBLIC ${headers})
  target_link_libraries(rsvp_${name} PUBLIC rsvp_settings ${layer_USES} ${layer_PACKAGES})
endfunction()

# Gives a target the function `name`, which returns the bytes of a file that `made_by` builds.
function(rsvp_embed target name file made_by)
  set(output ${PROJECT_BINARY_DIR}/generated/${name}.cpp)
  set(script ${PROJECT_SOURCE_DIR}/cmake/embed_bytes.cmake)
  add_custom_command(OUTPUT ${output} DEPENDS ${made_by} ${script}
    COMMAND ${CMAKE_COMMAND} -DINPUT=${file} -DOUTPUT=${output} -DNAME=${name} -P ${script} VERBATIM)
  set_source_files_properties(${output} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_sources(${target} PRIVATE ${output})
endfunction()
