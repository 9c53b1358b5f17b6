#include "capture/deep_stacks/stack_holes.h"

#include <algorithm>

#include "capture/deep_stacks/outer_stack.h"
#include "platform/sources/kernel_sampler.h"

namespace rsvp {

void StackHoles::fill(Tid tid, Range<Address> copied, Address needed) {
  if (needed - copied.begin >= KernelSampler::kStackBytes) return;
  std::byte byte{};
  for (Address page = copied.end; page <= needed && is_private(page); page = page + OuterStack::kPageBytes)
    process_.read_memory(tid, page, {&byte, 1});
}

bool StackHoles::is_private(Address address) {
  const auto is_listed = [&] {
    const auto range = std::ranges::upper_bound(private_memory_, address, {}, &Range<Address>::end);
    return range != private_memory_.end() && range->contains(address);
  };
  if (!is_listed() && layouts_.is_due()) private_memory_ = layouts_.read().private_memory;
  return is_listed();
}

}  // namespace rsvp
