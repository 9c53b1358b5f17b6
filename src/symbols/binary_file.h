#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "platform/files/files.h"
#include "symbols/range_index.h"

namespace rsvp {

struct FunctionExits {
  std::vector<CodeRange> parts;  // the function's own range, and those of its cold parts
  std::vector<ModuleAddress> returns;
  // Jumps that may be tail calls.
  std::vector<ModuleAddress> tail_jumps;
  std::vector<ModuleAddress> tail_targets;  // of those that are direct
  std::vector<std::pair<ModuleAddress, ModuleAddress>>
      sure_tail_calls;  // those without a condition, and their targets
  // Its first instruction then runs more than once in a call.
  bool loops_to_entry = false;
};

// Queries for finding markers and functions in a binary. A format keeps the default, empty answer to a query
// that its system does not need.
class BinaryFile {
 public:
  virtual ~BinaryFile() = default;

  // The address of the code at this offset in the file, where an executable mapping of it begins.
  virtual std::optional<ModuleAddress> address_of_mapping(std::uint64_t file_offset,
                                                          std::uint64_t size) const = 0;
  virtual bool is_code(ModuleAddress address) const = 0;

  // Visits the functions that it defines or imports, by their symbols without a version. The range of an
  // import is empty, and begins at zero.
  using VisitFunction = std::function<void(std::string_view, CodeRange)>;
  virtual void for_each_function(const VisitFunction& visit) const = 0;
  // The function that starts exactly there, whether or not it has a symbol.
  virtual std::optional<CodeRange> function_starting_at(ModuleAddress start) const = 0;

  // The variable that holds this address, as "name" or "name+0x28". Empty if it has no symbol.
  virtual std::string variable_at(ModuleAddress /*address*/) const { return {}; }
  // The variable that it defines under this symbol.
  virtual std::optional<ModuleAddress> variable_named(std::string_view /*symbol*/) const {
    return std::nullopt;
  }
  // What the file has from there to the end of the segment.
  virtual std::span<const std::byte> bytes_at(ModuleAddress /*address*/) const { return {}; }
  // Whether it lies in a writable segment.
  virtual bool is_data(ModuleAddress /*address*/) const { return false; }

  // Whether noted_address() gives only a pointer, which the loader fills in.
  virtual bool notes_are_pointers() const { return false; }
  // The address that a note points to. The note stores it as an offset from itself.
  virtual std::optional<ModuleAddress> noted_address(std::string_view /*owner*/,
                                                     std::uint32_t /*type*/) const {
    return std::nullopt;
  }

  // A file with the symbols that it was stripped of, looked for by its path in that tree.
  virtual std::unique_ptr<BinaryFile> stripped_symbols(const std::string& /*path*/,
                                                       const FileTree& /*tree*/) const {
    return nullptr;
  }
  virtual bool debug_data_mentions(std::string_view /*identifier*/) const { return false; }

  // For probes. The exits include those of cold parts, and are known only if every instruction is understood.
  virtual bool is_go(ModuleAddress /*function*/) const { return false; }
  virtual std::optional<FunctionExits> exits(CodeRange /*function*/) const { return std::nullopt; }
  // Whether a uprobe's instruction there is emulated by the kernel, rather than single-stepped.
  virtual bool is_emulated(ModuleAddress /*address*/) const { return false; }
  // The function's entry, or an emulated instruction that each call reaches once, with its arguments and
  // stack still as they were.
  virtual ModuleAddress cheapest_entry(CodeRange function) const { return function.begin; }
  // The function that a stub of the linker jumps to. Empty for any other code.
  virtual std::string symbol_of_stub(ModuleAddress /*stub*/) const { return {}; }
  // Whether an instruction starts there, right after a call.
  virtual bool follows_call(ModuleAddress /*address*/) const { return false; }
  // Where its direct calls of a function return to. It reads all of the code.
  virtual std::vector<ModuleAddress> return_sites(ModuleAddress /*function*/, std::size_t /*at_most*/) const {
    return {};
  }
};

// These are defined by the system's format: ELF on Linux, and Mach-O on macOS.
std::unique_ptr<BinaryFile> open_binary(MappedFile bytes);

// A universal file holds several builds. These map the one at an offset or with a build id, if it exists.
std::optional<MappedFile> map_build_at(const RegularFile& file, std::uint64_t file_offset);
std::optional<MappedFile> map_build_with_id(const RegularFile& file, const std::string& build_id);

}  // namespace rsvp
