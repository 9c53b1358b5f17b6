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
  std::optional<std::uint64_t> inode;  // of its memory file; a ring without one dies with the target
};

// Finds the target's rings. A new ring announces itself, since it may be gone before the next poll. Rings
// that are older than rsvp, or cannot reach it, are found through a note in their binary.
class MarkerRingFinder {
 public:
  using Warn = std::function<void(Warning)>;
  MarkerRingFinder(const Process& process, std::optional<Timestamp> forked_at, const Clock& clock, Warn warn);

  void note_binaries(const LoadedBinaries::Changes& changes);
  // Returns the new rings, and perhaps some that are already being read.
  std::vector<FoundMarkerRing> find(Timestamp now);
  // Resumes the search at this address, since the binary may be reloaded there unreported.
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
  bool is_inherited(const marker_ring::Header& header) const;
  bool offer(MemoryFile file);
  bool offer(ReadMarkerRing read, std::optional<std::uint64_t> inode);
  ReadMarkerRing memory_at(Address address);

  const Process& process_;
  std::optional<Timestamp> forked_at_;
  const Clock& clock_;
  Warn warn_;
  MemoryFileInbox inbox_;
  std::vector<Candidate> candidates_;
  std::vector<FoundMarkerRing> found_;
  std::set<Address> found_at_;  // recently; a ring can come and go before its binary is reported
  std::set<Address> in_use_;
  Tid living_thread_;
  Timestamp next_check_;
  Timestamp next_scan_;
};

}  // namespace rsvp
