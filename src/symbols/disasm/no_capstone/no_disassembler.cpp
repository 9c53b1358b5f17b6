#include "symbols/disasm/disassembler.h"

namespace rsvp {

Disassembly disassemble(BinaryCode& /*binary*/, std::span<const ModuleAddress> /*addresses*/,
                        std::size_t /*max_instructions*/) {
  return {
      .warning =
          "Instructions are unavailable: this rsvp was built without Capstone. Install it, and build rsvp "
          "again."};
}

}  // namespace rsvp
