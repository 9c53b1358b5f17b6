#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/address.h"

namespace rsvp {

struct KernelModule {
  std::string name;
  Range<Address> range;  // it begins with the module's code, and may reach into a neighbour's
};

// By rising address. Empty where the addresses are hidden.
std::vector<KernelModule> loaded_kernel_modules();
std::vector<KernelModule> parse_kernel_modules(std::string_view listing);

// The functions of the kernel and its modules.
class KernelSymbols {
 public:
  // Takes tens of milliseconds.
  static KernelSymbols of_running_kernel();
  explicit KernelSymbols(std::string_view listing);

  // True where the kernel hides its addresses.
  bool empty() const { return symbols_.empty(); }
  // Empty if there is none. A function's cold part and clones have its name.
  std::string_view function_at(Address address) const;

 private:
  struct Symbol {
    Address start;
    std::uint32_t name_offset = 0;
    std::uint32_t name_length = 0;
  };

  std::vector<Symbol> symbols_;
  std::string names_;
};

}  // namespace rsvp
