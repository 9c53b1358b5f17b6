#pragma once

#include <cstdint>
#include <optional>

#include "base/address.h"
#include "model/ids.h"
#include "symbols/unwind/unwind_table.h"

namespace rsvp {

// Where a frame is in its code. A return address can lie past the end of its function, when a call is the
// last instruction, so it is never looked up as it stands.
class CodeAddress {
 public:
  static CodeAddress instruction(Address address) { return {address, false}; }
  static CodeAddress return_address(Address address) { return {address - 1, true}; }

  Address lookup_address() const { return address_; }
  bool is_caller() const { return is_caller_; }

 private:
  CodeAddress(Address address, bool is_caller) : address_(address), is_caller_(is_caller) {}

  Address address_;
  bool is_caller_;
};

struct CodeSite {
  UnwindRule rule;
  LocationId location;
};

struct LoadedEhFrame {
  EhFrameEntry entry;
  std::uint64_t load_bias = 0;  // added to a module address, this gives the target's
};

// All that the unwinder knows about the target's code.
class CodeLookup {
 public:
  virtual ~CodeLookup() = default;

  // Null where there is no code. The site is good until the next call.
  virtual const CodeSite* site_at(CodeAddress address) = 0;
  virtual std::optional<LoadedEhFrame> eh_frame_at(CodeAddress address) = 0;

  enum class ReturnAddress : std::uint8_t { Possible, AfterNoCall, InNoCode };
  // For a word that may be anything. Unlike site_at(), it makes no location.
  virtual ReturnAddress judge(Address /*word*/) { return ReturnAddress::Possible; }
  // See UnwindTable::return_address_of_switch().
  virtual std::optional<Address> return_address_of_switch(CodeAddress /*in_switch*/, CodeAddress /*callee*/,
                                                          Address /*return_to_outer*/) {
    return std::nullopt;
  }
};

}  // namespace rsvp
