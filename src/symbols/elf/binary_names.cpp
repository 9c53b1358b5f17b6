
#include <fmt/core.h>

#include <unordered_map>

#include "symbols/binary_code.h"
#include "symbols/elf/dwarf/debug_data.h"
#include "symbols/elf/real_functions.h"

namespace rsvp {
namespace {

// How many static functions of the same name are compared with an inlined one.
constexpr std::size_t kMaxSameNamed = 16;

bool is_header(std::string_view path) {
  return path.ends_with(".h") || path.ends_with(".hh") || path.ends_with(".hpp") || path.ends_with(".inl");
}

class BinaryNames final : public BinaryCode {
 public:
  explicit BinaryNames(BinaryToName binary)
      : elf_(std::move(binary.bytes)),
        debug_(elf_, binary.path, std::move(binary.tree), binary.reads_dwarf),
        functions_(elf_, std::move(binary.name)) {}

  std::vector<NamedFrame> frames_at(ModuleAddress address) override { return chain_at(address, nullptr); }

  std::string build_id() const override { return elf_.build_id(); }

  Bytes bytes_at(ModuleAddress address) const override { return elf_.bytes_at(address); }

  std::vector<CodePart> parts_at(ModuleAddress address) override {
    std::vector<CodePart> parts = functions_.parts_at(address);
    if (DwarfIndex* dwarf = debug_.dwarf(); parts.empty() && dwarf != nullptr) {
      for (const CodeRange range : dwarf->code_at(address)) parts.push_back({range});
    }
    return parts;
  }

  std::string callee_in_slot(ModuleAddress slot) override { return functions_.callee_in_slot(slot); }

  Declaration declaration_at(ModuleAddress address, std::size_t level) override {
    std::vector<std::optional<Dwarf_Die>> entries;
    chain_at(address, &entries);
    if (level >= entries.size() || !entries[level]) return {};
    SourcePlace place = debug_.dwarf()->declaration_of(*entries[level]);
    return {std::move(place.file), place.line};
  }

  bool learn_more() override {
    if (!debug_.advance()) return false;
    if (const ElfFile* file = debug_.separate_file()) functions_.add_symbols_of(*file);
    return true;
  }

  bool is_downloading() const override { return debug_.is_downloading(); }

  std::vector<Warning> take_warnings() override { return debug_.take_warnings(); }

 private:
  // `entries`, if given, gets the debug data's entry for each frame.
  std::vector<NamedFrame> chain_at(ModuleAddress address, std::vector<std::optional<Dwarf_Die>>* entries) {
    DwarfIndex* dwarf = debug_.dwarf();
    auto chain = dwarf != nullptr ? dwarf->frames_at(address) : std::vector<DwarfFrame>{};

    auto real = functions_.named_at(address);
    if (!real && !chain.empty() && chain.front().function) real = described(*chain.front().function, address);
    if (!real) real = functions_.unnamed_at(address);
    if (!real) return {};
    // The debug data describes only one of the functions that share this code, so the names of what is
    // inlined there may be of functions that never ran. Instances of one template have the same ones.
    if (functions_.is_shared(address)) {
      chain.resize(std::min<std::size_t>(chain.size(), 1));
    } else if (!chain.empty() && chain.front().function) {
      join_header_copies(*real, *chain.front().function);
    }

    std::vector<NamedFrame> frames{std::move(*real)};
    for (const DwarfFrame& level : chain) {
      if (&level != &chain.front()) {
        const auto& inlined = described(*level.function, address);
        // Its lines would be misread as the caller's, so the chain ends at the call.
        if (!inlined) break;
        if (!is_rejoined_part(frames.back(), *inlined, *level.function)) frames.push_back(*inlined);
      }
      if (entries != nullptr && entries->size() < frames.size()) entries->push_back(level.function);
      frames.back().file = level.place.file;
      frames.back().line = level.place.line;
    }
    return frames;
  }

