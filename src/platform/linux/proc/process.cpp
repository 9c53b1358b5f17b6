#include "platform/process/process.h"

#include <elf.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <ctime>

#include "base/error.h"
#include "base/text.h"
#include "platform/clock.h"
#include "platform/cpu.h"
#include "platform/linux/proc/process_handles.h"
#include "platform/linux/proc/procfs.h"
#include "platform/linux/proc/refusal.h"
#include "platform/process/namespaces.h"

namespace rsvp {
namespace {

std::optional<procfs::Stat> stat_of(const Descriptor& directory) {
  return procfs::parse_stat(procfs::read("stat", directory.get()));
}

Pid process_of(Pid pid_or_tid) {
  if (procfs::read_link("/proc/self") != std::to_string(getpid())) {
    throw Error(
        "/proc is missing or shows another pid namespace: mount this one's, as unshare --mount-proc does");
  }
  const std::string status = procfs::read(fmt::format("/proc/{}/status", pid_or_tid.value));
  if (status.empty())
    throw ProcessGone(fmt::format("no process has PID {}: ps -e lists those that run", pid_or_tid.value));
  return Pid::at(procfs::to_number(procfs::field(status, "Tgid")));
}

// Empty once the thread has gone.
std::string file_tree_identity(const Descriptor& thread) {
  const std::string root = procfs::read_link("root", thread.get());
  return root.empty() ? root : procfs::read_link("ns/mnt", thread.get()) + root;
}

// Since Linux 6.15 a pidfd keeps the status after the parent has collected it.
std::optional<int> wait_status_from(const Descriptor& pidfd) {
  struct Info {
    std::uint64_t mask;
    std::uint64_t cgroup;
    std::array<std::uint32_t, 11> ids;
    std::int32_t wait_status;
  };
  constexpr std::uint64_t kWantExit = 8;
  Info info{.mask = kWantExit};
  if (ioctl(pidfd.get(), _IOWR(0xff, 11, Info), &info) != 0 || (info.mask & kWantExit) == 0)
    return std::nullopt;
  return info.wait_status;
}

void open_handles(Process::Handles& handles, Pid pid) {
  handles.pid = pid;
  handles.directory = procfs::open_directory(fmt::format("/proc/{}", pid.value));
  if (!handles.directory) return;
  handles.pidfd = Descriptor(syscall(SYS_pidfd_open, pid.value, 0));
  // Opened through the directory, this proves that the pid was not reused before the pidfd was made.
  handles.tasks = procfs::open_directory("task", handles.directory.get());
  if (clockid_t clock{}; clock_getcpuclockid(pid.value, &clock) == 0) handles.cpu_clock = clock;
}

// /proc counts a process's start in ticks, by the clock that goes on while the machine sleeps.
bool started_after(const procfs::Stat& stat, Timestamp time) {
  const Duration tick = Duration(std::chrono::seconds(1)) / sysconf(_SC_CLK_TCK);
  const Duration age = read_clock(CLOCK_BOOTTIME) - tick * static_cast<std::int64_t>(stat.started_at_tick);
  return monotonic_now() - age > time + tick;
}

std::optional<IoCounters> io_of(const Descriptor& directory) {
  const std::string text = procfs::read("io", directory.get());
  if (text.empty()) return std::nullopt;
  const auto number = [&](std::string_view key) { return procfs::to_number(procfs::field(text, key)); };
  return IoCounters{number("read_bytes"), number("write_bytes"), number("rchar"),
                    number("wchar"),      number("syscr"),       number("syscw")};
}

}  // namespace

Process::Process(Pid pid) : handles_(std::make_unique<Handles>()) {
  Handles& own = *handles_;
  open_handles(own, process_of(pid));

  const auto stat = stat_of(own.directory);
  if (stat && stat->is_kernel_thread) {
    throw Error(fmt::format("PID {} ({}) is a kernel thread: rsvp profiles user programs", own.pid.value,
                            printable(stat->name)));
  }
  const Descriptor thread = procfs::open_living_thread(own.directory);
  const bool denied =
      thread && !procfs::open_file("maps", thread.get()) && (errno == EACCES || errno == EPERM);
  if (denied && !has_exited()) throw Error(explain_no_access(gather_access_facts(*this)));
  if (!own.tasks || !thread || denied)
    throw ProcessGone(fmt::format("PID {} has already exited", own.pid.value));
  file_tree();
}

Process::Process() : handles_(std::make_unique<Handles>()) {}
Process::~Process() = default;

std::unique_ptr<Process> Process::forked_from(const Process& parent, Pid pid, Timestamp forked_at) {
  std::unique_ptr<Process> child(new Process());
  Handles& own = *child->handles_;
  open_handles(own, pid);
  // If rsvp was held up for long, the pid may be another process's by now.
  if (const auto stat = stat_of(own.directory); !stat || started_after(*stat, forked_at)) {
    own.directory = {};
    own.tasks = {};
    own.pidfd = {};
    own.cpu_clock.reset();
  }

  Handles& parents = *parent.handles_;
  // Yama judges by ancestry, and logs each refusal.
  if (is_shielded_by_yama(parent)) std::call_once(own.yama_is_asked, [&] { own.yama_refuses = true; });
  const std::scoped_lock lock(parents.tree_mutex);
  own.tree_identity = parents.tree_identity;
  own.tree = parents.tree;
  own.user = parents.user;
  return child;
}

Pid Process::pid() const {
  return handles_->pid;
}

Target Process::describe() const {
  Target target{.pid = pid(),
                .arch = std::string(kArchName),
                .cores = static_cast<unsigned>(sysconf(_SC_NPROCESSORS_ONLN)),
                .ram_bytes = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE))};
  // The thread that is asked can end meanwhile, and take its view of the process with it.
  constexpr int kMostThreadsToAsk = 4;
  for (int asked = 0; asked < kMostThreadsToAsk && target.path.empty(); ++asked) {
    const Descriptor thread = procfs::open_living_thread(handles_->directory);
    if (const auto executable = FileTree().open(fmt::format("/proc/self/fd/{}/exe", thread.get())))
      target.arch = architecture_of(*executable);
    target.path = procfs::without_deleted_mark(procfs::read_link("exe", thread.get()));
  }
  return target;
}

