#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <set>

#include "base/address.h"
#include "base/time.h"

namespace rsvp {

// What one call puts on the screen.
struct Patch {
  std::uint32_t surface = 0;
  std::int16_t x = 0;
  std::int16_t y = 0;
  std::int16_t height = 0;

  auto operator<=>(const Patch&) const = default;
};

// Merges one frame's several calls of one function: for strips, separate patches or two windows.
class PatchMerger {
 public:
  bool begins_frame(Timestamp time, const Patch& patch);

 private:
  std::set<Patch> in_frame_;
  Patch last_;
  Timestamp last_time_;
};

// A frame passes through several layers, any of which may be watched. This follows the outermost one that is
// in use, so that each frame counts once.
class PresentCallSelector {
 public:
  struct Source {
    Address function;
    std::size_t depth = 0;  // the outermost has the least
  };
  enum class Decision : std::uint8_t {
    Ignore,
    Frame,
    FrameAfterGap,  // some before it were not counted
  };

  Decision decide(const Source& source, Timestamp time, const Patch& patch);
  void forget(Address function);

  bool is_current(Address function) const { return current_ && current_->function == function; }
  bool is_worth_watching(const Source& source, Timestamp now) const;

 private:
  struct Candidate {
    PatchMerger merger;
    unsigned unanswered = 0;  // its frames since the current source's last
  };

  std::map<Address, Candidate> candidates_;
  std::optional<Source> current_;
  Timestamp last_frame_;
  std::uint64_t frames_ = 0;           // of the current source
  std::uint64_t frames_in_a_row_ = 0;  // since it last fell silent
  bool has_gap_ = false;
};

}  // namespace rsvp
