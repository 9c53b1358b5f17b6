#include <elf.h>
#include <fmt/core.h>
#include <sys/auxv.h>

#include <cstring>
#include <set>

#include "fixture.h"
#include "symbols/elf/elf_file.h"

namespace rsvp {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::StartsWith;

class NamesOfBuild : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    SKIP_UNLESS_BUILT(binary);
    names = names_of(binary);
  }

  NamedFrame real_function(const std::string& mark) { return names->frames_at(marks(binary, mark)[0]).at(0); }

  std::set<std::string> innermost_identities(const std::string& mark) {
    std::set<std::string> identities;
    const auto copies = marks(binary, mark);
    EXPECT_EQ(copies.size(), 2U);
    for (const ModuleAddress copy : copies) identities.insert(names->frames_at(copy).back().identity);
    return identities;
  }

  const std::string binary = fixture(GetParam());
  std::unique_ptr<CodeNames> names;
};

TEST_P(NamesOfBuild, SymbolsComeFirstAndInlineChainsLater) {
  const ModuleAddress address = address_in_outer(binary);
  EXPECT_THAT(chain_at(*names, address), ElementsAre("outer"));
  const std::string identity = names->frames_at(address).at(0).identity;

  EXPECT_TRUE(names->learn_more());
  EXPECT_FALSE(names->learn_more());
  EXPECT_EQ(chain_at(*names, address), inline_chain_in_outer());
  EXPECT_EQ(names->frames_at(address).at(0).identity, identity);
  EXPECT_EQ(names->frames_at(address).back().file, fixture_source("shared.h"));
  EXPECT_THAT(names->take_warnings(), IsEmpty());
}

TEST_P(NamesOfBuild, EachFunctionHasOneIdentityOfItsOwn) {
  EXPECT_EQ(real_function("cold").name, "has_cold_part");
  EXPECT_EQ(real_function("cold").identity, real_function("hot").identity);
  EXPECT_EQ(real_function("first_twin").name, "twin");
  EXPECT_EQ(real_function("second_twin").name, "twin");
  EXPECT_NE(real_function("first_twin").identity, real_function("second_twin").identity);

  names->learn_more();
  EXPECT_EQ(innermost_identities("innermost").size(), 1U);
  if (marks(binary, "from_header").size() > 1) {  // link-time optimisation keeps one copy
    EXPECT_EQ(innermost_identities("from_header").size(), 1U);
  }
  const auto both_ways = innermost_identities("both_ways");
  EXPECT_EQ(both_ways.size(), 1U);
  const NamedFrame namesake = names->frames_at(marks(binary, "namesake")[0]).back();
  EXPECT_EQ(namesake.name, "both_ways");
  EXPECT_FALSE(both_ways.contains(namesake.identity));
}

TEST_P(NamesOfBuild, ADiscardedFunctionLendsNoLines) {
  names->learn_more();
  const std::string discarded = place_of("first.c", "TEN(TEN(");
  const ModuleAddress main = symbol_address(binary, "main");
  for (std::uint64_t offset = 0; offset < 40; ++offset) {
    const auto chain = chain_at(*names, main + offset);
    EXPECT_THAT(chain.at(0), StartsWith("main"));
    EXPECT_NE(chain.at(0), "main " + discarded);
  }
}

INSTANTIATE_TEST_SUITE_P(, NamesOfBuild,
                         testing::Values("gcc", "gcc_fixed_dwarf4", "gcc_gold", "gcc_mold", "gcc_lto",
                                         "gcc_split", "gcc_split_dwarf4", "gcc_static", "gcc_debug_frame",
                                         "clang_lld", "clang_lld_fixed_dwarf4", "clang_lto", "clang_split"),
                         [](const auto& build) { return build.param; });

TEST(Names, PltStubsAreNamedAfterTheirCallee) {
  for (const char* build : {"gcc", "gcc_gold", "gcc_mold", "gcc_ibt", "clang_lld"}) {
    CONTINUE_UNLESS_BUILT(fixture(build));
    const std::string call = output_of(fmt::format(
        "objdump -d --disassemble=main '{}' | grep -m1 -oE 'call +[0-9a-f]+' | cut -c5-", fixture(build)));
    EXPECT_THAT(chain_at(*names_of(fixture(build)), {std::stoull(call, nullptr, 16)}),
                ElementsAre("puts@plt"))
        << build;
  }
}

