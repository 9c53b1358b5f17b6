#include "platform/process/process.h"

#include <fmt/core.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "platform/cpu.h"
#include "platform/macos/process/process_handles.h"
#include "platform/macos/process/refusal.h"
#include "platform/sources/failure_trap.h"
#include "platform/sources/suspender.h"

namespace rsvp {
namespace {

constexpr std::string_view kIntelName = "x86-64";

std::string name_of_cpu(cpu_type_t cpu) {
  if (cpu == CPU_TYPE_ARM64) return "arm64";
  if (cpu == CPU_TYPE_X86_64) return std::string(kIntelName);
  return cpu == CPU_TYPE_X86 ? "32-bit x86" : fmt::format("Mach-O CPU type {}", cpu);
}

macos::ProcessFacts facts_of_target(Pid pid) {
  // Under Rosetta, rsvp's threads and clocks would not match what Mach reports.
  if (macos::facts_of({getpid()}).value_or(macos::ProcessFacts{}).is_translated)
    throw Error(
        "this rsvp is built for x86-64 and runs under Rosetta, where it cannot sample: build it for arm64");
  if (pid.value == 0) throw Error("PID 0 is the kernel: rsvp profiles user programs");
  auto facts = macos::facts_of(pid);
  if (!facts) throw ProcessGone(fmt::format("no process has PID {}: ps -e lists those that run", pid.value));
  return std::move(*facts);
}

}  // namespace

Process::Process(Pid pid) {
  const macos::ProcessFacts facts = facts_of_target(pid);
  handles_ = std::make_unique<Handles>(pid, facts);
  std::optional<std::string> refusal;
  if (facts.is_translated) {
    refusal = architecture_refusal(macos::executable_of(pid), std::string(kIntelName));
  } else {
    // Whether a launched program is open to rsvp shows only after its exec.
    refusal = macos::awaits_launch(facts) ? macos::own_lack_of_rights() : suspension_refusal(*this);
  }
  if (facts.is_exiting || has_exited())
    throw ProcessGone(fmt::format("PID {} has already exited", pid.value));
  if (refusal) throw Error(*refusal);
}

Process::~Process() = default;

// No source reports forks here.
std::unique_ptr<Process> Process::forked_from(const Process& /*parent*/, Pid pid, Timestamp /*forked_at*/) {
  return std::make_unique<Process>(pid);
}

Pid Process::pid() const {
  return handles_->pid;
}

Target Process::describe() const {
  const std::string path = macos::executable_of(pid());
  const bool is_translated = macos::facts_of(pid()).value_or(macos::ProcessFacts{}).is_translated;
  const std::vector<Tid> tids = threads();
  return {.pid = pid(),
          .path = has_exited() ? "" : path,
          .arch = std::string(is_translated ? kIntelName : kArchName),
          .cores = static_cast<unsigned>(sysconf(_SC_NPROCESSORS_ONLN)),
          .ram_bytes = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)),
          .main_thread = tids.empty() ? Tid{} : tids.front()};
}

bool Process::has_exited() const {
  return handles_->exit.has_exited();
}

int Process::exit_descriptor() const {
  return handles_->exit.descriptor();
}

ExitStatus Process::exit_status() const {
  return handles_->exit.status();
}

std::optional<Resources> Process::resources() const {
  return handles_->counters.read();
}

std::optional<Duration> Process::cpu_time() const {
  return handles_->counters.cpu_time();
}

std::optional<ProcessStatus> Process::status() const {
  const auto facts = handles_->exit.owns_pid() ? macos::facts_of(pid()) : std::nullopt;
  if (!facts) return std::nullopt;
  return ProcessStatus{facts->parent, facts->name, handles_->counters.of_ended_children()};
}

std::vector<std::string> Process::environment() const {
  return {};
}

std::vector<std::string> Process::arguments() const {
  return macos::arguments_of(pid());
}

std::vector<Tid> Process::threads() const {
  return handles_->task.list_threads();
}

// There are no mount namespaces.
FileTree Process::file_tree() const {
  return {};
}

PerfMapLocation Process::perf_map() const {
  return {fmt::format("/tmp/perf-{}.map", pid().value),
          macos::facts_of(pid()).value_or(macos::ProcessFacts{}).user};
}

bool is_alive_and_not_dumping(const Process& process) {
  const auto facts = macos::facts_of(process.pid());
  return facts && !facts->is_exiting && !process.has_exited();
}

std::string architecture_of(const RegularFile& executable) {
  std::string found;
  for (const macos::Slice& slice : macos::slices_of(executable)) {
    if (found != kArchName) found = name_of_cpu(slice.cpu);
  }
  return found;
}

std::optional<std::string> architecture_refusal(const std::string& path, const std::string& architecture) {
  if (architecture.empty() || architecture == kArchName) return std::nullopt;
  const std::string cause =
      architecture == kIntelName
          ? "runs under Rosetta, whose translated code rsvp cannot unwind"
          : fmt::format("is built for {}, and rsvp reads {} stacks only", architecture, kArchName);
  return fmt::format("{} {}: build it for {}", printable(path), cause, kArchName);
}

}  // namespace rsvp
