#pragma once

#include <array>
#include <map>
#include <string_view>
#include <utility>

#include "analysis/history/snapshot.h"

namespace rsvp {

// The full name and the module.
using FunctionIdentity = std::pair<std::string_view, std::string_view>;

struct IdentityHash {
  std::size_t operator()(const FunctionIdentity& identity) const {
    return std::hash<std::string_view>{}(identity.first);
  }
};

// What makes a function of one run the same as a function of another. Both snapshots must outlive it.
class FunctionIdentities {
 public:
  using Labels = std::array<std::map<std::string_view, std::string_view>, 2>;  // by run and path

  FunctionIdentities(const Snapshot& first, const Snapshot& second);

  FunctionIdentity of(const Snapshot& snapshot, FunctionId id) const;

 private:
  // Two runs may be of different checkouts, and one program may have several files called utils.py. Those are
  // paired by how much of the end of their paths they share. Where that leaves a choice, they go by their
  // name.
  const Snapshot& first_;
  Labels labels_;
};

}  // namespace rsvp
