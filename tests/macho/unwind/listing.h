#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/address.h"

namespace rsvp {

struct ListedInstruction {
  std::size_t size = 0;
  std::string text;
  std::string mnemonic;
  std::vector<std::string> operands;  // without brackets and the signs of registers and constants

  bool is_call() const { return mnemonic == "bl" || mnemonic == "blr" || mnemonic == "callq"; }
  const std::string& last() const { return operands.empty() ? mnemonic : operands.back(); }
  bool is(std::string_view name, std::initializer_list<std::string_view> first_operands) const {
    return mnemonic == name && operands.size() >= first_operands.size() &&
           std::equal(first_operands.begin(), first_operands.end(), operands.begin());
  }
  std::int64_t number(std::size_t index) const {
    return index < operands.size() ? std::strtoll(operands[index].c_str(), nullptr, 0) : 0;
  }
};

using Listing = std::map<ModuleAddress, ListedInstruction>;

// According to llvm-objdump, and without the jump tables that end some functions. The last
// instruction is left out too, as nothing shows its size.
Listing listing_of(const std::string& path);

}  // namespace rsvp
