rsvp_layer(symbols USES model platform)
target_link_libraries(rsvp_symbols PRIVATE
  PkgConfig::elfutils PkgConfig::zstd PkgConfig::capstone libdeflate::libdeflate LibLZMA::LibLZMA libiberty::libiberty ${CMAKE_DL_LIBS})
