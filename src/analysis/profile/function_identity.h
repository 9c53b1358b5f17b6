#pragma once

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
  FunctionIdentities(const Snapshot& first, const Snapshot& second);

  FunctionIdentity of(const Snapshot& snapshot, FunctionId id) const;

 private:
  // Two runs may be of different checkouts, and one program may have several files called utils.py. So a
  // script is known by as many of its path's last parts as tell it from its namesakes, in both runs.
  std::map<std::string_view, std::size_t> parts_;  // by the script's name
};

}  // namespace rsvp
