#include "platform/macos/dyld/region_sweep.h"

namespace rsvp::macos {

void RegionSweep::update(const Port& task) {
  constexpr int kRegionsAtFirst = 65'536;
  int left = std::exchange(has_swept_, true) ? kRegionsPerUpdate : kRegionsAtFirst;
  while (left-- > 0 && look_at_next(task)) continue;
}

bool RegionSweep::look_at_next(const Port& task) {
  vm_address_t begin = next_.value;
  vm_size_t size = 0;
  vm_region_basic_info_data_64_t info{};
  mach_msg_type_number_t words = VM_REGION_BASIC_INFO_COUNT_64;
  mach_port_t unused_object = MACH_PORT_NULL;
  const kern_return_t result =
      vm_region_64(task.get(), &begin, &size, VM_REGION_BASIC_INFO_64,
                   reinterpret_cast<vm_region_info_t>(&info), &words, &unused_object);
  const Port released(unused_object);
  if (result != KERN_SUCCESS) {
    if (result == KERN_INVALID_ADDRESS) regions_.erase(regions_.lower_bound(next_), regions_.end());
    next_ = {};
    return false;
  }
  // A region that has grown can begin below the address that was asked for.
  const Range<Address> range{{begin}, {begin + size}};
  const auto later =
      regions_.erase(regions_.lower_bound(std::min(next_, range.begin)), regions_.lower_bound(range.end));
  if (later != regions_.begin()) {
    Address& earlier_end = std::prev(later)->second.end;
    earlier_end = std::min(earlier_end, range.begin);
  }
  // `reserved` marks a nested map, as the shared cache is.
  if (info.reserved == 0 && (info.protection & (VM_PROT_WRITE | VM_PROT_EXECUTE)) != 0)
    regions_[range.begin] = {range.end, info.protection};
  next_ = range.end;
  return true;
}

std::vector<Range<Address>> RegionSweep::executable() const {
  std::vector<Range<Address>> ranges;
  for (const auto& [begin, region] : regions_) {
    if ((region.protection & VM_PROT_EXECUTE) != 0) ranges.push_back({begin, region.end});
  }
  return ranges;
}

std::vector<Address> RegionSweep::writable_ends() const {
  std::vector<Address> ends;
  for (const auto& [begin, region] : regions_) {
    if ((region.protection & VM_PROT_WRITE) == 0) continue;
    // The kernel may have split a stack into several regions.
    if (!ends.empty() && ends.back() == begin) ends.pop_back();
    ends.push_back(region.end);
  }
  return ends;
}

}  // namespace rsvp::macos
