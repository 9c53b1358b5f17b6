# Compiles the BPF programs, and puts them into the platform layer as bytes.
set(folder ${CMAKE_CURRENT_LIST_DIR})
set(output ${PROJECT_BINARY_DIR}/generated/bpf_programs)
file(GLOB headers CONFIGURE_DEPENDS ${folder}/*.h)

# Clang looks for the system's headers only when it compiles for the system's CPU. libbpf needs the debug data,
# which describes the maps and the kernel's fields.
set(flags ${CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES} ${libbpf_INCLUDE_DIRS})
list(TRANSFORM flags PREPEND -idirafter)
list(APPEND flags -target bpfel -O2 -g -Wall -Wextra  -fdebug-prefix-map=${folder}=.
  $<$<BOOL:${RSVP_WERROR}>:-Werror> $<$<STREQUAL:${RSVP_CPU},arm64>:-DRSVP_BPF_ARM64>)

add_custom_command(OUTPUT ${output}.cpp BYPRODUCTS ${output}.o
  COMMAND ${RSVP_BPF_COMPILER} ${flags} -c capture.bpf.c -o ${output}.o
  COMMAND ${CMAKE_COMMAND} -DINPUT=${output}.o -DOUTPUT=${output}.cpp -P ${PROJECT_SOURCE_DIR}/cmake/embed_bpf.cmake
  DEPENDS ${folder}/capture.bpf.c ${headers} ${PROJECT_SOURCE_DIR}/cmake/embed_bpf.cmake
  WORKING_DIRECTORY ${folder} COMMAND_EXPAND_LISTS VERBATIM)
set_source_files_properties(${output}.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_sources(rsvp_platform PRIVATE ${output}.cpp)
target_link_libraries(rsvp_platform PUBLIC PkgConfig::libbpf)
