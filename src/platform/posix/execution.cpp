#include "platform/posix/execution.h"

#include <fmt/core.h>
#include <grp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "platform/posix/extensions.h"
#include "platform/signals.h"

extern "C" char** environ;  // NOLINT(readability-redundant-declaration): macOS has it in no header

namespace rsvp::posix {
namespace {

constexpr int kCouldNotRun = 127;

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

}  // namespace

std::pair<Pid, Descriptor> fork_waiting(Execution execution) {
  std::vector<std::string> environment = environment_for(execution.user);
  for (const std::string& variable : execution.variables) {
    const std::string name = variable.substr(0, variable.find('=') + 1);
    const auto known =
        std::ranges::find_if(environment, [&](const std::string& each) { return each.starts_with(name); });
    (known != environment.end() ? *known : environment.emplace_back()) = variable;
  }
  const std::vector<char*> argv = pointers_to(execution.arguments);
  std::vector<char*> envp = pointers_to(environment);
  auto [ours, theirs] = socket_pair();
  const int channel = theirs.get();
  const pid_t pid = ours ? fork() : -1;
  if (pid < 0) throw Error(fmt::format("cannot start a process: {}", std::strerror(errno)));
  if (pid > 0) return {Pid{pid}, std::move(ours)};

  // rsvp may have threads, so from here on only async-signal-safe calls.
  ours = {};
  restore_inherited_signals();
  char go = 0;
  if (retrying([&] { return read(channel, &go, 1); }) != 1) _exit(kCouldNotRun);
  for (int stream = 0; stream < std::ssize(execution.streams); ++stream) {
    if (execution.streams[stream] >= 0) dup2(execution.streams[stream], stream);
  }
  const auto& user = execution.user;
  if (!user || (setgroups(static_cast<int>(user->groups.size()), user->groups.data()) == 0 &&
                setgid(user->gid) == 0 && setuid(user->uid) == 0)) {
    environ = envp.data();
    execvp(execution.path.c_str(), argv.data());
  }
  const int error = errno;
  send(channel, &error, sizeof error, MSG_NOSIGNAL);
  _exit(kCouldNotRun);
}

void let_exec(const Descriptor& channel) {
  send(channel.get(), "!", 1, MSG_NOSIGNAL);
}

int wait_for_exec(const Descriptor& channel) {
  int error = 0;
  return retrying([&] { return read(channel.get(), &error, sizeof error); }) == sizeof error ? error : 0;
}

}  // namespace rsvp::posix
