#include "capture/heap/heap_coverage.h"

#include <algorithm>

#include "base/text.h"
#include "model/warn.h"

namespace rsvp {
namespace {

// The loader maps the sampler at once, but starts it only when all other libraries are there.
constexpr Duration kTimeToMapLibrary = std::chrono::milliseconds(200);
constexpr Duration kTimeToStartSampler = std::chrono::seconds(5);
constexpr const char* kNoMallocSymbol = "none of its binaries has a symbol for malloc";
constexpr std::size_t kMostHeapWarnings = 8;

bool is_sampler(const LoadedBinary& binary) {
  return file_name_of(binary.mapping.path).starts_with(kHeapSamplerName);
}

const BinaryAllocator& allocator_of(const LoadedBinary& binary) {
  std::optional<BinaryAllocator>& known = binary.searched->allocator;
  const Range<Address> code = binary.mapping.range;
  if (!known) known = find_allocator(*binary.file, {code.begin.value + code.size() / 2 - binary.load_bias});
  return *known;
}

bool python_uses_malloc(const Process& process) {
  return std::ranges::any_of(process.environment(), [](const std::string& variable) {
    return variable.starts_with("PYTHONMALLOC=malloc");
  });
}

}  // namespace

void HeapCoverage::load_probes() {
  if (probes_refusal_) throw Error(*probes_refusal_);
  try {
    if (!probes_) probes_ = session_.sources.heap_probes();
  } catch (const Error& refusal) {
    probes_refusal_ = refusal.what();
    throw;
  }
}

void HeapCoverage::note_sampler_started(Pid pid) {
  if (is_probed(pid)) remove_probes(pid);
  processes_[pid] = {Way::Sampler};
}

void HeapCoverage::note_exec(Pid pid, Timestamp time) {
  // A launched program's exec is reported only after its probes have been placed.
  if (is_probed(pid) && processes_[pid].probed_since > time && processes_[pid].was_held) return;
  if (is_probed(pid)) remove_probes(pid);
  processes_[pid] = {Way::Awaited, time};
}

bool HeapCoverage::awaits_sampler(const ProcessContext& process, const Covered& covered,
                                  const LoadedBinaries::List& binaries) const {
  if (!expects_sampler_) return false;
  const bool has_library =
      std::ranges::any_of(binaries, [](const auto& binary) { return is_sampler(*binary); });
  return session_.sources.now() - covered.executed_at.value_or(process.found_at) <
         (has_library || binaries.empty() ? kTimeToStartSampler : kTimeToMapLibrary);
}

void HeapCoverage::cover(ProcessContext& process, const LoadedBinaries::List& binaries, bool is_held) {
  Covered& covered = processes_[process.process.pid()];
  if (covered.way == Way::None || binaries.empty()) return;
  follow_python(process, binaries);
  try {
    if (covered.way == Way::Awaited) {
      if (awaits_sampler(process, covered, binaries)) return;
      load_probes();
      covered.way = Way::Probes;
      covered.probed_since = session_.sources.now();
      covered.was_held = is_held;
      if (!is_held && covered.executed_at.value_or(process.found_at) > started_at_)
        warn_once(warning("heap_child_late"));
      has_probed_late_ = has_probed_late_ || !is_held;
    }
    if (binaries != covered.looked_at) {
      for (const auto& binary : binaries) {
        if (std::ranges::count(covered.looked_at, binary) == 0) look_at(process, covered, *binary);
      }
      covered.looked_at = binaries;
    }
  } catch (const Error& refusal) {
    if (!process.process.has_exited()) give_up(process, covered, refusal.what());
    return;
  }
  if (covered.way == Way::Probes && !covered.has_probes &&
      session_.sources.now() - covered.probed_since > kTimeToMapLibrary)
    give_up(process, covered, kNoMallocSymbol);
}

void HeapCoverage::look_at(ProcessContext& process, Covered& covered, const LoadedBinary& binary) {
  if (is_sampler(binary)) return;
  const BinaryAllocator& allocator = allocator_of(binary);
  const std::string_view file = file_name_of(binary.mapping.path);
  if (allocator.hidden == kPythonAllocator) {
    if (!python_uses_malloc(process.process))
      warn_once(warning("allocator_unseen", allocator.hidden, file, ": run Python with PYTHONMALLOC=malloc"));
  } else if (!allocator.hidden.empty()) {
    warn_once(warning("allocator_unseen", allocator.hidden, file, ""));
  }
  if (covered.way == Way::Sampler && !allocator.called_directly.empty()) {
    warn_once(warning("allocator_unseen", allocator.called_directly, file,
                      ": it is not called through malloc, so attach to the program as root"));
  }
  if (covered.way != Way::Probes || allocator.sites.empty()) return;

  if (allocator.has_unknown_returns)
    warn_once(warning("allocator_unseen", "a part of the allocator", file, ""));
  std::vector<AllocatorSite> sites;
  for (const auto& [address, call, is_emulated] : allocator.sites) {
    if (binary.mapping.range.contains(binary.address_of(address)))
      sites.push_back({binary.address_of(address), call, is_emulated});
  }
  if (sites.empty()) return;
  covered.has_probes = true;
  probes_->add(process.process, binary.mapping, std::move(sites));
  if (binary.mapping.path != process.address_space.description().target.path)
    covered.allocator_code.push_back(binary.mapping.range);
}

// Without probes, the allocations have only their native stacks, and a report says so.
void HeapCoverage::follow_python(ProcessContext& process, const LoadedBinaries::List& binaries) {
  const PythonStacks& python = process.stacks.python();
  const Pid pid = process.process.pid();
  if (!python.interpreter() && !pythons_.contains(pid)) return;
  try {
    load_probes();
    const auto found = std::ranges::find_if(binaries, [](const auto& binary) { return is_sampler(*binary); });
    const auto sampler = python.interpreter() && found != binaries.end() ? *found : nullptr;
    if (const auto& probed = pythons_[pid].sampler; probed && probed != sampler && !is_probed(pid))
      remove_probes(pid);
    FollowedPython& followed = pythons_[pid];
    if (std::exchange(followed.interpreter, python.interpreter()) != python.interpreter())
      probes_->set_python(pid, python.runtime());
    if (std::exchange(followed.sampler, sampler) == sampler || !sampler) return;
    sampler->file->for_each_function([&](std::string_view symbol, CodeRange code) {
      if (symbol == kPreloadedSampleFunction)
        probes_->add(process.process, sampler->mapping,
                     {{sampler->address_of(code.begin), AllocatorCall::PreloadedSample}});
    });
  } catch (const Error&) {
    return;
  }
}

void HeapCoverage::remove_probes(Pid pid) {
  const bool had_python = pythons_.erase(pid) > 0;
  if (had_python) probes_->set_python(pid, std::nullopt);
  if (had_python || is_probed(pid)) probes_->remove(pid);
}

void HeapCoverage::give_up(const ProcessContext& process, Covered& covered, const std::string& why) {
  if (covered.way == Way::Probes) remove_probes(process.process.pid());
  covered.way = Way::None;
  warn_once(warning("heap_unseen", process.address_space.description().name,
                    (expects_sampler_ ? "the sampler could not be preloaded into it, and " : "") + why));
}

// A child that neither ran a program nor started the sampler has only failed in its exec.
void HeapCoverage::remove(const ProcessContext& process) {
  const Pid pid = process.process.pid();
  Covered& covered = processes_[pid];
  remove_probes(pid);
  const bool was_missed = covered.way == Way::Awaited || (covered.way == Way::Probes && !covered.has_probes);
  if (was_missed && (covered.executed_at || !expects_sampler_)) {
    give_up(process, covered,
            covered.was_held ? kNoMallocSymbol : probes_refusal_.value_or("it ended before it had probes"));
  }
  processes_.erase(pid);
}

bool HeapCoverage::is_inside_allocator(Pid pid, Address caller) const {
  const auto found = processes_.find(pid);
  return found != processes_.end() &&
         std::ranges::any_of(found->second.allocator_code,
                             [caller](Range<Address> code) { return code.contains(caller); });
}

bool HeapCoverage::is_probed(Pid pid) const {
  const auto found = processes_.find(pid);
  return found != processes_.end() && found->second.way == Way::Probes;
}

void HeapCoverage::warn_once(Warning warning) {
  has_gaps_ = true;
  if (warnings_.size() == kMostHeapWarnings || std::ranges::count(warnings_, warning) > 0) return;
  session_.events.add(warnings_.emplace_back(std::move(warning)));
}

}  // namespace rsvp
