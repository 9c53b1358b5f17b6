#include "capture/sources/stack_plan.h"

#include <algorithm>

namespace rsvp {
namespace {

// A stack pointer this little below the lowest one seen is taken to be on the same stack.
constexpr std::uint64_t kGrowthAllowance = 2048;
// A fiber's or a handler's stack can lie inside another stack.
constexpr int kMaxNesting = 8;
constexpr std::size_t kMaxExtents = 65'536;

}  // namespace

StackPlan::Extents::const_iterator StackPlan::extent_around(Address stack_pointer) const {
  auto extent = extents_.upper_bound(stack_pointer);
  for (int tried = 0; extent != extents_.end() && tried < kMaxNesting; ++extent, ++tried) {
    if (extent->second.range.begin <= stack_pointer + kGrowthAllowance) return extent;
  }
  return extents_.end();
}

StackPlan::Copy StackPlan::copy_from(Address stack_pointer) const {
  const std::scoped_lock lock(mutex_);
  if (const auto extent = extent_around(stack_pointer); extent != extents_.end()) {
    return {std::min<std::size_t>(kMaxBytes, extent->first - stack_pointer), extent->second.link};
  }
  const auto end = std::ranges::upper_bound(writable_ends_, stack_pointer);
  Copy copy{end == writable_ends_.end() ? reach_ : std::min<std::size_t>(reach_, *end - stack_pointer)};
  // This may be a known handler's stack, deeper than it was before. Following its link costs little if not.
  if (const auto above = extents_.upper_bound(stack_pointer); above != extents_.end())
    copy.link = above->second.link;
  return copy;
}

void StackPlan::set_writable_ends(std::vector<Address> ends) {
  const std::scoped_lock lock(mutex_);
  writable_ends_.swap(ends);
}

void StackPlan::learn(std::span<const StackExtent> extents) {
  const std::scoped_lock lock(mutex_);
  if (extents_.size() >= kMaxExtents) extents_.clear();
  for (const StackExtent& extent : extents) {
    StackExtent& known = extents_.try_emplace(extent.range.end, extent).first->second;
    known.range.begin = std::min(known.range.begin, extent.range.begin);
    known.link = extent.link;
  }
}

void StackPlan::was_too_short(Address stack_pointer, std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  if (const auto extent = extent_around(stack_pointer);
      extent != extents_.end() && extent->first - stack_pointer == bytes) {
    extents_.erase(extent);
  } else if (bytes >= reach_) {
    reach_ = std::min(kMaxBytes, reach_ * 4);
  } else {
    std::erase(writable_ends_, stack_pointer + bytes);
  }
}

}  // namespace rsvp
