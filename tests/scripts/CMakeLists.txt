foreach(case KeepsAPackageThatConflictsWithANeededOne LeavesOutAnOptionalPackageThatConflicts
    FindsAPackageUnderItsNewName BuildsBesideLibcxx)
  add_test(NAME InstallPackages.${case} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install-packages-test ${case})
  set_tests_properties(InstallPackages.${case} PROPERTIES LABELS system TIMEOUT 120 SKIP_RETURN_CODE 77)
endforeach()
