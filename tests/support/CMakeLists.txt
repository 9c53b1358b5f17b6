add_library(story STATIC story.cpp)
target_include_directories(story PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(story PUBLIC rsvp_analysis)
