#pragma once

#include <functional>
#include <span>
#include <vector>

#include "capture/markers/ring_format.h"

namespace rsvp {

// Copies from an offset in a ring. False unless all could be read.
using ReadMarkerRing = std::function<bool(std::uint64_t offset, std::span<std::byte> into)>;

template <class Value>
std::span<std::byte> writable_bytes_of(Value& value) {
  return std::as_writable_bytes(std::span(&value, 1));
}

// Reads one ring while the target writes to it, without locks and without trusting its contents.
//
// A ring has three lanes of kSlots slots. A writer takes a number by incrementing the lane's head, reads the
// clock, and fills slot `number % kSlots`. It never waits for the reader. Each read covers next to head:
//
//        next            head - kSlots                        head
//   -------|-------------------|--------------------------------|---> mark numbers
//    done   overwritten: a gap   copied: ok  ok  unfinished  ok
//
// A slot's checksum covers its number, so a half-written, stale or damaged slot does not decode. If the head
// shows that it was overwritten during the copy, it joins a gap. Otherwise its writer may have been
// preempted, and later reads retry it for a while. Every mark is either returned or counted in a gap.
class MarkerRingReader {
 public:
  struct Setup {
    MarkerRingId id;
    marker_ring::Header header;
    Duration clock_lead{};  // of the target's clock over rsvp's
    Timestamp run_began;
  };
  MarkerRingReader(ReadMarkerRing read, const Setup& setup) : read_(std::move(read)), setup_(setup) {}

  struct Findings {
    bool is_gone = false;  // its memory is unreadable, or holds something else
    bool has_wrong_clock = false;
  };
  // Appends the new marks. Take `now` before the call. No later call gives an earlier mark.
  Findings read(Timestamp now, std::vector<Mark>& marks);

  MarkerRingId id() const { return setup_.id; }
  const marker_ring::Header& header() const { return setup_.header; }

 private:
  // A slot that a thread has taken and not yet filled.
  struct Unfinished {
    std::uint64_t number = 0;
    Timestamp since;
  };
  struct LaneState {
    std::uint64_t next = 0;
    std::vector<Unfinished> unfinished;
  };
  struct Pass;

  void read_lane(Pass& pass);
  void retry_unfinished(Pass& pass);
  void close_gap(Pass& pass, Timestamp end);
  std::optional<Mark> decode(const marker_ring::Slot& slot, std::uint64_t number) const;
  std::vector<std::string> scenes_open_at(Timestamp time) const;

  ReadMarkerRing read_;
  Setup setup_;
  std::array<LaneState, marker_ring::kLanes> lanes_;
  std::optional<Timestamp> read_at_;
};

}  // namespace rsvp