TEST(Names, CppFunctionsAreQualifiedWithOrWithoutALinkageName) {
  for (const char* build : {"scopes_gcc", "scopes_clang"}) {
    const std::string binary = fixture(build);
    CONTINUE_UNLESS_BUILT(binary);
    const auto names = full_names_of(binary);
    const auto method = names->frames_at(marks(binary, "method")[0]);
    ASSERT_EQ(method.size(), 2U);
    EXPECT_EQ(method[0].name, "geometry::area");
    EXPECT_EQ(method[0].full_name, "int geometry::area<int>(int)");
    EXPECT_EQ(method[1].name, "geometry::Hidden::method");
    EXPECT_THAT(method[1].full_name, StartsWith("geometry::(anonymous namespace)::Hidden::method"));
    EXPECT_THAT(names->frames_at(marks(binary, "lambda")[0]).at(1).name,
                testing::MatchesRegex(R"(geometry::area::\{lambda(#1)?\}::operator\(\))"));

    std::set<std::string> constructors;
    for (const ModuleAddress copy : marks(binary, "constructor")) {
      EXPECT_EQ(names->frames_at(copy).back().name, "geometry::Shape::Shape");
      constructors.insert(names->frames_at(copy).back().identity);
    }
    EXPECT_EQ(constructors.size(), 1U) << build;
  }
}

std::set<std::string> frames_near(CodeNames& names, ModuleAddress start) {
  std::set<std::string> frames;
  for (std::uint64_t offset = 0; offset < 160; ++offset) {
    for (const std::string& frame : chain_at(names, start + offset)) frames.insert(frame);
  }
  return frames;
}

TEST(Names, RustInBothManglings) {
  for (const char* build : {"rust", "rust_v0"}) {
    CONTINUE_UNLESS_BUILT(fixture(build));
    const auto frames =
        frames_near(*full_names_of(fixture(build)), symbol_address(fixture(build), ".*5total.*"));
    EXPECT_THAT(frames, Contains("<grid::Grid as Total>::total " + place_of("grid.rs", "scale(self")));
    EXPECT_THAT(frames, Contains("grid::scale " + place_of("grid.rs", "black_box(value)")));
  }
}

using NamesInFolder = InFolder;

TEST_F(NamesInFolder, GoKeepsNamesAndLinesWhenStripped) {
  for (const char* build : {"go", "go_pie"}) {
    CONTINUE_UNLESS_BUILT(fixture(build));
    const ModuleAddress total = symbol_address(fixture(build), "main.*Total");
    EXPECT_THAT(frames_near(*full_names_of(fixture(build)), total),
                Contains("main.scale " + place_of("grid.go", "value * value")));

    run(fmt::format("strip -o stripped '{}'", fixture(build)));
    write_file(path("bare"), without_section_headers(contents_of(fixture(build))));
    for (const char* copy : {"stripped", "bare"}) {
      EXPECT_THAT(chain_at(*names_of(path(copy)), total),
                  ElementsAre("main.(*Grid).Total " + place_of("grid.go", "func (grid")))
          << build << ' ' << copy;
    }
  }
}

