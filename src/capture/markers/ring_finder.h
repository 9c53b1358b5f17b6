#pragma once

#include <functional>
#include <vector>

#include "capture/markers/ring_reader.h"
#include "capture/process/loaded_binaries.h"
#include "model/warning.h"
#include "platform/clock.h"
#include "platform/files/memory_files.h"

namespace rsvp {

struct FoundMarkerRing {
  marker_ring::Header header;
  ReadMarkerRing read;
  std::optional<std::uint64_t> inode;  // of its memory file; without one, it goes with the target's memory
};

// Finds the target's rings. A new one announces itself, since it may be gone before anyone could look. Those
// that are older than rsvp, or cannot reach it, are found through their binaries' notes.
class MarkerRingFinder {
 public:
  using Warn = std::function<void(Warning)>;
  MarkerRingFinder(const Process& process, const Clock& clock, Warn warn);

  void note_binaries(const LoadedBinaries::Changes& changes);
  // Those that are new, and perhaps others that are being read already.
  std::vector<FoundMarkerRing> find(Timestamp now);
  // Its binary may be loaded there again, with no news of that.
  void note_gone(Address ring);

 private:
  struct Candidate {
    std::shared_ptr<const LoadedBinary> binary;
    Address address;
    std::optional<Address> pointer;  // where `address` is read from, if the binary has no more than that
    bool was_ever_found = false;
    bool is_unloaded = false;
    std::optional<Timestamp> sought_since;
  };

  void take_announced();
  void check_candidates(Timestamp now);
  // False if the target's memory could not be read there.
  bool check_candidate(Candidate& candidate);
  void scan_descriptors();
  bool offer(MemoryFile file);
  bool offer(ReadMarkerRing read, std::optional<std::uint64_t> inode);
  ReadMarkerRing memory_at(Address address);

  const Process& process_;
  const Clock& clock_;
  Warn warn_;
  MemoryFileInbox inbox_;
  std::vector<Candidate> candidates_;
  std::vector<FoundMarkerRing> found_;
  std::set<Address> found_at_;  // lately, since a ring can come and go before its binary is heard of
  std::set<Address> in_use_;
  Tid living_thread_;
  Timestamp next_check_;
  Timestamp next_scan_;
};

}  // namespace rsvp