bool Process::has_exited() const {
  if (handles_->pidfd) {
    pollfd exit{.fd = handles_->pidfd.get(), .events = POLLIN};
    return poll(&exit, 1, 0) > 0;
  }
  const auto stat = stat_of(handles_->directory);
  return !stat || (stat->state == ThreadState::Ended && stat->threads <= 1);
}

int Process::exit_descriptor() const {
  return handles_->pidfd.get();
}

ExitStatus Process::exit_status() const {
  std::optional<int> status;
  // Without the right to it, a zombie's status reads as 0. The link is refused on the same grounds.
  const bool may_see = !procfs::read_link("ns/pid", handles_->directory.get()).empty();
  if (const auto zombie = stat_of(handles_->directory); zombie && may_see) status = zombie->wait_status;
  if (!status) status = wait_status_from(handles_->pidfd);
  return status ? procfs::to_exit_status(*status) : ExitStatus{};
}

std::optional<Resources> Process::resources() const {
  const auto clock = cpu_time();
  const auto stat = stat_of(handles_->directory);
  if (!stat) return std::nullopt;
  const std::string memory = procfs::read("statm", procfs::open_living_thread(handles_->directory).get());
  std::string_view pages = memory;
  take_word(pages);
  return Resources{
      .cpu_time = clock.value_or(stat->user_time + stat->system_time),
      .user_time = stat->user_time,
      .system_time = stat->system_time,
      .resident_bytes = procfs::to_number(take_word(pages)) * static_cast<std::uint64_t>(getpagesize()),
      .minor_faults = stat->minor_faults,
      .page_ins = stat->major_faults,
      .threads = stat->threads,
      .io = io_of(handles_->directory)};
}

