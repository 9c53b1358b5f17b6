#pragma once

#include <map>
#include <optional>

#include "capture/probes/known_calls.h"
#include "capture/probes/probe_user.h"

namespace rsvp {

// Finds frames and key presses in the calls of well-known libraries.
class AutomaticCalls final : public ProbeUser {
 public:
  explicit AutomaticCalls(ProcessContext& context) : ProbeUser(context), wayland_(context.process) {}

  void load(const SharedBinary& binary) override;
  void unload(const SharedBinary& binary) override;
  void plan(ProbePlan& plan, Timestamp now) override;
  void handle(const ProbeRecord& record) override;
  void drop_too_frequent(const ProbeRecord& hit) override;

  bool has_candidates() const { return !candidates_.empty(); }
  // Delays the next turn, so that moving probes costs at most 1% of a core.
  void note_cost_of_turn(Duration cost) { next_turn_ += 100 * cost; }

 private:
  struct Candidate {
    const KnownCall* call = nullptr;
    SharedBinary binary;
    bool was_called = false;
    bool was_left_out = false;  // of a plan that had no room for it
  };

  // The first is the most urgent.
  enum class Urgency : std::uint8_t {
    SourceInUse,
    OfToolkit,
    CalledKey,
    ImportedKey,
    CommonKey,
    ImportedPresentation,
    KeyBeforeFirstFrame,
    OtherPresentation,
    ImportedWindowSystem,
    OtherKey,
    OtherWindowSystem,
  };

  PresentCallSelector::Source source_at(Address address) const;
  bool is_forwarder(const Candidate& candidate) const;
  // Nothing if it is not to be watched now.
  std::optional<Urgency> urgency_of(Address address, const Candidate& candidate, Timestamp now) const;
  std::optional<Urgency> urgency_of_key(const Candidate& candidate) const;
  void find_toolkit();
  bool is_part_of_paint(const ProbeRecord& hit) const;
  void add_frame(const KnownCall& call, const ProbeRecord& hit);

  WaylandRequests wayland_;
  std::map<Address, Candidate> candidates_;
  std::multimap<const KnownCall*, SharedBinary> importers_;
  Toolkit toolkit_ = Toolkit::None;
  SharedBinary cairo_;
  PresentCallSelector selector_;
  PressFilter presses_;
  bool has_gap_ = false;
  bool has_new_candidates_ = false;
  std::size_t turn_ = 0;
  Timestamp next_turn_;
};

}  // namespace rsvp
