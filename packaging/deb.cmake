set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The rsvp authors")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Attaches to a running program and shows, live, where its time goes: functions,
call trees, source lines, threads, memory, I/O and dropped frames.")

# dpkg-shlibdeps finds what is linked. These are loaded at run time, where it cannot see them.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, libc6-dbg, libcurl4, libdebuginfod1")
set(built_in libiberty-dev libcli11-dev nlohmann-json3-dev libprotozero-dev)
if(RSVP_WINDOW)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libgl1)
  list(APPEND built_in libimgui-dev python3-glad fonts-jetbrains-mono)
else()
  set(CPACK_PACKAGE_NAME rsvp-nox)
  set(CPACK_DEBIAN_PACKAGE_CONFLICTS rsvp)
  set(CPACK_DEBIAN_PACKAGE_REPLACES rsvp)
  set(CPACK_DEBIAN_PACKAGE_PROVIDES rsvp)
endif()

# The licences of what is compiled into the program have to travel with it.
install(FILES copyright TYPE DOC)
foreach(package IN LISTS built_in)
  install(FILES /usr/share/doc/${package}/copyright RENAME ${package}
    DESTINATION ${CMAKE_INSTALL_DOCDIR}/licences OPTIONAL)
endforeach()

include(CPack)
