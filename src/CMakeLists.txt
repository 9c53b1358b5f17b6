# From the bottom up: a layer may use only those before it. docs/architecture.md has the map.
add_subdirectory(model)
add_subdirectory(platform)
add_subdirectory(symbols)
add_subdirectory(capture)
add_subdirectory(analysis)
add_subdirectory(formats)
add_subdirectory(ui)
add_subdirectory(app)
