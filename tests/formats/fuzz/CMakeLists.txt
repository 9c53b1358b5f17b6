# Needs clang. scripts/check-fuzz builds and runs it.
add_executable(recording_fuzzer recording_fuzzer.cpp)
target_include_directories(recording_fuzzer PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(recording_fuzzer PRIVATE rsvp_formats)
target_link_options(recording_fuzzer PRIVATE -fsanitize=fuzzer)
