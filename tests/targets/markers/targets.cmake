rsvp_target(marks markers/marks.c)
rsvp_target(marks_privately markers/marks.c COMPILE -DRSVP_PRIVATE_RING)
add_library(marking_plugin MODULE markers/elsewhere.c)
target_link_libraries(marking_plugin PRIVATE rsvp_markers)
target_link_libraries(target_marks PRIVATE rsvp_markers ${CMAKE_DL_LIBS})
target_link_libraries(target_marks_privately PRIVATE rsvp_markers ${CMAKE_DL_LIBS})
add_dependencies(target_marks marking_plugin)

# One strict, stripped program, built in each way that could lose the ring or its note. One whose tools are not
# installed is left out, and its test is skipped.
find_program(MARKED_gcc gcc)
find_program(MARKED_clang NAMES clang-19 clang)
foreach(linker bfd gold lld mold)
  find_program(MARKED_${linker} ld.${linker})
endforeach()

function(marked_build name compiler linker)
  if(NOT MARKED_${compiler} OR NOT MARKED_${linker})
    return()
  endif()
  set(sources ${CMAKE_CURRENT_SOURCE_DIR}/markers/strict.c ${CMAKE_CURRENT_SOURCE_DIR}/markers/elsewhere.c)
  add_custom_command(OUTPUT strict_${name} DEPENDS ${sources} ${PROJECT_SOURCE_DIR}/include/rsvp/rsvp.h
    COMMAND ${MARKED_${compiler}} -O2 -Wall -Wextra -pedantic -Wshadow -Wconversion $<$<BOOL:${RSVP_WERROR}>:-Werror>
      -I${PROJECT_SOURCE_DIR}/include -fuse-ld=${linker} -ffunction-sections -fdata-sections -Wl,--gc-sections -s
      ${ARGN} ${sources} -o strict_${name}
    COMMAND_EXPAND_LISTS)
  add_custom_target(target_strict_${name} DEPENDS strict_${name})
  add_dependencies(profiled_programs target_strict_${name})
endfunction()

set(as_cxx -x c++ -std=c++11 -fno-exceptions -Wold-style-cast)
marked_build(gcc_lto gcc bfd -std=c99 -flto=auto -flto-partition=max)
marked_build(gcc_static gcc bfd -std=c99 -static)
marked_build(gcc_gold_not_pie gcc gold -std=c11 -fno-pie -no-pie)
marked_build(gcc_mold_cxx gcc mold ${as_cxx})
marked_build(clang_lld_unoptimised clang lld -std=c99 -O0)
marked_build(clang_gold_thin_lto_cxx clang gold -flto=thin ${as_cxx})
marked_build(disabled gcc bfd -DRSVP_DISABLE ${as_cxx})
