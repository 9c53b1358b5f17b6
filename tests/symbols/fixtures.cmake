# The same tiny programs, built in every way that changes their names or unwind data. One whose tools are not
# installed is left out, and its tests are skipped.
set(fixture_sources ${PROJECT_SOURCE_DIR}/tests/targets/names)
set(fixture_binaries ${CMAKE_CURRENT_BINARY_DIR}/fixtures)
file(GLOB fixture_inputs CONFIGURE_DEPENDS ${fixture_sources}/*)
file(MAKE_DIRECTORY ${fixture_binaries})

find_program(FIXTURE_gcc gcc)
find_program(FIXTURE_clang NAMES clang-19 clang)
find_program(FIXTURE_gold ld.gold)
find_program(FIXTURE_lld ld.lld)
find_program(FIXTURE_mold ld.mold)
find_program(FIXTURE_go go)
find_program(FIXTURE_rustc rustc PATHS ENV HOME PATH_SUFFIXES .cargo/bin)

# fixture(<name> NEEDS <tools> RUN <command>)
function(fixture name)
  cmake_parse_arguments(PARSE_ARGV 1 fixture "" "" "NEEDS;RUN")
  foreach(tool IN LISTS fixture_NEEDS)
    if(NOT FIXTURE_${tool})
      return()
    endif()
  endforeach()
  add_custom_command(OUTPUT ${fixture_binaries}/${name} COMMAND ${fixture_RUN} DEPENDS ${fixture_inputs}
    WORKING_DIRECTORY ${fixture_binaries} COMMENT "Building the fixture ${name}" VERBATIM)
  set(fixture_outputs ${fixture_outputs} ${fixture_binaries}/${name} PARENT_SCOPE)
endfunction()

macro(c_fixture name compiler linker)
  set(tools ${compiler} ${linker})
  list(REMOVE_ITEM tools bfd)
  fixture(${name} NEEDS ${tools} RUN ${FIXTURE_${compiler}} -O2 -g -fuse-ld=${linker} -ffunction-sections
    -Wl,--gc-sections,--build-id ${ARGN} -o ${name} ${fixture_sources}/first.c ${fixture_sources}/second.c)
endmacro()

c_fixture(gcc gcc bfd)
c_fixture(gcc_fixed_dwarf4 gcc bfd -no-pie -gdwarf-4)
c_fixture(gcc_gold gcc gold)
c_fixture(gcc_mold gcc mold)
c_fixture(gcc_lto gcc bfd -flto=auto -flto-partition=max)
c_fixture(gcc_split gcc bfd -gsplit-dwarf)
c_fixture(gcc_split_dwarf4 gcc bfd -gsplit-dwarf -gdwarf-4)
c_fixture(gcc_static gcc bfd -static -Wl,--no-eh-frame-hdr)
c_fixture(gcc_debug_frame gcc bfd -fno-asynchronous-unwind-tables -gz)
c_fixture(gcc_exported gcc bfd -Wl,--export-dynamic,--hash-style=gnu)
c_fixture(gcc_ibt gcc bfd -fcf-protection -Wl,-z,ibtplt)
c_fixture(clang_lld clang lld)
c_fixture(clang_lld_fixed_dwarf4 clang lld -no-pie -gdwarf-4)
c_fixture(clang_lto clang gold -flto=thin)
c_fixture(clang_split clang lld -gsplit-dwarf)

foreach(compiler gcc clang)
  fixture(scopes_${compiler} NEEDS ${compiler}
    RUN ${FIXTURE_${compiler}} -O2 -g -fno-exceptions -o scopes_${compiler} ${fixture_sources}/scopes.cpp)
endforeach()
fixture(by_hand NEEDS gcc RUN ${FIXTURE_gcc} -nostdlib -static -o by_hand ${fixture_sources}/by_hand.s)
fixture(labels NEEDS gcc RUN ${FIXTURE_gcc} -nostdlib -static -o labels ${fixture_sources}/labels.s)
foreach(linker lld gold)
  fixture(folded_${linker} NEEDS clang ${linker} RUN ${FIXTURE_clang} -O2 -g -ffunction-sections -fuse-ld=${linker}
    -Wl,--icf=all -o folded_${linker} ${fixture_sources}/folded.cpp)
endforeach()
fixture(exits NEEDS gcc RUN ${FIXTURE_gcc} -nostdlib -static -o exits ${fixture_sources}/exits.s)

set(rustc ${FIXTURE_rustc} --edition 2021 -O -g -C prefer-dynamic ${fixture_sources}/grid.rs)
fixture(rust NEEDS rustc RUN ${rustc} -o rust)
fixture(rust_v0 NEEDS rustc RUN ${rustc} -C symbol-mangling-version=v0 -o rust_v0)

set(go ${CMAKE_COMMAND} -E env CGO_ENABLED=0 GOCACHE=${fixture_binaries}/go-cache ${FIXTURE_go} build)
fixture(go NEEDS go RUN ${go} -o go ${fixture_sources}/grid.go)
fixture(go_pie NEEDS go RUN ${go} -buildmode=pie -o go_pie ${fixture_sources}/grid.go)

add_custom_target(name_fixtures DEPENDS ${fixture_outputs})
