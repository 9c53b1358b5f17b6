#include "analysis/history/function_class.h"

#include <algorithm>
#include <array>
#include <span>
#include <string_view>
#include <utility>

namespace rsvp {
namespace {

constexpr auto kEntryNames = std::to_array<std::string_view>({"main", "main.main"});
constexpr auto kRuntimeModules =
    std::to_array<std::string_view>({"libc.so", "libc-", "libm.so", "libm-", "libpthread", "libstdc++",
                                     "libc++", "libgcc_s", "ld-", "[vdso]"});
// A static binary or a template has these in the program's own module.
constexpr auto kRuntimePrefixes = std::to_array<std::string_view>(
    {"std::", "__", "operator new", "operator delete", "_int_", "_IO_", "pthread_", "core::", "alloc::",
     "<std::", "<core::", "<alloc::", "<&mut alloc::", "hashbrown::", "runtime.", "syscall."});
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

constexpr auto kEventLibraries = std::to_array<std::string_view>(
    {"libSDL", "libglfw", "libX11", "libxcb", "libwayland-client", "libglib-", "libQt5Core", "libQt6Core"});
// For a program that has them linked in.
constexpr auto kEventCalls = std::to_array<std::string_view>({"SDL_IOReady", "_glfwPoll", "waitForEvent"});
constexpr auto kReplyCalls = std::to_array<std::string_view>(
    {"_call_sync", "_with_reply_sync", "g_spawn_sync", "g_socket_condition_timed_wait", "::waitFor"});
// Some libraries make these calls through syscall().
constexpr auto kPollCalls = std::to_array<std::string_view>({"poll", "select", "io_uring_enter", "syscall"});
constexpr auto kClockCalls =
    std::to_array<std::string_view>({"clock_gettime", "gettimeofday", "sched_yield"});
constexpr auto kLimiterWords =
    std::to_array<std::string_view>({"limit", "Limit", "throttle", "Throttle", "pacing", "Pacing", "pacer",
                                     "Pacer", "next_frame", "NextFrame"});

constexpr auto kSleepWords =
    std::to_array<std::string_view>({"sleep", "Sleep", "delay", "Delay", "idle", "Idle", "pause", "Pause",
                                     "for_change", "ForChange", "for_redraw", "ForRedraw"});

constexpr auto kAllocatorWords = std::to_array<std::string_view>(
    {"malloc", "Malloc", "calloc", "Calloc", "realloc", "Realloc", "strdup", "strndup"});

constexpr auto kMutexCalls =
    std::to_array<std::string_view>({"pthread_mutex_", "pthread_rwlock_", "mtx_lock", "lll_lock_wait",
                                     "mutex::lock", "Mutex::lock", "RwLock::"});
constexpr auto kLockWords = std::to_array<std::string_view>({"Lock", "_lock", "::lock"});
constexpr auto kJoinCalls = std::to_array<std::string_view>({"thread::join", "pthread_join"});
constexpr auto kUntimedEndings = std::to_array<std::string_view>(
    {"mutex_lock", "_rdlock", "_wrlock", "cond_wait", "sem_wait", "barrier_wait"});

constexpr auto kStandardFolders = std::to_array<std::string_view>({"/lib/python3.", "/lib64/python3."});
constexpr auto kPackageFolders = std::to_array<std::string_view>({"/site-packages/", "/dist-packages/"});

// By the start of the name. libstdc++ and libc++ both follow the Itanium C++ ABI, which names the first five.
constexpr auto kFatalCalls = std::to_array<std::pair<std::string_view, FatalCall>>(
    {{"__cxa_throw", FatalCall::Throw},
     {"__cxa_rethrow", FatalCall::Rethrow},
     {"std::rethrow_exception", FatalCall::Rethrow},
     {"_Unwind_Resume", FatalCall::Unwind},
     {"std::terminate", FatalCall::Terminate},
     {"__cxa_call_terminate", FatalCall::Unwind},  // these two are where an exception meets noexcept
     {"__clang_call_terminate", FatalCall::Unwind},
     {"std::__terminate", FatalCall::Terminate},
     {"__assert_fail", FatalCall::Assertion},
     {"__assert_perror_fail", FatalCall::Assertion},
     {"__assert_rtn", FatalCall::Assertion},
     {"std::__glibcxx_assert_fail", FatalCall::Assertion},
     {"g_assertion_message", FatalCall::Assertion},
     {"core::panicking::", FatalCall::Panic},
     {"std::panicking::begin_panic", FatalCall::Panic}});

bool starts_with_any(std::string_view name, std::span<const std::string_view> starts) {
  return std::ranges::any_of(starts, [name](std::string_view start) { return name.starts_with(start); });
}

bool contains_any(std::string_view name, std::span<const std::string_view> parts) {
  return std::ranges::any_of(
      parts, [name](std::string_view part) { return name.find(part) != std::string_view::npos; });
}

FatalCall fatal_call_of(std::string_view name) {
  if (name == "abort") return FatalCall::Abort;
  for (const auto& [start, call] : kFatalCalls) {
    if (name.starts_with(start)) return call;
  }
  return FatalCall::None;
}

// As in <usize as core::slice::index::SliceIndex>::index. A type of the program's own would have a path.
bool is_rust_trait_of_builtin_type(std::string_view full_name) {
  const std::size_t as = full_name.find(" as ");
  return full_name.starts_with('<') && as != std::string_view::npos && full_name.find("::") > as &&
         starts_with_any(full_name.substr(as + 4), kRuntimePrefixes);
}

bool is_in_package(const Module& module) {
  return contains_any(module.path, kPackageFolders);
}

// Code that a library has generated goes by a description, such as <frozen os> or <attrs generated init>.
bool is_of_python_itself(const Module& module) {
  return (module.path.starts_with('<') && module.path.find(' ') != std::string::npos) ||
         (contains_any(module.path, kStandardFolders) && !is_in_package(module));
}

FunctionRole role_from_names(const Function& function, const Module& module) {
  const std::string_view name = function.name;
  if (std::ranges::count(kEntryNames, name) > 0) return FunctionRole::Entry;
  if (starts_with_any(module.name, kRuntimeModules) || starts_with_any(name, kRuntimePrefixes) ||
      std::ranges::count(kRuntimeNames, name) > 0 || name.ends_with("@plt") ||
      is_rust_trait_of_builtin_type(function.full_name) || is_of_python_itself(module))
    return FunctionRole::Runtime;
  return function.unnamed ? FunctionRole::Unnamed : FunctionRole::Named;
}

// The names of native libraries mean nothing here.
FunctionClass classify_script(std::string_view qualified_name, const Module& script) {
  const std::string_view name = qualified_name.substr(qualified_name.rfind('.') + 1);
  return {.role = is_of_python_itself(script)                      ? FunctionRole::Runtime
                  : name == "<module>" || qualified_name == "main" ? FunctionRole::Entry
                                                                   : FunctionRole::Named,
          .is_lambda = name.starts_with('<') && name != "<module>",
          .is_script = true,
          .is_internal = name.starts_with('_'),
          .is_named_as_limiter = contains_any(name, kLimiterWords) || name == "pace",
          .is_named_as_sleep = contains_any(name, kSleepWords)};
}

}  // namespace

bool is_part_of_python(const Module& module) {
  return is_of_python_itself(module) || is_in_package(module);
}

FunctionClass classify(const Function& function, const Module& module) {
  const std::string_view name = function.name;
  if (module.kind == Module::Kind::Script) return classify_script(name, module);
  if (module.name == kGilName)
    return {.role = FunctionRole::Runtime, .waits_for_gil = true, .locks_mutex = true};
  if (module.name == kUnknownScriptName)
    return {.role = FunctionRole::Unnamed, .is_script = true, .is_unknown_script = true};
  return {
      .role = role_from_names(function, module),
      .fatal_call = fatal_call_of(name),
      .is_in_c_library = starts_with_any(module.name, kCLibraries),
      .is_lambda = name.ends_with("{lambda}::operator()"),
      .interprets_python = name == "_PyEval_EvalFrameDefault",
      .is_internal = function.unnamed || name.starts_with('_'),
      .waits_for_display = contains_any(name, kDisplayCalls) || contains_any(module.name, kGraphicsDrivers),
      .is_in_event_library =
          starts_with_any(module.name, kEventLibraries) || starts_with_any(name, kEventCalls),
      .waits_for_reply = contains_any(name, kReplyCalls),
      .polls_clock = contains_any(name, kClockCalls) || module.name == "[vdso]",
      .is_named_as_limiter = contains_any(name, kLimiterWords) || name == "pace",
      .is_named_as_sleep = contains_any(name, kSleepWords) || name.starts_with("nap"),
      .is_named_as_allocator =
          contains_any(name, kAllocatorWords) || name.ends_with("_alloc") || name.ends_with("::allocate"),
      .locks_mutex = contains_any(name, kMutexCalls),
      .joins_thread = contains_any(name, kJoinCalls),
      .has_no_timeout =
          std::ranges::any_of(kUntimedEndings, [name](std::string_view end) { return name.ends_with(end); }),
      .is_named_as_lock = contains_any(name, kLockWords) || name.starts_with("lock"),
      .polls_many = name.find("epoll") != std::string_view::npos,
      .polls_events = contains_any(name, kPollCalls)};
}

}  // namespace rsvp