std::optional<Duration> Process::cpu_time() const {
  timespec time{};
  if (!handles_->cpu_clock || clock_gettime(*handles_->cpu_clock, &time) != 0) return std::nullopt;
  return to_duration(time);
}

// The main thread's file has all of this, and unlike the process's it does not add up every thread.
std::optional<ProcessStatus> Process::status() const {
  const auto stat =
      procfs::parse_stat(procfs::read(fmt::format("task/{}/stat", pid().value), handles_->directory.get()));
  if (!stat) return std::nullopt;
  timespec since_boot{};
  clock_gettime(CLOCK_BOOTTIME, &since_boot);
  const auto started = static_cast<std::int64_t>(stat->started_at_tick) / sysconf(_SC_CLK_TCK);
  return ProcessStatus{stat->parent, stat->name, stat->ended_children,
                       std::time(nullptr) - since_boot.tv_sec + started + 1};
}

std::vector<std::string> Process::environment() const {
  return procfs::parse_arguments(procfs::read("environ", handles_->directory.get()));
}

std::vector<std::string> Process::arguments() const {
  return procfs::parse_arguments(
      procfs::read("cmdline", procfs::open_living_thread(handles_->directory).get()));
}

std::vector<Tid> Process::threads() const {
  std::vector<Tid> tids;
  for (const int tid : procfs::numbered_entries(".", handles_->tasks.get())) tids.push_back({tid});
  return tids;
}

FileTree Process::file_tree() const {
  static const std::string own_identity = file_tree_identity(procfs::open_directory("/proc/self"));
  const Descriptor thread = procfs::open_living_thread(handles_->directory);
  const std::string identity = file_tree_identity(thread);
  const std::scoped_lock lock(handles_->tree_mutex);
  // The folder belongs to the process's effective user.
  if (struct stat status{}; !identity.empty() && fstat(thread.get(), &status) == 0)
    handles_->user = {status.st_uid, status.st_gid};
  if (identity.empty() || identity == handles_->tree_identity) return handles_->tree.also_as(handles_->user);
  Descriptor root(openat(thread.get(), "root", O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!root) return handles_->tree.also_as(handles_->user);
  handles_->tree_identity = identity;
  handles_->tree = identity == own_identity ? FileTree() : FileTree(std::move(root));
  return handles_->tree.also_as(handles_->user);
}

PerfMapLocation Process::perf_map() const {
  const std::string status = procfs::read("status", handles_->directory.get());
  std::string_view uids = procfs::field(status, "Uid");
  take_word(uids);
  const std::scoped_lock lock(handles_->tree_mutex);
  // The file is named for the pid that the target sees.
  return {
      fmt::format("/tmp/perf-{}.map", inner_pid_of(*this).value),
      status.empty() ? handles_->user.uid : static_cast<std::uint32_t>(procfs::to_number(take_word(uids)))};
}

std::string architecture_of(const RegularFile& executable) {
  Elf32_Ehdr header{};  // the fields used here lie at the same offsets in both classes
  const std::string bytes = executable.read(0, sizeof header);
  if (bytes.size() < sizeof header || !bytes.starts_with(ELFMAG)) return {};
  std::memcpy(&header, bytes.data(), sizeof header);
  const bool is_64_bit = header.e_ident[EI_CLASS] == ELFCLASS64;
  switch (header.e_machine) {
    case EM_X86_64:
      return is_64_bit ? "x86-64" : "32-bit x32";
    case EM_386:
      return "32-bit x86";
    case EM_AARCH64:
      return is_64_bit ? "arm64" : "32-bit arm64";
    case EM_ARM:
      return "32-bit Arm";
    default:
      return fmt::format("{}-bit ELF machine {}", is_64_bit ? 64 : 32, header.e_machine);
  }
}

std::optional<std::string> architecture_refusal(const std::string& path, const std::string& architecture) {
  if (architecture.empty() || architecture == kArchName) return std::nullopt;
  return fmt::format("{} is a {} program, and rsvp reads {} stacks only: build it for {}", printable(path),
                     architecture, kArchName, kArchName);
}

}  // namespace rsvp
