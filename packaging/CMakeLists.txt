# What `cmake --install` and `cpack` deliver. docs/reference/install.md has the commands.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS rsvp)
configure_file(rsvp.1.in rsvp.1 @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/rsvp.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES rsvp.bash RENAME rsvp DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md
  ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)

# find_package(rsvp) gives rsvp::markers. A later rsvp.h always serves a program written for an earlier one.
set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/rsvp)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/rsvp TYPE INCLUDE)
install(TARGETS rsvp_markers EXPORT rsvp INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT rsvp NAMESPACE rsvp:: FILE rsvpConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(rsvpConfigVersion.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/rsvpConfigVersion.cmake DESTINATION ${package_folder})

if(RSVP_SYSTEM STREQUAL linux)
  configure_file(rsvp@.service.in rsvp@.service @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/rsvp@.service DESTINATION lib/systemd/system)
  include(deb.cmake)
endif()
