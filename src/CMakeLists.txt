# From the bottom up: a layer may use only those before it. docs/architecture.md has the map.
add_subdirectory(model)
add_subdirectory(platform)
add_subdirectory(symbols)
add_subdirectory(analysis)
add_subdirectory(ui)
