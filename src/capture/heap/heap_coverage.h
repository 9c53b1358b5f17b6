#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "capture/process/loaded_binaries.h"
#include "capture/process/process_context.h"

namespace rsvp {

// Decides how each process's allocations are seen: by the preloaded sampler if that has started in it, and
// otherwise by probes. It warns of every process and allocator that neither sees.
class HeapCoverage {
 public:
  HeapCoverage(SessionContext& session, bool expects_sampler)
      : session_(session), expects_sampler_(expects_sampler) {}

  // Throws Error, in words that can follow "since".
  void load_probes();
  // Null until they are needed.
  HeapProbes* probes() const { return probes_.get(); }

  void note_sampler_started(Pid pid);
  void note_exec(Pid pid, Timestamp time);
  // Call in each round. `is_held` says that none of the program's code has run yet.
  void cover(ProcessContext& process, const LoadedBinaries::List& binaries, bool is_held);
  void remove(const ProcessContext& process);

  // Whether a call that probes have seen comes from the allocator's own library, rather than the program.
  bool is_inside_allocator(Pid pid, Address caller) const;
  bool is_probed(Pid pid) const;
  bool has_gaps() const { return has_gaps_; }
  bool has_probed_late() const { return has_probed_late_; }

 private:
  enum class Way : std::uint8_t { Awaited, Sampler, Probes, None };
  struct Covered {
    Way way = Way::Awaited;
    std::optional<Timestamp> executed_at;
    LoadedBinaries::List looked_at;
    std::vector<Range<Address>> allocator_code;
    bool has_probes = false;
    bool was_held = false;
    Timestamp probed_since;
  };

  bool awaits_sampler(const ProcessContext& process, const Covered& covered,
                      const LoadedBinaries::List& binaries) const;
  void look_at(ProcessContext& process, Covered& covered, const LoadedBinary& binary);
  void follow_python(ProcessContext& process, const LoadedBinaries::List& binaries);
  void remove_probes(Pid pid);
  void give_up(const ProcessContext& process, Covered& covered, const std::string& why);
  void warn_once(Warning warning);

  SessionContext& session_;
  bool expects_sampler_;
  Timestamp started_at_ = session_.sources.now();
  std::unique_ptr<HeapProbes> probes_;
  std::optional<std::string> probes_refusal_;
  std::unordered_map<Pid, Covered> processes_;
  // What the probes have been told of each process.
  struct FollowedPython {
    std::shared_ptr<const LoadedBinary> interpreter;
    std::shared_ptr<const LoadedBinary> sampler;
  };
  std::unordered_map<Pid, FollowedPython> pythons_;
  std::vector<Warning> warnings_;
  bool has_gaps_ = false;
  bool has_probed_late_ = false;
};

}  // namespace rsvp