TEST_F(NamesInFolder, StrippedCodeIsSplitByItsUnwindRanges) {
  const std::string binary = fixture("gcc_exported");
  run(fmt::format("strip -o libfoo.so '{}'", binary));
  const auto names = full_names_of(path("libfoo.so"));
  EXPECT_THAT(chain_at(*names, address_in_outer(binary)), ElementsAre("outer"));
  for (const ModuleAddress twin : symbol_addresses(binary, "twin")) {
    const NamedFrame frame = names->frames_at(twin + 1).at(0);
    EXPECT_EQ(frame.name, fmt::format("libfoo.so+{:#x}", twin.value));
    EXPECT_TRUE(frame.unnamed);
  }
  EXPECT_THAT(names->frames_at({0x7000'0000}), IsEmpty());
}

TEST_F(NamesInFolder, DebugDataNamesWhatHasNoSymbol) {
  run(fmt::format("objcopy --strip-symbol=outer --wildcard --strip-symbol='mark_*' '{}' copy",
                  fixture("gcc")));
  EXPECT_EQ(chain_at(*full_names_of(path("copy")), address_in_outer(fixture("gcc"))),
            inline_chain_in_outer());
}

TEST_F(NamesInFolder, ASymbolWithoutASizeEndsWithItsUnwindEntry) {
  const std::string binary = fixture("by_hand");
  run(fmt::format("objcopy --strip-symbol=mark_unsized '{}' copy", binary));
  const auto names = names_of(path("copy"));
  const ModuleAddress last = marks(binary, "unsized")[0];
  EXPECT_THAT(chain_at(*names, last), ElementsAre("unsized"));
  EXPECT_THAT(chain_at(*names, last + 2), ElementsAre(fmt::format("copy+{:#x}", last.value + 1)));
  EXPECT_THAT(chain_at(*names, symbol_address(binary, "bare") + 1), ElementsAre("bare"));
}

TEST(Names, TheBestAliasIsChosenAndKept) {
  const auto names = names_of(libc_path());
  for (const char* function : {"malloc", "free", "read", "nanosleep"}) {
    EXPECT_EQ(names->frames_at(symbol_address(libc_path(), function)).at(0).name, function);
  }
  const ModuleAddress malloc = symbol_address(libc_path(), "malloc");
  const std::string identity = names->frames_at(malloc).at(0).identity;
  if (!names->learn_more()) GTEST_SKIP() << "libc has no debug data: install libc6-dbg";
  const NamedFrame frame = names->frames_at(malloc).at(0);
  EXPECT_EQ(frame.name, "malloc");
  EXPECT_EQ(frame.identity, identity);
  EXPECT_THAT(frame.file, testing::EndsWith("malloc/malloc.c"));
}

// As ld.so leaves them in a process's memory.
std::string with_relocated_dynamic_segment(std::string bytes) {
  const Elf64_Phdr segment = *ElfFile(mapped_copy(bytes)).segment(PT_DYNAMIC);
  for (auto at = segment.p_offset; at < segment.p_offset + segment.p_filesz; at += sizeof(Elf64_Dyn)) {
    auto entry = value_at<Elf64_Dyn>(std::as_bytes(std::span(bytes)), at);
    if (std::set<std::int64_t>{DT_HASH, DT_GNU_HASH, DT_STRTAB, DT_SYMTAB, DT_RELA, DT_JMPREL}.contains(
            entry.d_tag)) {
      entry.d_un.d_ptr += 0x7f12'3456'7000;
    }
    std::memcpy(&bytes[at], &entry, sizeof entry);
  }
  return bytes;
}

TEST(Names, ABinaryRebuiltFromMemoryKeepsItsExportedNames) {
  for (const auto& [binary, function] : {std::pair{fixture("gcc_exported"), "outer"},
                                         {fixture("gcc_exported"), "second"},
                                         {fixture("gcc_exported"), "main"},
                                         {libc_path(), "qsort"}}) {
    const std::string bytes = without_section_headers(contents_of(binary));
    for (const std::string& image : {bytes, with_relocated_dynamic_segment(bytes)}) {
      const auto names = names_of_binary({.bytes = mapped_copy(image), .name = "gone"});
      EXPECT_THAT(chain_at(*names, symbol_address(binary, function)), ElementsAre(function));
    }
  }
}

TEST_F(NamesInFolder, TheVdsoHasNamesAndUnwindData) {
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(getauxval(AT_SYSINFO_EHDR));
  if (header == nullptr) GTEST_SKIP() << "this kernel maps no vdso";
  write_file(path("vdso"), {reinterpret_cast<const char*>(header),
                            header->e_shoff + (header->e_shnum * sizeof(Elf64_Shdr))});
  const ModuleAddress function = symbol_address(path("vdso"), "__vdso_clock_gettime");
  EXPECT_THAT(chain_at(*names_of(path("vdso")), function), ElementsAre("clock_gettime"));
  EXPECT_EQ(UnwindTable(mapped(path("vdso"))).rule_at(function, true).kind, UnwindRule::Kind::Offsets);
}

}  // namespace
}  // namespace rsvp
