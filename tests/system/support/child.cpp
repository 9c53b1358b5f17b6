#include "system/support/child.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <thread>

#include "platform/linux/proc/procfs.h"

namespace rsvp::test {
namespace {

void install_filter(std::vector<sock_filter> filter) {
  const sock_fprog program{static_cast<unsigned short>(filter.size()), filter.data()};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0)
    _exit(125);
}

void die_on_attaching() {
  install_filter({BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ptrace, 0, 3),
                  BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[1])),
                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0, 1, 0),
                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)});
}

void refuse_system_calls(const std::vector<int>& numbers) {
  std::vector<sock_filter> filter{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
  for (const int number : numbers) {
    filter.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, static_cast<unsigned>(number), 0, 1));
    filter.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM));
  }
  filter.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  install_filter(std::move(filter));
}

[[noreturn]] void become(Command command, const ChildSetup& setup) {
  setpgid(0, 0);
  for (const char* name : {"DISPLAY", "WAYLAND_DISPLAY", "SUDO_UID", "SUDO_GID", "DEBUGINFOD_URLS"})
    unsetenv(name);
  for (const auto& [name, value] : setup.environment) setenv(name.c_str(), value.c_str(), 1);
  for (const auto& [resource, value] : setup.limits) {
    const rlimit limit{value, value};
    setrlimit(static_cast<__rlimit_resource_t>(resource), &limit);
  }
  if (!setup.directory.empty() && chdir(setup.directory.c_str()) != 0) _exit(125);
  // Opened first, because the build folder may be closed to another user.
  const Descriptor program(open(command[0].c_str(), O_PATH | O_CLOEXEC));
  if (setup.user && (setgroups(0, nullptr) != 0 || setgid(*setup.user) != 0 || setuid(*setup.user) != 0))
    _exit(125);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (!setup.refused_system_calls.empty()) refuse_system_calls(setup.refused_system_calls);
  if (setup.dies_on_attaching) die_on_attaching();

  std::vector<char*> argv(command.size() + 1);
  std::ranges::transform(command, argv.begin(), [](std::string& word) { return word.data(); });
  execvp(argv[0], argv.data());
  fexecve(program.get(), argv.data(), environ);
  _exit(127);
}

Descriptor appended_memory() {
  Descriptor file(memfd_create("output", MFD_CLOEXEC));
  fcntl(file.get(), F_SETFL, O_APPEND);
  return file;
}

std::string contents_of(const Descriptor& file) {
  return read_file(fmt::format("/proc/self/fd/{}", file.get()));
}

}  // namespace

bool eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

std::string read_file(const std::filesystem::path& path) {
  return procfs::read(path);
}

Scratch::Scratch() {
  std::string pattern = "/tmp/rsvp-test-XXXXXX";
  path_ = mkdtemp(pattern.data());
  std::filesystem::permissions(path_, std::filesystem::perms::all);
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string Scratch::copy(const std::filesystem::path& file, const std::string& name) const {
  const std::filesystem::path copied = path_ / (name.empty() ? file.filename().string() : name);
  std::filesystem::create_directories(copied.parent_path());
  std::filesystem::copy_file(file, copied);
  return copied;
}

Child::Child(const Command& command, const ChildSetup& setup)
    : output_(appended_memory()), errors_(appended_memory()) {
  std::array<int, 2> ends{};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  input_ = Descriptor(ends[0]);
  const Descriptor theirs(ends[1]);
  pid_ = fork();
  if (pid_ != 0) return;
  dup2(theirs.get(), STDIN_FILENO);
  dup2(output_.get(), STDOUT_FILENO);
  dup2(errors_.get(), STDERR_FILENO);
  become(command, setup);
}

// It is reaped only here, so until then neither its pid nor its group can be anyone else's.
Child::~Child() {
  kill(-pid_, SIGKILL);
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

std::string Child::read_line() {
  std::string rest;
  if (!eventually([&] { return (rest = output().substr(output_read_)).find('\n') != std::string::npos; }))
    return {};
  rest.resize(rest.find('\n'));
  output_read_ += rest.size() + 1;
  return rest;
}

std::string Child::output() const {
  return contents_of(output_);
}
std::string Child::errors() const {
  return contents_of(errors_);
}

void Child::send(const std::string& text) const {
  ::send(input_.get(), text.data(), text.size(), MSG_NOSIGNAL);
}

int Child::wait() const {
  siginfo_t news{};
  const auto has_ended = [&] {
    return waitid(P_PID, static_cast<id_t>(pid_), &news, WEXITED | WNOHANG | WNOWAIT) == 0 &&
           news.si_pid != 0;
  };
  if (!eventually(has_ended)) return -1;
  return news.si_code == CLD_EXITED ? news.si_status : 128 + news.si_status;
}

std::string Child::status(const std::string& key) const {
  return std::string(procfs::field(read_file(fmt::format("/proc/{}/status", pid_)), key));
}

bool Child::has_thread(const std::string& name) const {
  return std::ranges::any_of(procfs::numbered_entries(fmt::format("/proc/{}/task", pid_)), [&](int tid) {
    return read_file(fmt::format("/proc/{}/task/{}/comm", pid_, tid)) == name + "\n";
  });
}

}  // namespace rsvp::test
