# Compiles the BPF programs, and puts them into the platform layer as bytes.
set(folder ${CMAKE_CURRENT_LIST_DIR})
file(GLOB headers CONFIGURE_DEPENDS ${folder}/*.h ${folder}/../../heap/sampling_rule.h
  ${folder}/../../../python/walk_*.h)

# Clang looks for the system's headers only when it compiles for the system's CPU. libbpf needs the debug data,
# which describes the maps and the kernel's fields.
set(flags ${CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES} ${libbpf_INCLUDE_DIRS})
list(TRANSFORM flags PREPEND -idirafter)
list(APPEND flags -target bpfel -O2 -g -Wall -Wextra  -fdebug-prefix-map=${folder}=.
  $<$<BOOL:${RSVP_WERROR}>:-Werror> $<$<STREQUAL:${RSVP_CPU},arm64>:-DRSVP_BPF_ARM64>)

foreach(name capture heap)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}.bpf.o)
  add_custom_command(OUTPUT ${object} COMMAND ${RSVP_BPF_COMPILER} ${flags} -c ${name}.bpf.c -o ${object}
    DEPENDS ${folder}/${name}.bpf.c ${headers} WORKING_DIRECTORY ${folder} COMMAND_EXPAND_LISTS VERBATIM)
  rsvp_embed(rsvp_platform compiled_${name}_programs ${object} ${object})
endforeach()
target_link_libraries(rsvp_platform PUBLIC PkgConfig::libbpf)
