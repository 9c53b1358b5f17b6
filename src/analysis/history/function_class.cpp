#include "analysis/history/function_class.h"

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

namespace rsvp {
namespace {

constexpr auto kEntryNames = std::to_array<std::string_view>({"main", "main.main"});
constexpr auto kRuntimeModules =
    std::to_array<std::string_view>({"libc.so", "libc-", "libm.so", "libm-", "libpthread", "libstdc++",
                                     "libc++", "libgcc_s", "ld-", "[vdso]"});
// A static binary or a template has these in the program's own module.
constexpr auto kRuntimePrefixes = std::to_array<std::string_view>(
    {"std::", "__", "operator new", "operator delete", "_int_", "_IO_", "pthread_",
     "core::", "alloc::", "<std::", "<core::", "<alloc::", "hashbrown::", "runtime.", "syscall."});
constexpr auto kRuntimeNames = std::to_array<std::string_view>(
    {"_start", "start_thread", "clone", "clone3", "memcpy", "memmove", "memset", "memcmp", "strlen", "strcmp",
     "malloc", "calloc", "realloc", "free", "clock_gettime", "syscall"});

constexpr auto kCLibraries = std::to_array<std::string_view>({"libc.so", "libc-", "libpthread", "ld-musl"});

constexpr auto kDisplayCalls = std::to_array<std::string_view>(
    {"SwapBuffers", "SwapWindow", "SDL_RenderPresent", "SDL_UpdateWindowSurface", "QueuePresent",
     "AcquireNextImage", "xcb_wait_for_reply", "xcb_wait_for_special_event", "xcb_request_check",
     "xcb_writev", "xcb_flush", "xcb_send_request", "_XReply", "XSync", "wl_display_roundtrip"});
// Stripped, so known only by their files.
constexpr auto kGraphicsDrivers =
    std::to_array<std::string_view>({"libGLX", "libEGL", "libvulkan", "libgallium", "libnvidia-", "_dri.so"});

constexpr auto kMutexCalls =
    std::to_array<std::string_view>({"pthread_mutex_", "pthread_rwlock_", "mtx_lock", "lll_lock_wait",
                                     "mutex::lock", "Mutex::lock", "RwLock::"});
constexpr auto kJoinCalls = std::to_array<std::string_view>({"thread::join", "pthread_join"});
constexpr auto kUntimedEndings = std::to_array<std::string_view>(
    {"mutex_lock", "_rdlock", "_wrlock", "cond_wait", "sem_wait", "barrier_wait"});

bool starts_with_any(std::string_view name, std::span<const std::string_view> starts) {
  return std::ranges::any_of(starts, [name](std::string_view start) { return name.starts_with(start); });
}

bool contains_any(std::string_view name, std::span<const std::string_view> parts) {
  return std::ranges::any_of(
      parts, [name](std::string_view part) { return name.find(part) != std::string_view::npos; });
}

FunctionRole role_from_names(const Function& function, const Module& module) {
  const std::string_view name = function.name;
  if (std::ranges::count(kEntryNames, name) > 0) return FunctionRole::Entry;
  if (starts_with_any(module.name, kRuntimeModules) || starts_with_any(name, kRuntimePrefixes) ||
      std::ranges::count(kRuntimeNames, name) > 0 || name.ends_with("@plt"))
    return FunctionRole::Runtime;
  return function.unnamed ? FunctionRole::Unnamed : FunctionRole::Named;
}

}  // namespace

FunctionClass classify(const Function& function, const Module& module) {
  const std::string_view name = function.name;
  return {
      .role = role_from_names(function, module),
      .is_in_c_library = starts_with_any(module.name, kCLibraries),
      .is_lambda = name.ends_with("{lambda}::operator()"),
      .interprets_python = name == "_PyEval_EvalFrameDefault",
      .is_internal = function.unnamed || name.starts_with('_'),
      .waits_for_display = contains_any(name, kDisplayCalls) || contains_any(module.name, kGraphicsDrivers),
      .locks_mutex = contains_any(name, kMutexCalls),
      .joins_thread = contains_any(name, kJoinCalls),
      .has_no_timeout =
          std::ranges::any_of(kUntimedEndings, [name](std::string_view end) { return name.ends_with(end); })};
}

}  // namespace rsvp
