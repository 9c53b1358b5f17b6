# The real sources of src/platform/macos, compiled against a simulated Mac.
set(sdk ${CMAKE_CURRENT_BINARY_DIR}/sdk)
function(stand_in_for_headers stand_in)
  foreach(header IN LISTS ARGN)
    file(CONFIGURE OUTPUT ${sdk}/${header} CONTENT "#include <${stand_in}>\n")
  endforeach()
endfunction()
stand_in_for_headers(simulated_mach.h mach/mach.h mach/mach_time.h)
stand_in_for_headers(simulated_mach_o.h mach-o/fat.h mach-o/loader.h mach-o/nlist.h)
stand_in_for_headers(simulated_bsd.h crt_externs.h libproc.h pthread/qos.h sys/event.h sys/kauth.h sys/sysctl.h)

# These are objects, so that they take the place of Linux's archive in a program that links the other layers.
function(rsvp_simulated_mac cpu)
  rsvp_sources(sources ${PROJECT_SOURCE_DIR}/src/platform SYSTEM macos CPU ${cpu})
  file(GLOB simulation CONFIGURE_DEPENDS simulation/*.cpp)
  add_library(simulated_mac_${cpu} OBJECT ${sources} ${simulation})
  set_target_properties(simulated_mac_${cpu} PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
  target_include_directories(simulated_mac_${cpu} SYSTEM PUBLIC ${sdk} sdk)
  target_include_directories(simulated_mac_${cpu} PUBLIC ${PROJECT_BINARY_DIR}/layers/platform
    ${PROJECT_SOURCE_DIR}/tests simulation/${cpu})
  target_compile_options(simulated_mac_${cpu} PRIVATE -O0 -g1)
  target_link_libraries(simulated_mac_${cpu} PUBLIC rsvp_model Threads::Threads)
  target_link_options(simulated_mac_${cpu} INTERFACE LINKER:--wrap=geteuid)
endfunction()

# The platform layer is tested as on Apple's own CPUs, and the whole of rsvp as on Intel's.
rsvp_simulated_mac(arm64)
target_compile_definitions(simulated_mac_arm64 PUBLIC RSVP_CPU_ARM64)
add_subdirectory(platform)
rsvp_simulated_mac(x86_64)
add_subdirectory(whole)
