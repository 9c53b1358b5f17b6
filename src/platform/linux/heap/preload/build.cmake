# Builds the sampler's libraries, and puts them into the platform layer as bytes. Their numbers are those of
# PreloadVerdict. They take none of rsvp's sanitizers, and must bring no library into the target but libc.
set(folder ${CMAKE_CURRENT_LIST_DIR})
function(rsvp_preload_settings target)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${target} PRIVATE rsvp_warnings)
  target_compile_options(${target} PRIVATE -O2 -g0 -fno-exceptions -fasynchronous-unwind-tables -fno-rtti -fno-builtin-malloc -U_GLIBCXX_ASSERTIONS)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON INTERPROCEDURAL_OPTIMIZATION OFF)
endfunction()

file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
list(REMOVE_ITEM sources ${folder}/allocator_calls.cpp)
add_library(rsvp_preload OBJECT ${sources} ${folder}/../preload_verdict.cpp)
rsvp_preload_settings(rsvp_preload)

foreach(number 0 1 2)
  set(library rsvp_preload_${number})
  add_library(${library} MODULE ${folder}/allocator_calls.cpp $<TARGET_OBJECTS:rsvp_preload>)
  rsvp_preload_settings(${library})
  target_compile_definitions(${library} PRIVATE RSVP_PRELOAD_LIBRARY=${number})
  target_link_options(${library} PRIVATE -nodefaultlibs -Wl,-z,defs,-z,now)
  target_link_libraries(${library} PRIVATE c gcc)
  rsvp_embed(rsvp_platform preload_library_${number} $<TARGET_FILE:${library}> ${library})
endforeach()
