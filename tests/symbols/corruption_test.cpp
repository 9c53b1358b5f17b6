#include <fmt/core.h>

#include "base/text.h"
#include "fixture.h"
#include "mutation.h"
#include "symbols/elf/elf_file.h"

namespace rsvp {
namespace {

class Mutator {
 public:
  explicit Mutator(const std::string& path) : original_(contents_of(path)) {
    const ElfFile elf(mapped(path));
    const auto header = value_at<Elf64_Ehdr>(elf.bytes(), 0);
    parts_ = {{0, sizeof header + (header.e_phnum * sizeof(Elf64_Phdr))},
              {header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)}};
    for (const ElfSection& section : elf.sections()) {
      if (!section.bytes.empty()) parts_.emplace_back(section.header.sh_offset, section.bytes.size());
    }
  }

  std::string mutant(unsigned seed) const {
    std::mt19937_64 random(seed);
    std::string bytes = with_one_part_damaged(original_, parts_, random);
    if (random() % 16 == 0) bytes = without_section_headers(bytes);
    if (random() % 16 == 0) bytes.resize(1 + (random() % bytes.size()));
    return bytes;
  }

 private:
  std::string original_;
  FileParts parts_;
};

std::vector<ModuleAddress> some_code_of(const std::string& path) {
  std::vector<ModuleAddress> addresses;
  const ElfFile elf(mapped(path));
  for (const ElfSection& section : elf.sections()) {
    if ((section.header.sh_flags & SHF_EXECINSTR) == 0) continue;
    const CodeRange code = section.range();
    for (auto at = code.begin; at < code.end; at = at + 5 + (code.size() / 100)) addresses.push_back(at);
  }
  return addresses;
}

void ask_everything(const std::string& path, const std::string& bytes,
                    const std::vector<ModuleAddress>& addresses) {
  UnwindTable table(mapped_copy(bytes));
  table.build_id();
  table.address_of_mapping(4096, 4096);
  const auto names = names_of_binary({.bytes = mapped_copy(bytes), .path = path, .name = "mutant"});
  names->learn_more();
  for (const ModuleAddress address : addresses) {
    ASSERT_LT(table.rule_at(address, address.value % 2 == 0).base, kRegisterCount);
    if (const auto entry = table.eh_frame_entry(address)) {
      ASSERT_TRUE(entry->code.contains(address));
      ASSERT_LT(entry->row.return_address_column, kRegisterCount);
    }
    for (const NamedFrame& frame : names->frames_at(address)) {
      ASSERT_NE(frame.name, "");
      ASSERT_EQ(printable(frame.name), frame.name);
    }
  }
}

class Corruption : public InFolder {
 protected:
  static void mutate_binary(const std::string& binary) {
    const Mutator mutator(binary);
    const auto addresses = some_code_of(binary);
    for (unsigned seed = 0; seed < mutation_rounds() && !HasFailure(); ++seed) {
      SCOPED_TRACE(fmt::format("{} with seed {}", binary, seed));
      ask_everything(binary, mutator.mutant(seed), addresses);
    }
  }

  static void mutate_companion(const std::string& binary, const std::string& companion) {
    const Mutator mutator(companion);
    const auto addresses = some_code_of(binary);
    for (unsigned seed = 0; seed < mutation_rounds() && !HasFailure(); ++seed) {
      SCOPED_TRACE(fmt::format("{} with seed {}", companion, seed));
      write_file(companion, mutator.mutant(seed));
      ask_everything(binary, contents_of(binary), addresses);
    }
  }
};

TEST_F(Corruption, OfABinaryCostsOnlyNames) {
  for (const char* build : {"gcc", "gcc_fixed_dwarf4", "gcc_lto", "gcc_debug_frame", "scopes_gcc",
                            "clang_lld", "clang_split", "rust_v0"}) {
    CONTINUE_UNLESS_BUILT(fixture(build));
    mutate_binary(fixture(build));
  }
}

TEST_F(Corruption, OfGosTableCostsOnlyNames) {
  SKIP_UNLESS_BUILT(fixture("go_pie"));
  run(fmt::format("strip -o go '{}'", fixture("go_pie")));
  mutate_binary(path("go"));
}

TEST_F(Corruption, OfSplitDebugDataCostsOnlyNames) {
  run(fmt::format("gcc -O2 -g -gsplit-dwarf -fno-exceptions -c '{}' && gcc -o split scopes.o",
                  fixture_source("scopes.cpp")));
  mutate_companion(path("split"), path("scopes.dwo"));
}

TEST_F(Corruption, OfAPackageCostsOnlyNames) {
  if (!is_installed("dwp")) GTEST_SKIP() << "dwp is not installed";
  run(
      fmt::format("gcc -O2 -gdwarf-4 -gsplit-dwarf -fno-exceptions -c '{}' && gcc -o split scopes.o && dwp "
                  "-e split && rm *.dwo",
                  fixture_source("scopes.cpp")));
  mutate_companion(path("split"), path("split.dwp"));
}

TEST_F(Corruption, OfSharedDebugDataCostsOnlyNames) {
  if (!is_installed("dwz")) GTEST_SKIP() << "dwz is not installed";
  run(fmt::format("cp '{}' app && cp app other && dwz -m shared.debug app other", fixture("scopes_gcc")));
  mutate_companion(path("app"), path("shared.debug"));
}

TEST_F(Corruption, ASectionThatClaimsToBeHugeIsRefusedWithAWarning) {
  const std::string binary = fixture("gcc_debug_frame");
  std::string bytes = contents_of(binary);
  const std::size_t header = ElfFile(mapped(binary)).section(".debug_info")->header.sh_offset;
  bytes[header + offsetof(Elf64_Chdr, ch_size) + 5] = 1;
  write_file(path("huge"), bytes);
  const auto names = full_names_of(path("huge"));
  EXPECT_THAT(chain_at(*names, address_in_outer(binary)), testing::ElementsAre("outer"));
  EXPECT_THAT(texts_of(names->take_warnings()),
              testing::ElementsAre(testing::HasSubstr("corrupt or too large")));
}

}  // namespace
}  // namespace rsvp
