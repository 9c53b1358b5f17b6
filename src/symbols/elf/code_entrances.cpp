#include "symbols/elf/code_entrances.h"

#include <algorithm>
#include <array>

#include "symbols/disasm/decoder.h"

namespace rsvp {
namespace {

constexpr auto kNeverFallThrough =
    std::to_array<std::string_view>({"jmp", "notrack jmp", "ud2", "hlt", "int3", "b", "br", "brk", "udf"});

}  // namespace

CodeEntrances::CodeEntrances(Bytes code, ModuleAddress start) {
  Decoder decoder;
  std::set<ModuleAddress> jumped_to;
  bool falls_through = true;
  for (std::uint64_t offset = 0; offset < code.size();) {
    const ModuleAddress address = start + offset;
    const Decoder::Step step = decoder.decode(slice(code, offset), address);
    offset += step.size;
    falls_through |= jumped_to.contains(address);
    if (!falls_through) unreached_.insert(address);
    if (step.target) (step.kind == Instruction::Kind::Call ? called_ : jumped_to).insert(*step.target);
    // Padding changes nothing, and nor do data and other bytes that are no instruction.
    if (step.mnemonic == "nop" || step.kind == Instruction::Kind::Undecoded) continue;
    falls_through =
        step.kind != Instruction::Kind::Return && std::ranges::count(kNeverFallThrough, step.mnemonic) == 0;
  }
}

}  // namespace rsvp
