#pragma once

#include <functional>
#include <list>
#include <vector>

#include "base/flat_index.h"
#include "base/token_bucket.h"
#include "capture/naming/unlisted_code.h"
#include "platform/process/process.h"
#include "symbols/jit/jit_names.h"
#include "symbols/jit/jitdump.h"
#include "symbols/jit/perf_map.h"

namespace rsvp {

// Follows the code that one process generates, through its perf map and its jitdump files. Unlike other
// naming, this is done by the capture thread, since a sample's location depends on it.
class JitCode {
 public:
  explicit JitCode(const Process& process);

  void add_jitdump(RegularFile file);

  LocationId location_at(const Process& process, ModuleAddress address, Timestamp time,
                         const std::function<LocationId()>& new_location);

  // Until the last call, this reads only a part of a long file, and has no names while it is behind.
  std::vector<JitNames::Named> take_names(bool is_last);
  std::vector<Warning> take_warnings() { return perf_map_.take_warnings(); }

 private:
  struct Page {
    std::size_t hash = 0;
    Timestamp read_at;
    Timestamp changed_by;
  };

  JitCode(FileTree tree, PerfMapLocation perf_map);
  bool read_listings();
  Timestamp last_change_of_page(const Process& process, ModuleAddress address, Timestamp time);

  PerfMap perf_map_;
  std::list<Jitdump> jitdumps_;
  JitNames names_;
  UnlistedCode unlisted_;
  Timestamp read_at_;
  FlatIndex<Page> pages_;
  TokenBucket spare_locations_;
};

}  // namespace rsvp
