#include "symbols/macho/macho_names.h"

#include <fmt/core.h>

#include <map>

#include "base/text.h"
#include "platform/clock.h"
#include "symbols/demangle/symbol_name.h"
#include "symbols/macho/function_bounds.h"
#include "symbols/macho/macho_lines.h"
#include "symbols/macho/macho_symbols.h"

namespace rsvp {
namespace {

// atos takes Rust's older mangling for C++, and prints app::step::h0123456789abcdef. This gives the symbol
// back, or nothing for any other name.
std::string rust_symbol_of(std::string_view printed) {
  constexpr std::size_t kHashSize = std::string_view("::h0123456789abcdef").size();
  if (printed.size() <= kHashSize || !printed.substr(printed.size() - kHashSize).starts_with("::h") ||
      printed.find_first_not_of("0123456789abcdef", printed.size() - kHashSize + 3) != std::string_view::npos)
    return {};
  std::string symbol = "_ZN";
  while (!printed.empty()) {
    const std::string_view part = printed.substr(0, printed.find("::"));
    symbol += fmt::format("{}{}", part.size(), part);
    printed.remove_prefix(std::min(printed.size(), part.size() + 2));
  }
  return symbol + 'E';
}

class MachONames final : public BinaryCode {
 public:
  MachONames(BinaryToName binary, AtosUse atos)
      : bytes_(std::move(binary.bytes)),
        file_(bytes_.bytes()),
        module_name_(std::move(binary.name)),
        bounds_(file_),
        lines_(file_, std::move(binary.path), std::move(binary.tree), std::move(atos.program)),
        back_off_factor_(atos.back_off_factor) {
    symbols_.add(file_);
  }

  std::vector<NamedFrame> frames_at(ModuleAddress address) override {
    if (file_.code_section_at(address) == nullptr) return {};
    // Even in unknown code, since a dSYM may still name it.
    const AtosChain* chain = lines_.chain_at(address);
    const auto function = bounds_.at(address);
    if (!function) return {};
    std::vector<NamedFrame> frames{function_at(function->begin)};
    if (chain == nullptr) return frames;
    for (const AtosFrame& level : *chain) {
      if (&level != &chain->front()) {
        // Its lines would be misread as the caller's, so the chain ends at the call.
        if (level.function.empty()) break;
        frames.push_back(inlined(level));
      }
      frames.back().file = level.file;
      frames.back().line = level.line;
    }
    return frames;
  }

  bool learn_more() override {
    const MachOFile* dsym = std::exchange(has_searched_, true) ? nullptr : lines_.find_debug_data();
    if (dsym != nullptr) take_symbols_of(*dsym);
    const bool has_new_lines = monotonic_now() >= next_fetch_at_ && fetch_lines();
    return dsym != nullptr || has_new_lines;
  }

  void stop_deferring() override {
    back_off_factor_ = 0;
    next_fetch_at_ = {};
  }

  void prepare(std::span<const CodeRange> instructions) override {
    for (const CodeRange instruction : instructions) lines_.chain_at(instruction.begin);
    fetch_lines();
  }

  std::vector<Warning> take_warnings() override { return lines_.take_warnings(); }

  std::string build_id() const override { return file_.uuid(); }

  Bytes bytes_at(ModuleAddress address) const override { return file_.bytes_at(address); }

  std::vector<CodePart> parts_at(ModuleAddress address) override {
    const auto function = bounds_.at(address);
    if (!function) return {};
    const std::string_view symbol = symbols_.at(function->begin);
    return {{*function, printable(symbol.substr(parts_of_symbol(symbol).original.size()))}};
  }

  std::string callee_in_slot(ModuleAddress slot) override {
    return name_of_symbol(file_.indirect_symbol_at(slot)).name;
  }

  // atos reports no declarations. The line of a real function's first instruction is close to its own.
  Declaration declaration_at(ModuleAddress address, std::size_t level) override {
    const auto function = bounds_.at(address);
    if (!function || level > 0) return {};
    if (lines_.chain_at(function->begin) == nullptr) lines_.fetch();
    const AtosChain* chain = lines_.chain_at(function->begin);
    return chain == nullptr || chain->empty() ? Declaration{}
                                              : Declaration{chain->front().file, chain->front().line};
  }

