#include <fmt/core.h>

#include "symbols/binary_file.h"
#include "symbols/macho/function_bounds.h"
#include "symbols/macho/universal.h"

namespace rsvp {
namespace {

class MachOBinary final : public BinaryFile {
 public:
  explicit MachOBinary(MappedFile bytes) : bytes_(std::move(bytes)), file_(bytes_.bytes()) {}

  // An image is one mapping, which begins with its header.
  std::optional<ModuleAddress> address_of_mapping(std::uint64_t /*file_offset*/,
                                                  std::uint64_t /*size*/) const override {
    return file_.text().size() > 0 ? std::optional(file_.text().begin) : std::nullopt;
  }

  bool is_code(ModuleAddress address) const override { return file_.code_section_at(address) != nullptr; }

  void for_each_function(const VisitFunction& visit) const override {
    const FunctionBounds bounds(file_);
    file_.for_each_symbol([&](const macho::Symbol& symbol) {
      const std::string_view name = file_.name_of(symbol);
      if (name.empty()) return;
      if (symbol.is_imported()) visit(name, {});
      const auto code = symbol.is_defined() ? bounds.at({symbol.value}) : std::nullopt;
      if (code && code->begin.value == symbol.value) visit(name, *code);
    });
  }

  std::optional<CodeRange> function_starting_at(ModuleAddress start) const override {
    const auto code = FunctionBounds(file_).at(start);
    return code && code->begin == start ? code : std::nullopt;
  }

  bool notes_are_pointers() const override { return true; }

  // Mach-O has no notes. A section stands in for one, as __rsvp_ring does for the owner rsvp and the type
  // whose four letters are "ring".
  std::optional<ModuleAddress> noted_address(std::string_view owner, std::uint32_t type) const override {
    const MachOSection* section =
        file_.section(fmt::format("__{}_{}", owner, as_text(std::as_bytes(std::span(&type, 1)))));
    return section != nullptr ? std::optional(section->range.begin) : std::nullopt;
  }

 private:
  MappedFile bytes_;
  MachOFile file_;
};

template <class Test>
std::optional<MappedFile> map_slice(const RegularFile& file, Test is_wanted) {
  auto mapped = MappedFile::map(file);
  if (!mapped) return std::nullopt;
  for (const Bytes thin : slices_of(mapped->bytes())) {
    if (thin.empty() || !is_wanted(thin, static_cast<std::uint64_t>(thin.data() - mapped->bytes().data())))
      continue;
    keep_only_slice(mapped->bytes(), thin);
    return mapped;
  }
  return std::nullopt;
}

}  // namespace

std::unique_ptr<BinaryFile> open_binary(MappedFile bytes) {
  return std::make_unique<MachOBinary>(std::move(bytes));
}

std::optional<MappedFile> map_build_at(const RegularFile& file, std::uint64_t file_offset) {
  return map_slice(file, [&](Bytes /*thin*/, std::uint64_t offset) { return offset == file_offset; });
}

std::optional<MappedFile> map_build_with_id(const RegularFile& file, const std::string& build_id) {
  return map_slice(file,
                   [&](Bytes thin, std::uint64_t /*offset*/) { return MachOFile(thin).uuid() == build_id; });
}

}  // namespace rsvp
