# The binary format defines what binary_file.h, binary_code.h and unwind_table.h declare.
if(APPLE)
  set(left_out elf libiberty)
else()
  set(left_out macho cxxabi)
  set(libraries PkgConfig::elfutils PkgConfig::zstd libdeflate::libdeflate LibLZMA::LibLZMA libiberty::libiberty
    ${CMAKE_DL_LIBS})
endif()
rsvp_layer(symbols USES model platform EXCEPT ${left_out})
target_link_libraries(rsvp_symbols PRIVATE PkgConfig::capstone ${libraries})
