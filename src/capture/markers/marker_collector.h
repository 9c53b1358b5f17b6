#pragma once

#include <vector>

#include "capture/markers/mark_translator.h"
#include "capture/markers/ring_finder.h"
#include "capture/process/loaded_binaries.h"
#include "capture/process/process_context.h"
#include "platform/process/namespaces.h"

namespace rsvp {

// Finds the rings of rsvp.h in the target, and turns their marks into events. It never writes to the target.
class MarkerCollector {
 public:
  explicit MarkerCollector(ProcessContext& context);

  void note_binaries(const LoadedBinaries::Changes& changes);
  // Sends all marks up to the moment of the call, in order of time.
  void collect();
  bool has_had_rings() const { return next_ring_.value > 0; }

 private:
  struct Ring {
    MarkerRingReader reader;
    std::optional<std::uint64_t> inode;
    bool is_gone = false;
  };

  void adopt(FoundMarkerRing found);
  void read_rings();
  void read(Ring& ring);
  void drop_gone_rings();
  void send_marks();
  ThreadId identify(const Mark& mark);

  ProcessContext& context_;
  const Process& process_ = context_.process;
  Timestamp run_began_;
  Timestamp now_;  // when this collection began
  Timestamp sent_until_;
  MarkTranslator translator_;
  MarkerRingFinder finder_;
  InnerTids tids_;
  Duration clock_lead_{};
  std::vector<Ring> rings_;
  MarkerRingId next_ring_{0};
  bool may_have_unmapped_ = false;
  std::vector<Mark> marks_;  // read and not yet sent
};

}  // namespace rsvp
