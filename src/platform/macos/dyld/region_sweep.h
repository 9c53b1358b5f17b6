#pragma once

#include <map>
#include <vector>

#include "base/address.h"
#include "platform/macos/mach/ports.h"

namespace rsvp::macos {

// A task's executable and writable memory. Each region takes a call, and an app has thousands, so after the
// first sweep each update rereads only some.
class RegionSweep {
 public:
  static constexpr int kRegionsPerUpdate = 128;

  void update(const Port& task);

  std::vector<Range<Address>> executable() const;
  std::vector<Address> writable_ends() const;

 private:
  struct Region {
    Address end;
    vm_prot_t protection = VM_PROT_NONE;
  };

  // False at the end of memory.
  bool look_at_next(const Port& task);

  std::map<Address, Region> regions_;
  Address next_;
  bool has_swept_ = false;
};

}  // namespace rsvp::macos
