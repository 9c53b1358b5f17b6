#pragma once

#include "symbols/binary_file.h"
#include "symbols/elf/elf_file.h"

namespace rsvp {

class ElfBinary final : public BinaryFile {
 public:
  explicit ElfBinary(ElfFile elf) : elf_(std::move(elf)) {}
  explicit ElfBinary(MappedFile bytes) : elf_(std::move(bytes)) {}

  const ElfFile& elf() const { return elf_; }

  std::optional<ModuleAddress> address_of_mapping(std::uint64_t file_offset,
                                                  std::uint64_t size) const override {
    return elf_.address_of_mapping(file_offset, size);
  }
  bool is_code(ModuleAddress address) const override { return elf_.is_code(address); }
  void for_each_function(const VisitFunction& visit) const override;
  std::optional<CodeRange> function_starting_at(ModuleAddress start) const override;
  std::string variable_at(ModuleAddress address) const override;
  std::optional<ModuleAddress> variable_named(std::string_view symbol) const override;
  std::span<const std::byte> bytes_at(ModuleAddress address) const override { return elf_.bytes_at(address); }
  bool is_data(ModuleAddress address) const override;
  std::optional<ModuleAddress> noted_address(std::string_view owner, std::uint32_t type) const override;
  std::unique_ptr<BinaryFile> stripped_symbols(const std::string& path, const FileTree& tree) const override;
  bool debug_data_mentions(std::string_view identifier) const override;
  bool is_go(ModuleAddress function) const override;
  std::optional<FunctionExits> exits(CodeRange function) const override;
  bool is_emulated(ModuleAddress address) const override;
  ModuleAddress cheapest_entry(CodeRange function) const override;
  std::string symbol_of_stub(ModuleAddress stub) const override;
  bool follows_call(ModuleAddress address) const override;
  std::vector<ModuleAddress> return_sites(ModuleAddress function, std::size_t at_most) const override;

 private:
  ElfFile elf_;
};

}  // namespace rsvp
