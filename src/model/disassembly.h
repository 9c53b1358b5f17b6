#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/code.h"

namespace rsvp {

// One level of an instruction's inline chain.
struct OriginFrame {
  std::string function;
  std::uint32_t file = 0;  // an index into the files
  std::uint32_t line = 0;  // 0 without line information

  bool operator==(const OriginFrame&) const = default;
};

// The real function, then those inlined into it. Empty if nothing is known.
using CodeOrigin = std::vector<OriginFrame>;

struct Instruction {
  enum class Kind : std::uint8_t { Plain, Call, Jump, Return, Undecoded };

  ModuleAddress address;
  std::uint8_t size = 0;
  Kind kind = Kind::Plain;
  std::string mnemonic;
  std::string operands;
  std::optional<ModuleAddress> target;  // of a direct call or jump
  std::string target_name;              // empty if unknown, or within the function
  std::uint32_t origin = 0;             // an index into the origins

  bool holds(ModuleAddress place) const { return address <= place && place < address + size; }
};

// A function's body, its cold part or one of its clones.
struct CodePart {
  Range<ModuleAddress> range;
  std::string suffix;  // as in ".cold"; empty for the body
};

// Its text is printable, except the files' paths.
struct Disassembly {
  std::vector<Instruction> instructions;  // by rising address
  std::vector<CodePart> parts;            // likewise
  std::vector<CodeOrigin> origins;
  std::vector<std::string> files;
  std::string warning;  // why instructions are missing, and the fix
};

struct Declaration {
  std::string file;
  std::uint32_t line = 0;  // 0 if unknown
};

// Reads a module's binary. Both calls may block on the disk.
struct CodeReader {
  // The functions that hold these addresses, of which the first matters most. It never returns null.
  std::function<std::shared_ptr<const Disassembly>(const Module&, const std::vector<ModuleAddress>&)>
      disassemble;
  // Where the function at this level of an address's inline chain begins.
  std::function<Declaration(const Module&, ModuleAddress, std::size_t level)> find_declaration;
};

}  // namespace rsvp
