#include "symbols/disasm/disassembler.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "symbols/disasm/decoder.h"

namespace rsvp {
namespace {

constexpr std::size_t kMaxListedParts = 64;
constexpr std::uint64_t kMaxSweptBytes = 4U << 20U;
constexpr std::size_t kMaxOriginDepth = 32;

bool any_holds(const std::vector<CodePart>& parts, ModuleAddress address) {
  return std::ranges::any_of(parts, [&](const CodePart& part) { return part.range.contains(address); });
}

// By rising address, apart from each other, and within the file.
std::vector<CodePart> parts_holding(BinaryCode& binary, std::span<const ModuleAddress> addresses) {
  std::vector<CodePart> parts;
  std::uint64_t bytes_left = kMaxSweptBytes;
  for (const ModuleAddress address : addresses) {
    if (any_holds(parts, address)) continue;
    std::vector<CodePart> found = binary.parts_at(address);
    std::ranges::stable_partition(found, [&](const CodePart& part) { return part.range.contains(address); });
    for (CodePart& part : found) {
      CodeRange& range = part.range;
      range.end = range.begin +
                  std::min<std::uint64_t>({range.size(), bytes_left, binary.bytes_at(range.begin).size()});
      const auto overlaps = [&](const CodePart& other) { return other.range.overlaps(range); };
      if (range.size() == 0 || parts.size() == kMaxListedParts || std::ranges::any_of(parts, overlaps))
        continue;
      bytes_left -= range.size();
      parts.push_back(std::move(part));
    }
  }
  std::ranges::sort(parts, {}, [](const CodePart& part) { return part.range.begin; });
  return parts;
}

// Capstone's "qword ptr [rax]" says no more than "qword [rax]".
std::string without_ptr(std::string_view operands) {
  constexpr std::string_view kNoise = "ptr ";
  std::string text(operands);
  for (std::size_t at = text.find(kNoise); at != std::string::npos; at = text.find(kNoise, at))
    text.erase(at, kNoise.size());
  return text;
}

class Lister {
 public:
  Lister(BinaryCode& binary, Disassembly& listing) : binary_(binary), listing_(listing) {}

  // Each instruction's start, and the end of its part.
  std::vector<CodeRange> sweep() {
    std::vector<CodeRange> starts;
    for (const CodePart& part : listing_.parts) {
      for (CodeRange rest = part.range; rest.begin < rest.end;) {
        starts.push_back(rest);
        rest.begin = rest.begin + decoder_.decode(bytes_of(rest), rest.begin).size;
      }
    }
    return starts;
  }

  void add(CodeRange rest) {
    const Decoder::Step step = decoder_.decode(bytes_of(rest), rest.begin);
    Instruction instruction{.address = rest.begin,
                            .size = step.size,
                            .kind = step.kind,
                            .mnemonic = std::string(step.mnemonic),
                            .operands = without_ptr(step.operands),
                            .target = step.target,
                            .origin = origin_at(rest.begin)};
    if (step.mnemonic.empty()) {
      instruction.mnemonic = "(bytes)";
      for (const std::byte byte : slice(bytes_of(rest), 0, step.size))
        instruction.operands += fmt::format("{:02x} ", std::to_integer<unsigned>(byte));
      instruction.operands.pop_back();
    }
    if (step.slot) instruction.target_name = name_in_slot(*step.slot);
    if (step.target && (step.kind == Instruction::Kind::Call || !any_holds(listing_.parts, *step.target))) {
      const std::vector<NamedFrame> frames = binary_.frames_at(*step.target);
      if (!frames.empty()) instruction.target_name = frames.front().name;
    }
    listing_.instructions.push_back(std::move(instruction));
  }

 private:
  Bytes bytes_of(CodeRange range) const { return slice(binary_.bytes_at(range.begin), 0, range.size()); }

  const std::string& name_in_slot(ModuleAddress slot) {
    const auto [known, is_new] = slots_.try_emplace(slot);
    if (!is_new) return known->second;
    if (const std::string name = binary_.callee_in_slot(slot); !name.empty()) known->second = name + "@got";
    return known->second;
  }

  std::uint32_t origin_at(ModuleAddress address) {
    std::vector<NamedFrame> frames = binary_.frames_at(address);
    CodeOrigin origin;
    frames.resize(std::min(frames.size(), kMaxOriginDepth));
    for (NamedFrame& frame : frames) {
      const auto [file, is_new] = files_.try_emplace(frame.file, listing_.files.size());
      if (is_new) listing_.files.push_back(frame.file);
      origin.push_back({std::move(frame.name), file->second, frame.line});
    }
    if (listing_.origins.empty() || listing_.origins.back() != origin)
      listing_.origins.push_back(std::move(origin));
    return static_cast<std::uint32_t>(listing_.origins.size() - 1);
  }

  BinaryCode& binary_;
  Disassembly& listing_;
  Decoder decoder_;
  std::map<ModuleAddress, std::string> slots_;
  std::map<std::string, std::uint32_t> files_;
};

}  // namespace

Disassembly disassemble(BinaryCode& binary, std::span<const ModuleAddress> addresses,
                        std::size_t max_instructions) {
  Disassembly listing{.parts = parts_holding(binary, addresses)};
  if (listing.parts.empty()) {
    listing.warning =
        "No symbol or unwind entry tells where this code begins, so it cannot be decoded. Install its debug "
        "symbols.";
    return listing;
  }
  Lister lister(binary, listing);
  const std::vector<CodeRange> starts = lister.sweep();
  const std::size_t count = std::min(starts.size(), max_instructions);
  const auto middle = static_cast<std::size_t>(
      std::ranges::lower_bound(starts, addresses.front(), {}, &CodeRange::begin) - starts.begin());
  const std::size_t first = std::min(middle - std::min(middle, count / 2), starts.size() - count);
  const auto listed = std::span(starts).subspan(first, count);
  binary.prepare(listed);
  for (const CodeRange rest : listed) lister.add(rest);
  if (count < starts.size()) {
    listing.warning =
        fmt::format("Of its {} instructions, these are the {} around the hottest one.", starts.size(), count);
  }
  return listing;
}

}  // namespace rsvp
