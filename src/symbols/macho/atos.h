#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/macho/macho_file.h"

// Apple's tool for lines and inlined functions. It is only given files, since it would suspend a process.
namespace rsvp {

// How many addresses fit on one command line.
inline constexpr std::size_t kMaxAtosAddresses = 8192;

struct AtosFrame {
  std::string function;  // demangled, if it is C++
  std::string file;      // empty without a line
  std::uint32_t line = 0;

  bool operator==(const AtosFrame&) const = default;
};

// The real function, then those inlined into it. Empty if atos knows no line there.
using AtosChain = std::vector<AtosFrame>;

// A chain for each address of the binary, from the debug data at `path`. Nothing if the tool fails, or its
// answers cannot be paired with the addresses.
std::optional<std::vector<AtosChain>> ask_atos(const std::string& tool, const std::string& path,
                                               const MachOFile& binary,
                                               std::span<const ModuleAddress> addresses);

std::vector<AtosChain> parse_atos_output(std::string_view output);

}  // namespace rsvp