  // gcc may split a function and then inline the part again, which reads as a call from its own first line.
  static bool is_rejoined_part(const NamedFrame& caller, const NamedFrame& callee, Dwarf_Die function) {
    return caller.identity == callee.identity &&
           (caller.line == 0 || caller.line == number_attribute(function, DW_AT_decl_line));
  }

  const std::optional<NamedFrame>& described(Dwarf_Die function, ModuleAddress near) {
    const auto [known, is_new] = described_.try_emplace(function.addr);
    if (is_new) known->second = describe(function, near);
    if (is_new && known->second) join_header_copies(*known->second, function);
    return known->second;
  }

  // Each unit that includes a header gets its own copy of the static functions in it.
  void join_header_copies(NamedFrame& frame, Dwarf_Die function) {
    // A function that the linker has folded into another has that one's name, and stays with it.
    const std::string_view name = text_attribute(function, DW_AT_name);
    if (name.empty() || !frame.name.ends_with(name) || attribute_of(function, DW_AT_external)) return;
    const SourcePlace place = debug_.dwarf()->declaration_of(function);
    if (is_header(place.file)) frame.identity = fmt::format("{} {}:{}", frame.name, place.file, place.line);
  }

  std::optional<NamedFrame> describe(Dwarf_Die function, ModuleAddress near) {
    const std::string_view linkage_name = linkage_name_of(function);
    const std::string_view symbol =
        linkage_name.empty() ? text_attribute(function, DW_AT_name) : linkage_name;
    if (symbol.empty()) return std::nullopt;
    // An inlined copy is known to be of this function, even if its own copy is shared with others.
    if (const auto copy = own_copy_of(function, symbol, near); copy && !functions_.is_shared(*copy)) {
      if (auto frame = functions_.named_at(*copy)) return frame;
    }

    const std::string name = linkage_name.empty() ? qualified_name_of(function) : std::string(linkage_name);
    const SourcePlace place =
        names_one_function(name) ? SourcePlace{} : debug_.dwarf()->declaration_of(function);
    return frame_named(fmt::format("{} {}:{}", name, place.file, place.line),
                       linkage_name.empty() ? name_from_source(name) : name_of_symbol(name));
  }

  // Where the function is out of line. That copy gives the inlined ones their name and identity.
  std::optional<ModuleAddress> own_copy_of(Dwarf_Die function, std::string_view symbol, ModuleAddress near) {
    DwarfIndex& dwarf = *debug_.dwarf();
    std::vector<ModuleAddress> same_named = functions_.addresses_of(parts_of_symbol(symbol).base);
    if (!same_named.empty() && names_one_function(symbol)) return same_named.front();
    // The linker may have folded this copy into another function with the same code.
    const auto in_unit = dwarf.out_of_line_copy(function, near);
    if (in_unit && is_copy_of(function, *in_unit)) return in_unit;

    same_named.resize(std::min(same_named.size(), kMaxSameNamed));
    const auto found =
        std::ranges::find_if(same_named, [&](auto start) { return is_copy_of(function, start); });
    return found == same_named.end() ? std::nullopt : std::optional(*found);
  }

  bool is_copy_of(Dwarf_Die function, ModuleAddress start) {
    DwarfIndex& dwarf = *debug_.dwarf();
    const auto there = dwarf.function_at(start);
    if (!there) return false;
    if (there->addr == function.addr) return true;
    if (text_attribute(*there, DW_AT_name) != text_attribute(function, DW_AT_name)) return false;
    return dwarf.declaration_of(*there) == dwarf.declaration_of(function);
  }

  ElfFile elf_;
  DebugData debug_;
  RealFunctions functions_;
  std::unordered_map<const void*, std::optional<NamedFrame>> described_;
};

}  // namespace

std::unique_ptr<CodeNames> names_of_binary(BinaryToName binary) {
  return code_of_binary(std::move(binary));
}

std::unique_ptr<BinaryCode> code_of_binary(BinaryToName binary) {
  return std::make_unique<BinaryNames>(std::move(binary));
}

}  // namespace rsvp
