#include "platform/launch.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <grp.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <sstream>

#include "model/error.h"
#include "model/text.h"
#include "platform/invoking_user.h"
#include "platform/linux/loader_hold.h"
#include "platform/linux/procfs.h"
#include "platform/process.h"
#include "platform/signals.h"

namespace rsvp {
namespace {

constexpr int kCouldNotRun = 127;

std::string find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) return name;
  const auto is_program = [](const std::string& path) {
    struct stat status{};
    return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && access(path.c_str(), X_OK) == 0;
  };
  const char* search = std::getenv("PATH");
  std::istringstream folders(search != nullptr ? search : "/usr/bin:/bin");
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (std::string path = fmt::format("{}/{}", folder.empty() ? "." : folder, name); is_program(path))
      return path;
  }
  throw Error(fmt::format("cannot run {}: it is not in PATH; give its path{}", printable(name),
                          is_program(name) ? ", ./" + printable(name) : ""));
}

// sudo has put root's identity into the environment.
std::vector<std::string> environment_for(const std::optional<InvokingUser>& user) {
  std::vector<std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) variables.emplace_back(*entry);
  if (!user) return variables;

  const auto set = [&](const std::string& name, const std::string& value) {
    std::erase_if(variables, [&](const std::string& variable) { return variable.starts_with(name + "="); });
    if (!value.empty()) variables.push_back(name + "=" + value);
  };
  std::erase_if(variables, [](const std::string& variable) { return variable.starts_with("SUDO_"); });
  set("HOME", user->home);
  set("USER", user->name);
  set("LOGNAME", user->name);
  const std::string runtime = fmt::format("/run/user/{}", user->uid);
  if (access(runtime.c_str(), F_OK) == 0) set("XDG_RUNTIME_DIR", runtime);
  return variables;
}

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::ranges::transform(strings, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

struct Execution {
  std::string path;
  std::vector<std::string> arguments;
  std::optional<InvokingUser> user;
  bool output_to_stderr = false;
};

// Returns the child and a channel to it. The child execs when it reads a byte, and answers only if it cannot.
std::pair<Pid, Descriptor> fork_waiting(Execution execution) {
  std::vector<std::string> environment = environment_for(execution.user);
  const std::vector<char*> argv = pointers_to(execution.arguments);
  const std::vector<char*> envp = pointers_to(environment);
  std::array<int, 2> ends{-1, -1};
  const bool connected = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0;
  Descriptor ours(ends[0]);
  const Descriptor theirs(ends[1]);
  const pid_t pid = connected ? fork() : -1;
  if (pid < 0) throw Error(fmt::format("cannot start a process: {}", std::strerror(errno)));
  if (pid > 0) return {Pid{pid}, std::move(ours)};

  // rsvp may have threads, so from here on only async-signal-safe calls.
  ours = {};
  restore_inherited_signals();
  char go = 0;
  if (TEMP_FAILURE_RETRY(read(theirs.get(), &go, 1)) != 1) _exit(kCouldNotRun);
  if (execution.output_to_stderr) dup2(STDERR_FILENO, STDOUT_FILENO);
  const auto& user = execution.user;
  if (!user || (setgroups(user->groups.size(), user->groups.data()) == 0 && setgid(user->gid) == 0 &&
                setuid(user->uid) == 0)) {
    execvpe(execution.path.c_str(), argv.data(), envp.data());
  }
  const int error = errno;
  send(theirs.get(), &error, sizeof error, MSG_NOSIGNAL);
  _exit(kCouldNotRun);
}

[[noreturn]] void refuse_to_run(const std::string& path, int error) {
  std::string_view hint;
  if (error == ENOENT)
    hint = access(path.c_str(), F_OK) == 0 ? "; its interpreter or loader is missing" : "; check the path";
  if (error == EACCES)
    hint = access(path.c_str(), X_OK) == 0 && invoking_user() ? "; it runs as the user who ran sudo"
                                                              : "; is it executable (chmod +x)?";
  throw Error(fmt::format("cannot run {}: {}{}", printable(path), std::strerror(error), hint));
}

void let_exec(const Descriptor& channel) {
  send(channel.get(), "!", 1, MSG_NOSIGNAL);
}

void wait_for_exec(const Descriptor& channel, const std::string& path) {
  int error = 0;
  if (TEMP_FAILURE_RETRY(read(channel.get(), &error, sizeof error)) == sizeof error)
    refuse_to_run(path, error);
}

}  // namespace

LaunchedProgram::LaunchedProgram(const LaunchOptions& options) {
  const std::string found = find_program(options.command.front());
  if (access(found.c_str(), X_OK) != 0) refuse_to_run(found, errno);
  if (const auto file = FileTree().open(found)) {
    if (const auto refusal = architecture_refusal(found, architecture_of(*file))) throw Error(*refusal);
  }
  std::error_code ignored;
  path_ = std::filesystem::weakly_canonical(found, ignored);
  if (path_.empty()) path_ = found;
  std::tie(pid_, channel_) =
      fork_waiting({found, options.command, invoking_user(), options.output_to_stderr});
}

void LaunchedProgram::start(const std::function<void()>& when_loaded) {
  const Descriptor channel = std::exchange(channel_, {});
  std::optional<LoaderHold> hold;
  if (when_loaded) hold.emplace(pid_, path_);
  let_exec(channel);
  if (hold && hold->wait_until_loaded()) when_loaded();
  hold.reset();
  wait_for_exec(channel, path_);
}

Pid launch_profiler_of_self() {
  // By its path, the new process gets rsvp's name; the link still works after a rebuild.
  const std::string own = procfs::read_link("/proc/self/exe");
  const std::string path = access(own.c_str(), X_OK) == 0 ? own : "/proc/self/exe";
  const auto [pid, channel] = fork_waiting({.path = path, .arguments = {"rsvp", std::to_string(getpid())}});
  prctl(PR_SET_PTRACER, pid.value);  // Yama lets no child trace its parent unasked
  let_exec(channel);
  wait_for_exec(channel, path);
  return pid;
}

}  // namespace rsvp
