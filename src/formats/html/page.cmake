# Embeds the HTML report's page. Styles and scripts are joined in this order.
set(page_styles base.css parts.css graphs.css flame.css functions.css paths.css processes.css narrow.css
  print.css)
set(page_scripts tip.js graphs.js flame_tree.js flame_view.js flame_controls.js functions.js main.js)

set(page_files page.html ${page_styles} ${page_scripts})
list(TRANSFORM page_files PREPEND ${CMAKE_CURRENT_LIST_DIR}/page/)
set(page_source ${PROJECT_BINARY_DIR}/generated/html_page.cpp)
set(page_embedder ${PROJECT_SOURCE_DIR}/cmake/embed_page.cmake)
add_custom_command(OUTPUT ${page_source}
  COMMAND ${CMAKE_COMMAND} "-DSTYLES=${page_styles}" "-DSCRIPTS=${page_scripts}" -DOUTPUT=${page_source}
    -P ${page_embedder}
  WORKING_DIRECTORY ${CMAKE_CURRENT_LIST_DIR}/page
  DEPENDS ${page_files} ${page_embedder}
  VERBATIM)
target_sources(rsvp_formats PRIVATE ${page_source})
set_source_files_properties(${page_source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
