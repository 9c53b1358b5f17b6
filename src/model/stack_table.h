#pragma once

#include <span>
#include <vector>

#include "base/flat_index.h"
#include "base/paged_vector.h"
#include "base/row_index.h"
#include "model/ids.h"

namespace rsvp {

// A stack is its innermost location and the stack of its callers. A parent always precedes its children.
struct StackRow {
  StackId parent;  // none for a root
  LocationId location;

  bool operator==(const StackRow&) const = default;
};

using StackRows = PagedVector<StackRow, 4096>;

// Root first.
std::vector<LocationId> locations_of(const StackRows& rows, StackId stack);

// Interns stacks, so that equal ones share an id and common callers are stored once.
class StackTable {
 public:
  StackTable() = default;
  // The rows must be distinct.
  explicit StackTable(StackRows rows) : rows_(std::move(rows)) {}

  StackId intern(StackId parent, LocationId location);
  StackId intern(StackId parent, std::span<const LocationId> root_first);

  const StackRows& rows() const { return rows_; }

 private:
  StackRows rows_;
  RowIndex index_;
  std::vector<std::pair<StackRow, StackId>>
      last_path_;  // by depth: the next stack mostly begins the same way
};

}  // namespace rsvp
