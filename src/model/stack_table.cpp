#include "model/stack_table.h"

#include <algorithm>

namespace rsvp {

std::vector<LocationId> locations_of(const StackRows& rows, StackId stack) {
  std::vector<LocationId> locations;
  for (; stack; stack = rows[stack.value].parent) locations.push_back(rows[stack.value].location);
  std::ranges::reverse(locations);
  return locations;
}

StackId StackTable::intern(StackId parent, LocationId location) {
  return index_.find_or_insert(pair_key(parent.value, location.value), [&] {
    rows_.push_back({parent, location});
    return StackId::at(rows_.size() - 1);
  });
}

StackId StackTable::intern(StackId parent, std::span<const LocationId> root_first) {
  for (const LocationId location : root_first) parent = intern(parent, location);
  return parent;
}

}  // namespace rsvp
