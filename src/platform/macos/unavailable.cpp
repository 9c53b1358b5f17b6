// What only Linux gives. Each says so in the way that its interface has for a refusal.

#include "base/error.h"
#include "platform/files/memory_files.h"
#include "platform/process/awaited.h"
#include "platform/process/process_list.h"
#include "platform/sources/call_probes.h"
#include "platform/sources/failure_trap.h"
#include "platform/sources/fault_sampler.h"
#include "platform/sources/heap_sources.h"
#include "platform/sources/kernel_symbols.h"
#include "platform/sources/kernel_tracer.h"
#include "platform/sources/switch_tracer.h"
#include "platform/system.h"

namespace rsvp {
namespace {

// It claims capacity until the first probe is placed, so the user is told only if one is wanted.
class RefusedProbes final : public CallProbes {
 public:
  ProbeCapacity capacity() override { return {.breakpoints = has_refused_ ? 0U : 1U}; }
  Outcome place(const ProbeSite& /*site*/, ProbeKind /*kind*/) override {
    has_refused_ = true;
    return {.problem =
                "calls of functions cannot be watched on macOS: mark frames and transactions with rsvp.h"};
  }
  void remove(Address /*address*/) override {}
  std::vector<ProbeRecord> take() override { return {}; }

 private:
  bool has_refused_ = false;
};

}  // namespace

Budget own_budget() {
  return {};
}

std::unique_ptr<CallProbes> CallProbes::create(const Process& /*process*/, const Budget& /*budget*/) {
  return std::make_unique<RefusedProbes>();
}

std::unique_ptr<KernelSampler> KernelSampler::start(const ProcessSet& /*processes*/, const Budget& /*budget*/,
                                                    KernelSamplerOptions /*options*/) {
  throw Error("macOS does not have it: leave --sampler out");
}

std::unique_ptr<KernelTracer> KernelTracer::load(const ProcessSet& /*processes*/,
                                                 KernelSamplerOptions /*options*/) {
  throw Error("macOS has no BPF");
}

std::unique_ptr<PreloadedSampler> PreloadedSampler::for_program(const std::string& /*path*/) {
  throw PreloadRefused("rsvp cannot do that on macOS: use Instruments or leaks", false);
}

std::unique_ptr<HeapProbes> HeapProbes::load() {
  throw Error("rsvp cannot do that on macOS: use Instruments or leaks");
}

std::unique_ptr<FaultSampler> FaultSampler::start(const ProcessSet& /*processes*/, const Budget& /*budget*/,
                                                  KernelSamplerOptions /*beside*/) {
  throw Error("macOS only counts them");
}

std::unique_ptr<SwitchTracer> SwitchTracer::start(const ProcessSet& /*processes*/, const Budget& /*budget*/,
                                                  bool /*start_at_exec*/) {
  throw Error("macOS reports neither switches nor wake-ups to rsvp");
}

std::vector<Pid> pids_in_cgroup(const std::string& /*path*/) {
  throw Error("--cgroup is unavailable on macOS, which has no cgroups: give the processes by pid or name");
}

std::optional<Address> thread_block_of(Tid /*thread*/) {
  return std::nullopt;
}

std::optional<LockCall> lock_call_of(long /*number*/, const Registers& /*registers*/) {
  return std::nullopt;
}

Tid owner_of_lock(const Process& /*process*/, Tid /*waiter*/, long /*number*/,
                  const Registers& /*registers*/) {
  return {};
}

std::vector<Pid> holders_of_file_lock(const ProcessSet& /*processes*/, const Process& /*process*/,
                                      Tid /*waiter*/, long /*number*/, const Registers& /*registers*/) {
  return {};
}

std::vector<Pid> awaited_children(const Process& /*process*/, Tid /*waiter*/, long /*number*/) {
  return {};
}

bool may_have_alarm(const Process& /*process*/) {
  return false;
}

std::optional<int> descriptor_of_call(long /*number*/, const Registers& /*registers*/) {
  return std::nullopt;
}

std::string path_of_descriptor(const Process& /*process*/, Tid /*thread*/, int /*descriptor*/) {
  return {};
}

bool Process::accepts_connections() const {
  return false;
}

// An exception port would do, but it would put rsvp between the target and its own signals.
std::unique_ptr<FailureTrap> FailureTrap::start(const Process& /*process*/, const Budget& /*budget*/,
                                                bool /*start_at_exec*/) {
  return nullptr;
}

std::vector<KernelModule> loaded_kernel_modules() {
  return {};
}

KernelSymbols KernelSymbols::of_running_kernel() {
  return KernelSymbols({});
}

KernelSymbols::KernelSymbols(std::string_view /*listing*/) {}

std::string_view KernelSymbols::function_at(Address /*address*/) const {
  return {};
}

// There are no memory files, so a ring of marks is read from the target's memory.
bool MemoryFile::read(std::uint64_t /*offset*/, std::span<std::byte> /*into*/) const {
  return false;
}

std::optional<MemoryFile> open_memory_file(const Process& /*process*/, int /*descriptor*/,
                                           std::string_view /*name*/) {
  return std::nullopt;
}

std::vector<MemoryFile> open_memory_files(const Process& /*process*/, std::string_view /*name*/) {
  return {};
}

std::optional<std::set<std::uint64_t>> mapped_memory_files(const Process& /*process*/,
                                                           std::string_view /*name*/) {
  return std::nullopt;
}

MemoryFileInbox::MemoryFileInbox(const Process& process, std::string_view /*name*/) : pid_(process.pid()) {}

std::vector<MemoryFile> MemoryFileInbox::take() {
  return {};
}

// Its allocator has no such setting.
void return_large_blocks_when_freed() {}
void return_free_memory() {}

}  // namespace rsvp
