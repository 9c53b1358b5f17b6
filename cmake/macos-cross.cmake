# Cross-builds for macOS on Linux, with what `scripts/install-packages macos` puts in build-tools. Choose the CPU
# with CMAKE_OSX_ARCHITECTURES.
#
# zig supplies the system's headers, libSystem's list of symbols and libc++'s headers. clang and lld do the work,
# since zig would first spend minutes compiling a libc++ of its own. libc++ is version 18, so that nothing is used
# which Xcode 16 lacks.
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_VERSION 22.4)
set(CMAKE_SYSTEM_PROCESSOR ${CMAKE_OSX_ARCHITECTURES})
set(CMAKE_OSX_DEPLOYMENT_TARGET 13.3 CACHE STRING "The oldest macOS to run on")
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES CMAKE_OSX_ARCHITECTURES)

cmake_path(SET tools NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../build-tools)
set(zig ${tools}/zig/lib/zig)
set(old_zig ${tools}/old-zig/lib/zig)
set(prefix ${tools}/macos-${CMAKE_OSX_ARCHITECTURES})
set(llvm /usr/lib/llvm-19/bin)

set(CMAKE_C_COMPILER ${llvm}/clang)
set(CMAKE_CXX_COMPILER ${llvm}/clang++)
set(CMAKE_C_COMPILER_TARGET ${CMAKE_OSX_ARCHITECTURES}-apple-macos${CMAKE_OSX_DEPLOYMENT_TARGET})
set(CMAKE_CXX_COMPILER_TARGET ${CMAKE_C_COMPILER_TARGET})
set(CMAKE_INSTALL_NAME_TOOL ${llvm}/llvm-install-name-tool)

# zig's libc++ has no header for its settings. Availability is on, so using what that macOS lacks is an error.
set(libcxx_settings ABI_VERSION=1 ABI_NAMESPACE=__1 PSTL_CPU_BACKEND_SERIAL HARDENING_MODE=_LIBCPP_HARDENING_MODE_NONE)
list(JOIN libcxx_settings " -D_LIBCPP_" libcxx_flags)
set(CMAKE_C_FLAGS_INIT "-nostdlibinc -idirafter ${zig}/libc/include/any-macos-any")
set(CMAKE_CXX_FLAGS_INIT
  "-isystem ${old_zig}/libcxx/include -isystem ${old_zig}/libcxxabi/include ${CMAKE_C_FLAGS_INIT} -D_LIBCPP_${libcxx_flags}")
set(CMAKE_EXE_LINKER_FLAGS_INIT "-fuse-ld=lld -L${prefix}/lib -L${zig}/libc/darwin")

set(CMAKE_FIND_ROOT_PATH ${prefix})
set(CMAKE_PREFIX_PATH ${prefix})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(ENV{PKG_CONFIG_LIBDIR} ${prefix}/lib/pkgconfig)
set(PKG_CONFIG_USE_CMAKE_PREFIX_PATH OFF)
