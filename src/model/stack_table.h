#pragma once

#include <span>
#include <vector>

#include "model/flat_index.h"
#include "model/ids.h"
#include "model/paged_vector.h"

namespace rsvp {

// A stack is its innermost location and the stack of its callers. A parent always precedes its children.
struct StackRow {
  StackId parent;  // none for a root
  LocationId location;
};

using StackRows = PagedVector<StackRow, 4096>;

// Root first.
std::vector<LocationId> locations_of(const StackRows& rows, StackId stack);

// Interns stacks, so that equal ones share an id and common callers are stored once.
class StackTable {
 public:
  StackId intern(StackId parent, LocationId location);
  StackId intern(StackId parent, std::span<const LocationId> root_first);

  const StackRows& rows() const { return rows_; }

 private:
  StackRows rows_;
  FlatIndex<StackId> index_;
};

}  // namespace rsvp
