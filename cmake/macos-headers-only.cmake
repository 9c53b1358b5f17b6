# For scripts/check-macos, which has no macOS builds of these libraries. Their headers are the same everywhere,
# so the code that uses them can be compiled, though not linked.
set(borrowed ${CMAKE_BINARY_DIR}/borrowed)
file(MAKE_DIRECTORY ${borrowed})
foreach(folder GLFW imgui)
  file(CREATE_LINK /usr/include/${folder} ${borrowed}/${folder} SYMBOLIC)
endforeach()
foreach(library glfw imgui::imgui)
  add_library(${library} INTERFACE IMPORTED)
  target_include_directories(${library} INTERFACE ${borrowed} ${borrowed}/imgui ${borrowed}/imgui/backends)
endforeach()
