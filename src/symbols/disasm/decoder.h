#pragma once

#include <capstone.h>

#include <optional>

#include "model/disassembly.h"
#include "symbols/byte_reader.h"

namespace rsvp {

// Capstone, one instruction at a time. Each CPU's folder defines it.
class Decoder {
 public:
  struct Step {
    std::uint8_t size = 0;
    Instruction::Kind kind = Instruction::Kind::Undecoded;
    std::optional<ModuleAddress> target;  // of a direct call or jump
    std::optional<ModuleAddress> slot;    // the fixed place that an indirect one reads its target from
    std::string_view mnemonic;            // these two last until the next step
    std::string_view operands;
  };

  Decoder();
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder();

  // The instruction that `code` starts with. An undecoded one has the likeliest size, and at least 1.
  Step decode(Bytes code, ModuleAddress address);

  // Capstone's details of the last step, if that was decoded.
  const cs_insn& instruction() const { return *instruction_; }

 private:
  csh handle_ = 0;
  cs_insn* instruction_ = nullptr;
};

}  // namespace rsvp
