#include "symbols/macho/unwind/prologue_analysis.h"

#include <cstdlib>
#include <map>
#include <set>

namespace rsvp {
namespace {

constexpr std::size_t kMaxFollowedBytes = std::size_t{1} << 20U;
// Paths that fail are rolled back, so an instruction may be visited more than once.
constexpr std::size_t kMaxStepsPerByte = 4;
constexpr std::size_t kMaxSwitchShapes = 4;
constexpr std::int64_t kLargestFollowedFrame = 1 << 30;

bool lead_to_same_caller(StackFrameShape one, StackFrameShape other) {
  // With a frame pointer, the stack may grow by another amount on each path.
  if (one.frame_pointer) one.stack_pointer = other.stack_pointer;
  return one == other;
}

}  // namespace

std::optional<std::int32_t> moved_by(std::optional<std::int32_t> distance, std::int64_t bytes) {
  if (!distance || std::abs(*distance + bytes) > kLargestFollowedFrame) return std::nullopt;
  return static_cast<std::int32_t>(*distance + bytes);
}

UnwindRule StackFrameShape::rule() const {
  const std::optional<std::int32_t> base = frame_pointer ? frame_pointer : stack_pointer;
  if (!base || *base > 0) return {.kind = UnwindRule::Kind::Unknown};
  UnwindRule rule{.kind = UnwindRule::Kind::Offsets,
                  .base = frame_pointer ? kFramePointer : kStackPointer,
                  .return_address = return_address,
                  .offset = -*base};
  // No caller's rule needs another register than the frame pointer.
  rule.saved.fill(UnwindRule::kLost);
  rule.saved[0] = callers_frame_pointer;
  return rule;
}

// Finds the frame's shape at each instruction by abstract interpretation from the function's entry. Two kinds
// of edge are guesses: a call may never return, and a computed jump may lead anywhere. So the code is
// explored in regions, each being all that direct branches reach from one start without passing a call:
//
//   1. the entry, with an empty frame
//   2. after each call, with the shape at the call
//   3. after each jump, return or trap, as a switch case, with the shapes seen at computed jumps
//
// All paths to an instruction must agree on where the caller is. A region that breaks this, or returns with
// its frame still set up, is rolled back whole.
class PrologueAnalysis::Explorer {
 public:
  Explorer(PrologueAnalysis& flow, Bytes code)
      : flow_(flow), code_(code), steps_left_(kMaxStepsPerByte * code.size()) {}

  void run() {
    try_region({0, {}});
    while (!after_calls_.empty() || !after_jumps_.empty()) {
      if (!after_calls_.empty()) {
        const auto next = after_calls_.extract(after_calls_.begin());
        try_region({next.key(), next.mapped()});
        continue;
      }
      const std::size_t offset = after_jumps_.extract(after_jumps_.begin()).value();
      for (const StackFrameShape& shape : std::vector(switch_shapes_)) {
        if (flow_.shape_at(offset) == nullptr) try_region({offset, shape});
      }
    }
  }

 private:
  struct Place {
    std::size_t offset;
    StackFrameShape shape;
  };

  struct Region {
    std::vector<Place> paths;
    std::vector<std::size_t> marked;
    std::vector<Place> after_calls;
    std::vector<std::size_t> after_jumps;
    std::vector<StackFrameShape> switch_shapes;
  };

  void try_region(const Place& start) {
    Region region{.paths = {start}};
    while (!region.paths.empty()) {
      const Place path = region.paths.back();
      region.paths.pop_back();
      if (follow(path, region)) continue;
      for (const std::size_t offset : region.marked) flow_.numbers_[offset] = 0;
      return;
    }
    for (const Place& place : region.after_calls) after_calls_.emplace(place.offset, place.shape);
    after_jumps_.insert(region.after_jumps.begin(), region.after_jumps.end());
    for (const StackFrameShape& shape : region.switch_shapes) note_switch(shape);
  }

  // A computed jump without a frame is more often a tail call than a switch, so that is tried last.
  void note_switch(const StackFrameShape& shape) {
    if (switch_shapes_.size() == kMaxSwitchShapes || std::ranges::count(switch_shapes_, shape) > 0) return;
    switch_shapes_.insert(shape.is_as_entered() ? switch_shapes_.end() : switch_shapes_.begin(), shape);
  }

  // False on a contradiction.
  bool follow(Place place, Region& region) {
    using enum FlowStep::Kind;
    for (auto& [offset, shape] = place; offset < code_.size();) {
      if (const StackFrameShape* known = flow_.shape_at(offset)) return lead_to_same_caller(*known, shape);
      if (steps_left_ == 0) return false;
      --steps_left_;
      mark(offset, shape, region);
      const FlowStep step = step_over(code_.subspan(offset), shape);
      const std::size_t target = offset + static_cast<std::size_t>(step.distance.value_or(0));
      offset += step.size;
      // Outlined code may take down a frame that another function has made.
      if (shape.stack_pointer > 0 || shape.return_address == UnwindRule::kLost) return false;
      if (step.kind == Plain) continue;
      if (step.kind == Call) {
        mark(offset - 1, shape, region);
        region.after_calls.push_back(place);
        // A call without a frame would lose the return address, or misalign the stack.
        return !shape.is_as_entered();
      }
      if (step.distance) region.paths.push_back({target, shape});
      if (step.kind == Branch) continue;
      if (step.kind == Jump && !step.distance) region.switch_shapes.push_back(shape);
      region.after_jumps.push_back(offset);
      return step.kind != Return || shape.is_as_entered();
    }
    return true;
  }

  void mark(std::size_t offset, const StackFrameShape& shape, Region& region) {
    if (offset >= code_.size() || flow_.numbers_[offset] != 0) return;
    if (flow_.shapes_.empty() || flow_.shapes_.back() != shape) flow_.shapes_.push_back(shape);
    flow_.numbers_[offset] = static_cast<std::uint32_t>(flow_.shapes_.size());
    region.marked.push_back(offset);
  }

  PrologueAnalysis& flow_;
  Bytes code_;
  std::size_t steps_left_;
  std::map<std::size_t, StackFrameShape> after_calls_;
  std::set<std::size_t> after_jumps_;  // where the cases of a switch may begin
  std::vector<StackFrameShape> switch_shapes_;
};

PrologueAnalysis::PrologueAnalysis(Bytes function) {
  if (function.size() > kMaxFollowedBytes) return;
  numbers_.resize(function.size());
  Explorer(*this, function).run();
}

const StackFrameShape* PrologueAnalysis::shape_at(std::size_t offset) const {
  return offset < numbers_.size() && numbers_[offset] != 0 ? &shapes_[numbers_[offset] - 1] : nullptr;
}

}  // namespace rsvp
