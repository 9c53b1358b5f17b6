# What run.py uses: programs to profile in workloads/, and programs that take a measurement in meters/.
add_custom_target(benchmarks)

function(rsvp_bench source)
  get_filename_component(name ${source} NAME_WE)
  add_executable(bench_${name} ${source})
  target_compile_definitions(bench_${name} PRIVATE _GNU_SOURCE)
  target_link_libraries(bench_${name} PRIVATE rsvp_settings Threads::Threads ${ARGN})
  add_dependencies(benchmarks bench_${name})
endfunction()

rsvp_bench(workloads/churn.c)
rsvp_bench(workloads/crowd.c ${CMAKE_DL_LIBS})
rsvp_bench(workloads/gaps.c)
rsvp_bench(workloads/switches.c)
add_library(bench_module MODULE workloads/module.c)
target_link_libraries(bench_module PRIVATE rsvp_settings)
add_dependencies(benchmarks bench_module)

rsvp_bench(meters/bare_ptrace.c)
rsvp_bench(meters/mark_cost.c rsvp_markers)
target_compile_options(bench_mark_cost PRIVATE -O2)
rsvp_bench(meters/unwinding.cpp rsvp_capture)
rsvp_bench(meters/view_changes.cpp rsvp_app)
