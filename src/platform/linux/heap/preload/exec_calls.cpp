// Passes the sampler on to each new program that can take it. Any other gets the environment that its parent
// meant, and so never sees the loader complain. These may run after vfork(), so they use only the stack.

#include <alloca.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdarg>
#include <cstdlib>
#include <cstring>

#include "platform/linux/heap/preload/environment.h"
#include "platform/linux/heap/preload/sampler.h"
#include "platform/linux/heap/preload_verdict.h"

namespace rsvp::preload {
namespace {

using heap_channel::kPreloadVariable;
using Strings = char* const*;

// What is copied to the stack, which may be small.
constexpr std::size_t kMostVariables = 1024;
constexpr std::size_t kLongestPreloads = 2048;

constinit decltype(execve)* next_execve = nullptr;
constinit decltype(execvpe)* next_execvpe = nullptr;
constinit decltype(posix_spawn)* next_posix_spawn = nullptr;
constinit decltype(posix_spawnp)* next_posix_spawnp = nullptr;
constinit std::array<char, 64> passed_on{};
constinit decltype(prctl)* next_prctl = nullptr;
constinit int first_filters = 0;
constinit std::atomic<bool> may_have_new_filter = false;
constinit FileIdentity loader{};

using LibraryPath = std::array<char, heap_channel::kLongestLibraryPath + 1>;
constinit LibraryPath own_path{};
constinit FileIdentity own_file{};

// How many seccomp filters the thread has, or -1. A new one may forbid the calls with which the sampler
// starts.
[[gnu::noinline]] int seccomp_filters() {
  std::array<char, 2048> text;
  const long file = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/status", O_RDONLY | O_CLOEXEC);
  if (file < 0) return -1;
  const long size = syscall(SYS_read, file, text.data(), text.size() - 1);
  syscall(SYS_close, file);
  if (size <= 0) return -1;
  text[static_cast<std::size_t>(size)] = '\0';
  constexpr std::string_view kKey = "Seccomp_filters:";
  const char* line =
      std::strstr(text.data(), kKey.data());  // NOLINT(bugprone-suspicious-stringview-data-usage)
  return line != nullptr ? static_cast<int>(std::strtol(line + kKey.size(), nullptr, 10)) : 0;
}

// As the C library will search.
[[gnu::noinline]] PreloadVerdict judge_in_path(std::string_view name, std::string_view preloaded) {
  char** variable = find_variable(environ, "PATH=");
  std::array<char, 1024> path;
  for (const char* folder = variable != nullptr ? *variable + 5 : "/bin:/usr/bin";;) {
    const char* end = strchrnul(folder, ':');
    if (static_cast<std::size_t>(end - folder) + name.size() + 2 > path.size()) break;
    char* next = std::copy(folder, end, path.data());
    if (end != folder) *next++ = '/';
    *std::ranges::copy(name, next).out = '\0';
    if (access(path.data(), X_OK) == 0) return judge_for_preload(path.data(), preloaded, loader);
    if (*end == '\0') break;
    folder = end + 1;
  }
  return PreloadVerdict::Unreadable;
}

// Empty if the program is to run without the sampler.
LibraryPath library_for(const char* program, bool searches, Strings environment, std::string_view preloaded) {
  if (!is_being_read() || may_have_new_filter || program == nullptr || preloaded.size() > kLongestPreloads ||
      find_variable(environment, heap_channel::kVariable) != nullptr || seccomp_filters() != first_filters ||
      getuid() != geteuid() || getgid() != getegid() || (only_pid != 0 && getpid() != only_pid))
    return {};
  const auto index = static_cast<std::size_t>(searches && std::strchr(program, '/') == nullptr
                                                  ? judge_in_path(program, preloaded)
                                                  : judge_for_preload(program, preloaded, loader));
  // In another root or mount namespace, the path may lead elsewhere.
  if (index >= kLibraryCount || own_file == FileIdentity{} ||
      identity_of_readable(own_path.data()) != own_file)
    return {};
  LibraryPath path = own_path;
  path[std::strlen(path.data()) - heap_channel::kLibraryEnding.size() - 1] = static_cast<char>('0' + index);
  return identity_of_readable(path.data()) != FileIdentity{} ? path : LibraryPath{};
}

// `run` takes the environment, and returns as the call does.
template <class Run>
int with_sampler(const char* program, bool searches, Strings environment, Run run) {
  start();
  const int error = errno;
  Strings preloads = find_variable(environment, kPreloadVariable);
  const std::string_view preloaded = preloads != nullptr ? *preloads + kPreloadVariable.size() : "";
  std::size_t count = 0;
  while (environment != nullptr && environment[count] != nullptr) ++count;
  const LibraryPath library =
      count <= kMostVariables ? library_for(program, searches, environment, preloaded) : LibraryPath{};
  errno = error;
  if (library[0] == '\0') return run(environment);

  auto* text = static_cast<char*>(
      alloca(kPreloadVariable.size() + std::strlen(library.data()) + preloaded.size() + 2));
  char* end = stpcpy(std::ranges::copy(kPreloadVariable, text).out, library.data());
  if (preloads != nullptr) *end++ = ':';
  *std::ranges::copy(preloaded, end).out = '\0';

  auto** added = static_cast<char**>(alloca((count + 4) * sizeof(char*)));
  std::copy_n(environment, count, added);
  added[preloads != nullptr ? static_cast<std::size_t>(preloads - environment) : count++] = text;
  added[count++] = passed_on.data();
  if (preloads != nullptr)
    added[count++] = const_cast<char*>(
        heap_channel::kSpareVariable.data());  // NOLINT(bugprone-suspicious-stringview-data-usage): a literal
  added[count] = nullptr;
  const int result = run(added);
  return (result == -1 ? errno : result) == E2BIG ? run(environment) : result;
}

int execute(const char* program, bool searches, Strings arguments, Strings environment) {
  return with_sampler(program, searches, environment, [&](Strings variables) {
    return (searches ? next_execvpe : next_execve)(program, arguments, variables);
  });
}

int execute_list(const char* program, bool searches, bool has_environment, const char* first,
                 std::va_list rest) {
  std::va_list counting;
  va_copy(counting, rest);
  std::size_t count = 1;
  for (const char* each = first; each != nullptr; each = va_arg(counting, const char*)) ++count;
  va_end(counting);
  auto** arguments = static_cast<char**>(alloca(count * sizeof(char*)));
  arguments[0] = const_cast<char*>(first);
  for (std::size_t i = 1; i < count; ++i) arguments[i] = va_arg(rest, char*);
  return execute(program, searches, arguments, has_environment ? va_arg(rest, Strings) : environ);
}

}  // namespace

void find_exec_calls() {
  find_next(next_prctl, "prctl");
  find_next(next_execve, "execve");
  find_next(next_execvpe, "execvpe");
  find_next(next_posix_spawn, "posix_spawn");
  find_next(next_posix_spawnp, "posix_spawnp");
}

void prepare_for_exec(const char* channel_variable) {
  std::strncpy(passed_on.data(), channel_variable, passed_on.size() - 1);
  first_filters = seccomp_filters();
  loader = identity_of_readable(path_of_own_loader());
  if (Dl_info own{}; dladdr(&own_path, &own) != 0)
    std::strncpy(own_path.data(), own.dli_fname, own_path.size() - 1);
  own_file = identity_of_readable(own_path.data());
}

// A filter could forbid even the calls that look for one. Unless the program has root's rights, it must make
// one of these two before it can have a filter.
RSVP_EXPORT int prctl(int option, ...) noexcept {
  if (next_prctl == nullptr) start();
  if (option == PR_SET_NO_NEW_PRIVS || option == PR_SET_SECCOMP) may_have_new_filter = true;
  std::va_list rest;
  va_start(rest, option);
  std::array<unsigned long, 4> arguments{};
  for (unsigned long& argument : arguments) argument = va_arg(rest, unsigned long);
  va_end(rest);
  return next_prctl(option, arguments[0], arguments[1], arguments[2], arguments[3]);
}

RSVP_EXPORT int execve(const char* path, Strings argv, Strings envp) noexcept {
  return execute(path, false, argv, envp);
}

RSVP_EXPORT int execv(const char* path, Strings argv) noexcept {
  return execute(path, false, argv, environ);
}

RSVP_EXPORT int execvpe(const char* file, Strings argv, Strings envp) noexcept {
  return execute(file, true, argv, envp);
}

RSVP_EXPORT int execvp(const char* file, Strings argv) noexcept {
  return execute(file, true, argv, environ);
}

#define DEFINE_LIST_FORM(name, searches, has_environment)                             \
  RSVP_EXPORT int name(const char* program, const char* first, ...) noexcept {        \
    std::va_list rest;                                                                \
    va_start(rest, first);                                                            \
    const int result = execute_list(program, searches, has_environment, first, rest); \
    va_end(rest);                                                                     \
    return result;                                                                    \
  }
DEFINE_LIST_FORM(execl, false, false)
DEFINE_LIST_FORM(execlp, true, false)
DEFINE_LIST_FORM(execle, false, true)

// Its actions may change the folder, in which a relative path would mean another program.
static const char* surely_the_program(const char* path, const posix_spawn_file_actions_t* actions) {
  return actions == nullptr || path[0] == '/' || std::strchr(path, '/') == nullptr ? path : nullptr;
}

RSVP_EXPORT int posix_spawn(pid_t* pid, const char* path, const posix_spawn_file_actions_t* actions,
                            const posix_spawnattr_t* attrp, Strings argv, Strings envp) {
  return with_sampler(surely_the_program(path, actions), false, envp, [&](Strings variables) {
    return next_posix_spawn(pid, path, actions, attrp, argv, variables);
  });
}

RSVP_EXPORT int posix_spawnp(pid_t* pid, const char* file, const posix_spawn_file_actions_t* actions,
                             const posix_spawnattr_t* attrp, Strings argv, Strings envp) {
  return with_sampler(surely_the_program(file, actions), true, envp, [&](Strings variables) {
    return next_posix_spawnp(pid, file, actions, attrp, argv, variables);
  });
}

}  // namespace rsvp::preload