 private:
  void take_symbols_of(const MachOFile& dsym) {
    bounds_.add_symbols_of(dsym);
    symbols_.add(dsym);
    for (const auto& [start, frame] : std::exchange(functions_, {})) {
      const std::string_view symbol = symbols_.at(start);
      const SymbolParts parts = parts_of_symbol(symbol);
      if (frame.unnamed && !parts.is_clone && names_one_function(parts.base))
        first_identities_.emplace(shared_key(parts.base, name_of_symbol(symbol).full_name), frame.identity);
    }
  }

  bool fetch_lines() {
    const Timestamp start = monotonic_now();
    const std::vector<ModuleAddress> answered = lines_.fetch();
    // Naming their inlined functions queues lookups for the out-of-line functions of the same names.
    for (const ModuleAddress address : answered) frames_at(address);
    lines_.fetch();
    const Timestamp end = monotonic_now();
    next_fetch_at_ = end + ((end - start) * back_off_factor_);
    return !answered.empty();
  }

  const NamedFrame& function_at(ModuleAddress start) {
    const auto [known, is_new] = functions_.try_emplace(start);
    if (is_new) known->second = describe(start);
    return known->second;
  }

  NamedFrame describe(ModuleAddress start) {
    const std::string place = printable(fmt::format("{}+{:#x}", module_name_, start.value));
    if (const std::string_view callee = file_.indirect_symbol_at(start); !callee.empty()) {
      const FunctionName name = name_of_symbol(callee);
      return frame_named(place, {name.name + "@stub", name.full_name + "@stub"});
    }
    const std::string_view symbol = symbols_.at(start);
    if (symbol.empty()) return {.identity = place, .name = place, .full_name = place, .unnamed = true};

    // A cold part counts with its function, unless there are several of that name.
    const SymbolParts parts = parts_of_symbol(symbol);
    if (parts.is_clone) {
      const std::vector<ModuleAddress> originals = symbols_.addresses_of(parts.original);
      if (originals.size() == 1) return function_at(originals.front());
    }
    NamedFrame frame = frame_named(place, name_of_symbol(symbol));
    if (names_one_function(parts.base))
      frame.identity = identity_for(shared_key(parts.base, frame.full_name));
    return frame;
  }

  // What atos prints is all that ties an inlined copy to its function. Rust's full names lack their hashes.
  static std::string shared_key(std::string_view symbol, const std::string& full_name) {
    return full_name.find('(') != std::string::npos && !symbol.ends_with('E') ? full_name
                                                                              : std::string(symbol);
  }

  std::string identity_for(const std::string& key) const {
    const auto first = first_identities_.find(key);
    return first != first_identities_.end() ? first->second : key;
  }

  NamedFrame inlined(const AtosFrame& level) {
    const std::string rust = rust_symbol_of(level.function);
    const std::string& symbol = rust.empty() ? level.function : rust;
    // An Objective-C method may have parentheses too, as in -[View(Extras) draw].
    if (symbol.find('(') != std::string::npos && symbol.find('[') != 1) {
      const FunctionName name = name_from_source(symbol);
      return frame_named(identity_for(name.full_name), name);
    }
    // A function of the same name is the same one only if it is from the same file.
    for (const ModuleAddress start : symbols_.addresses_of(symbol)) {
      const AtosChain* there = rust.empty() ? lines_.chain_at(start) : nullptr;
      if (!rust.empty() || (there != nullptr && !there->empty() && there->front().file == level.file))
        return function_at(start);
    }
    return frame_named(rust.empty() ? fmt::format("{} {}", symbol, level.file) : rust,
                       name_of_symbol(symbol));
  }

  MappedFile bytes_;
  MachOFile file_;
  std::string module_name_;
  FunctionBounds bounds_;
  MachOSymbols symbols_;
  MachOLines lines_;
  int back_off_factor_;
  Timestamp next_fetch_at_;
  bool has_searched_ = false;
  std::map<ModuleAddress, NamedFrame> functions_;  // by where they start
  // By their shared keys, for the functions that were seen before the dSYM named them.
  std::map<std::string, std::string> first_identities_;
};

}  // namespace

std::unique_ptr<BinaryCode> code_of_macho(BinaryToName binary, AtosUse atos) {
  return std::make_unique<MachONames>(std::move(binary), std::move(atos));
}

std::unique_ptr<BinaryCode> code_of_binary(BinaryToName binary) {
  return code_of_macho(std::move(binary), {});
}

std::unique_ptr<CodeNames> names_of_binary(BinaryToName binary) {
  return code_of_binary(std::move(binary));
}

}  // namespace rsvp
