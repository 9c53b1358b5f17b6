#pragma once

#include <span>
#include <vector>

#include "analysis/profile/profile.h"

namespace rsvp {

// What a line or an instruction costs.
struct CodeCost {
  Tally own;
  Tally calls;
  FunctionId callee;  // the heaviest

  Tally total() const { return Tally(own) += calls; }

  CodeCost& operator+=(const CodeCost& other) {
    if (other.calls.weight > calls.weight) callee = other.callee;
    own += other.own;
    calls += other.calls;
    return *this;
  }
};

// The samples of a function at one address and in one callee.
struct SiteTally {
  LocationId location;
  std::uint32_t level = 0;  // the function's, in the location's frames
  FunctionId callee;        // real or inlined; none for its own time, which includes that of merged functions
  FunctionId real_callee;   // what the instruction had called; none if it was running itself
  Tally tally;
};

// They sum to the function's total. A recursive sample counts once, where the innermost call was.
std::vector<SiteTally> sites_of(const Snapshot& snapshot, const Profile& profile, FunctionId function);

struct LineCost {
  FileId file;  // none without line information
  std::uint32_t line = 0;
  CodeCost cost;  // inlined code counts as a call
};

struct AddressCost {
  ModuleAddress address;
  LocationId location;
  CodeCost cost;  // inlined code counts as its own
};

std::vector<LineCost> costs_by_line(const Snapshot& snapshot,
                                    std::span<const SiteTally> sites);  // by file and line
std::vector<AddressCost> costs_by_address(const Snapshot& snapshot,
                                          std::span<const SiteTally> sites);  // rising

// The real function that holds most of the sites' time: the function itself, or one it is inlined into.
FunctionId hottest_host(const Snapshot& snapshot, std::span<const SiteTally> sites);

}  // namespace rsvp
