#include "platform/process/launch.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <sstream>

#include "base/error.h"
#include "base/text.h"
#include "platform/invoking_user.h"
#include "platform/posix/execution.h"
#include "platform/posix/extensions.h"
#include "platform/process/process.h"

namespace rsvp {
namespace {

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

[[noreturn]] void refuse_to_run(const std::string& path, int error) {
  std::string_view hint;
  if (error == ENOENT)
    hint = access(path.c_str(), F_OK) == 0 ? "; its interpreter or loader is missing" : "; check the path";
  if (error == EACCES)
    hint = access(path.c_str(), X_OK) == 0 && invoking_user() ? "; it runs as the user who ran sudo"
                                                              : "; is it executable (chmod +x)?";
  throw Error(fmt::format("cannot run {}: {}{}", printable(path), std::strerror(error), hint));
}

void expect_exec(const Descriptor& channel, const std::string& path) {
  if (const int error = posix::wait_for_exec(channel)) refuse_to_run(path, error);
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
  try {
    if (options.samples_heap) heap_sampler_ = PreloadedSampler::for_program(found);
  } catch (const PreloadRefused& refusal) {
    preload_refusal_ = refusal;
  }
  std::tie(pid_, channel_) =
      posix::fork_waiting({found,
                           options.command,
                           invoking_user(),
                           {-1, options.output_to_stderr ? STDERR_FILENO : -1, -1},
                           heap_sampler_ ? heap_sampler_->variables() : std::vector<std::string>{}});
  if (heap_sampler_ && !options.follows_children) heap_sampler_->leave_out_children_of(pid_);
}

void LaunchedProgram::start(const std::function<void()>& when_loaded) {
  const Descriptor channel = std::exchange(channel_, {});
  if (when_loaded) {
    posix::hold_when_loaded(pid_, path_, [&] { posix::let_exec(channel); }, when_loaded);
  } else {
    posix::let_exec(channel);
  }
  expect_exec(channel, path_);
}

Pid launch_profiler_of_self() {
  const std::string path = posix::path_of_own_program();
  const auto [pid, channel] =
      posix::fork_waiting({.path = path, .arguments = {"rsvp", "--no-children", std::to_string(getpid())}});
  posix::allow_profiling_by(pid);
  posix::let_exec(channel);
  expect_exec(channel, path);
  return pid;
}

}  // namespace rsvp
