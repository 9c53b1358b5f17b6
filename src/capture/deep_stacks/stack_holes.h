#pragma once

#include <vector>

#include "capture/sources/layout_reader.h"

namespace rsvp {

// perf's copy of a stack ends at a page that the thread has never touched, as in the middle of a large
// buffer. A read makes the kernel map a page there, which lets later copies pass. In private memory that is
// the kernel's page of zeros. In shared memory it would be a new page, so such a hole stays.
class StackHoles {
 public:
  StackHoles(const Process& process, const Clock& clock) : process_(process), layouts_(process, clock) {}

  // `copied` is what a sample held of the stack, and `needed` the word that its walk lacked.
  void fill(Tid tid, Range<Address> copied, Address needed);

 private:
  bool is_private(Address address);

  const Process& process_;
  LayoutReader layouts_;
  std::vector<Range<Address>> private_memory_;
};

}  // namespace rsvp
