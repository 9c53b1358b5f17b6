#include <fmt/core.h>

#include <set>

#include "base/text.h"
#include "macho/support/macho_fixture.h"
#include "symbols/function_search.h"
#include "symbols/macho/macho_file.h"
#include "symbols/macho/macho_names.h"
#include "symbols/mutation.h"

namespace rsvp {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class MachOReader : public OnMachOFiles {
 protected:
  static std::string uuid_of(const std::string& file) {
    return output_of(fmt::format("{} --uuid '{}' | cut -d' ' -f2 | tr -d '\\n-' | tr A-F a-f",
                                 llvm_tool("llvm-dwarfdump"), file));
  }

  static std::unique_ptr<BinaryCode> code_in(MappedFile bytes) {
    return code_of_macho({.bytes = std::move(bytes), .name = "app"}, {.program = "/nonexistent"});
  }

  static NamedFrame frame_of(const std::string& file, const std::string& symbol) {
    return names_of(file)->frames_at(code_of(file, symbol).begin).at(0);
  }
};

TEST_P(MachOReader, ReadsTheUuidAndWhereTheHeaderIs) {
  for (const char* name : {"by_zig", "by_lld", "libother.dylib"}) {
    const MappedFile bytes = mapped(built(name));
    const MachOFile file(bytes.bytes());
    EXPECT_EQ(file.uuid().size(), 32);
    EXPECT_EQ(file.uuid(), uuid_of(built(name)));
    EXPECT_EQ(file.architecture(), GetParam());
    EXPECT_EQ(open_binary(mapped(built(name)))->address_of_mapping(0, file.text().size()),
              ModuleAddress{std::string_view(name).ends_with(".dylib") ? 0 : 1ULL << 32U});
  }
}

TEST_P(MachOReader, NamesEachFunctionFromItsFirstByteToItsLast) {
  for (const char* name : {"by_zig", "by_lld"}) {
    const auto names = names_of(built(name));
    for (const char* function : {"main", "outer", "twin", "second", "leaf", "frames"}) {
      const CodeRange code = code_of(built(name), fmt::format("_{}", function));
      EXPECT_THAT(chain_at(*names, code.begin), ElementsAre(function)) << name;
      EXPECT_THAT(chain_at(*names, code.end - 1), ElementsAre(function)) << name;
    }
    EXPECT_THAT(names->frames_at({1ULL << 32U}), IsEmpty()) << "the header has a symbol, but is no function";
  }
}

TEST_P(MachOReader, NamesAllFunctionsOfALibraryFromApplesLinker) {
  const std::string library = apple_linked_library(GetParam(), "libzstd.dylib");
  SKIP_UNLESS_BUILT(library);
  const auto code = code_in(mapped(library));
  EXPECT_EQ(code->build_id(), uuid_of(library));
  const auto functions = functions_listed_in(library);
  ASSERT_GT(functions.size(), 100);
  for (const ListedFunction& function : functions) {
    const std::vector<CodePart> parts = code->parts_at(function.code.begin);
    ASSERT_EQ(parts.size(), 1) << function.symbol;
    EXPECT_EQ(parts[0].range.begin, function.code.begin);
    EXPECT_LE(parts[0].range.end, function.code.end);
    EXPECT_THAT(function.symbol,
                testing::StartsWith("_" + code->frames_at(parts[0].range.end - 1).at(0).name));
  }
}

TEST_P(MachOReader, DemanglesEachLanguage) {
  const std::string app = built("by_lld");
  EXPECT_EQ(frame_of(app, "__ZN8geometry4areaIiEET_S1_").name, "geometry::area");
  EXPECT_EQ(frame_of(app, "__ZN8geometry4areaIiEET_S1_").full_name, "int geometry::area<int>(int)");
  EXPECT_EQ(frame_of(app, "__ZN4grid13Cell$LT$T$GT$4step17h0123456789abcdefE").full_name,
            "grid::Cell<T>::step");
  EXPECT_EQ(frame_of(app, "-[View(Extras) draw:]").name, "-[View(Extras) draw:]");
}

TEST_P(MachOReader, JoinsAColdPartButNotNamesakes) {
  const std::string app = built("by_lld");
  EXPECT_EQ(frame_of(app, "_second.cold.1").identity, frame_of(app, "_second").identity);
  std::set<std::string> duplicates;
  for (const ListedFunction& function : functions_listed_in(app)) {
    if (function.symbol == "_twin")
      duplicates.insert(names_of(app)->frames_at(function.code.begin).at(0).identity);
  }
  EXPECT_EQ(duplicates.size(), 2);
}

TEST_P(MachOReader, NamesStrippedCodeByItsOwnStart) {
  const auto names = names_of(built("by_lld.stripped"));
  std::size_t unnamed = 0;
  for (const ListedFunction& function : functions_listed_in(built("by_lld"))) {
    const NamedFrame frame = names->frames_at(function.code.end - 1).at(0);
    if (function.symbol != "_twin" && !frame.unnamed) continue;
    EXPECT_TRUE(frame.unnamed);
    EXPECT_EQ(frame.name, fmt::format("by_lld.stripped+{:#x}", function.code.begin.value));
    ++unnamed;
  }
  EXPECT_GE(unnamed, 2);
}

TEST_P(MachOReader, LendsNoNameWhereNothingListsTheStarts) {
  run(fmt::format("{} -x -o app '{}'", llvm_tool("llvm-strip"), built("by_lld")));
  const ModuleAddress twin = code_of(built("by_lld"), "_twin").begin;
  const std::string bytes = contents_of(path("app"));
  ASSERT_THAT(chain_at(*code_in(mapped_copy(bytes)), code_of(built("by_lld"), "_main").begin),
              ElementsAre("main"));
  ASSERT_TRUE(code_in(mapped_copy(bytes))->frames_at(twin).at(0).unnamed);
  EXPECT_THAT(code_in(mapped_copy(without_function_starts(bytes)))->frames_at(twin), IsEmpty());
}

TEST_P(MachOReader, NamesStubsAndSlotsByWhatTheyReach) {
  for (const char* name : {"by_zig", "by_lld", "by_lld.stripped"}) {
    const std::string rows = output_of(fmt::format("{} --macho --indirect-symbols '{}' | grep ' _puts$'",
                                                   llvm_tool("llvm-objdump"), built(name)));
    const ModuleAddress stub{std::stoull(rows, nullptr, 16)};
    const ModuleAddress slot{std::stoull(rows.substr(rows.find('\n')), nullptr, 16)};
    const auto code = code_in(mapped(built(name)));
    EXPECT_THAT(chain_at(*code, stub + 4), ElementsAre("puts@stub")) << name;
    EXPECT_EQ(code->callee_in_slot(slot), "puts") << name;
  }
}

TEST_P(MachOReader, ChoosesASliceByItsOffsetOrUuid) {
  const std::string both = universal("by_lld");
  const auto file = FileTree().open(both).value();
  const std::string before = contents_of(both);
  const std::size_t offset = before.find(contents_of(built("by_lld")));
  const std::string uuid = uuid_of(built("by_lld"));

  const auto code = code_in(map_build_at(file, offset).value());
  EXPECT_EQ(code->build_id(), uuid);
  EXPECT_THAT(chain_at(*code, code_of(built("by_lld"), "_outer").begin), ElementsAre("outer"));
  EXPECT_EQ(code_in(map_build_with_id(file, uuid).value())->build_id(), uuid);
  EXPECT_FALSE(map_build_at(file, 0));
  EXPECT_FALSE(map_build_with_id(file, uuid_of(built("by_zig"))));
  EXPECT_EQ(contents_of(both), before);
}

TEST_P(MachOReader, ChoosesASliceFromATableOfWideOffsets) {
  run(fmt::format("{} -create -fat64 '{}' '{}' -output wide", llvm_tool("llvm-lipo"), fixture("arm64/by_lld"),
                  fixture("x86_64/by_lld")));
  ASSERT_EQ(contents_of(path("wide"))[3], '\xbf');
  const std::size_t offset = contents_of(path("wide")).find(contents_of(built("by_lld")));
  EXPECT_EQ(code_in(map_build_at(FileTree().open(path("wide")).value(), offset).value())->build_id(),
            uuid_of(built("by_lld")));
}

TEST_P(MachOReader, FindsThePointerToTheOneRingOfMarkersWithoutSymbols) {
  constexpr std::uint32_t kRing = 0x676e6972;
  const std::string rows =
      output_of(fmt::format("{} '{}' | grep ' _rsvp_ring_v1$'", llvm_tool("llvm-nm"), built("marked")));
  ASSERT_EQ(std::ranges::count(rows, '\n'), 1);
  run(fmt::format("{} -o app '{}'", llvm_tool("llvm-strip"), built("marked")));
  const auto pointer = open_binary(mapped(path("app")))->noted_address("rsvp", kRing);
  ASSERT_TRUE(pointer);
  EXPECT_EQ(value_at<std::uint64_t>(code_in(mapped(path("app")))->bytes_at(*pointer), 0),
            std::stoull(rows, nullptr, 16));
  EXPECT_FALSE(open_binary(mapped(built("libother.dylib")))->noted_address("rsvp", kRing));
}

TEST_P(MachOReader, FindsFunctionsByName) {
  const auto binary = open_binary(mapped(built("by_lld")));
  const FunctionSearch search(*binary, built("by_lld"), {});
  EXPECT_THAT(search.named("geometry::area"),
              ElementsAre(code_of(built("by_lld"), "__ZN8geometry4areaIiEET_S1_")));
  EXPECT_EQ(search.named("twin").size(), 2);
  const CodeRange outer = code_of(built("by_lld"), "_outer");
  EXPECT_THAT(search.named(fmt::format("by_lld+{:#x}", outer.begin.value)), ElementsAre(outer));
  EXPECT_THAT(search.named("puts"), IsEmpty());
}

TEST_P(MachOReader, NamesNothingInAFileOfAnotherFormat) {
  const auto code = code_in(mapped("/proc/self/exe"));
  EXPECT_EQ(code->build_id(), "");
  EXPECT_THAT(code->frames_at(code_of(built("by_lld"), "_main").begin), IsEmpty());
  EXPECT_FALSE(open_binary(mapped("/proc/self/exe"))->address_of_mapping(0, 4096));
}

TEST_P(MachOReader, GivesAFileThatIsCutShortNoWrongName) {
  const std::string whole = contents_of(built("by_lld"));
  const auto functions = functions_listed_in(built("by_lld"));
  const auto truth = code_in(mapped_copy(whole));
  for (std::size_t size = 1; size < whole.size();
       size += size < 2048 || whole.size() - size < 6000 ? 7 : 997) {
    const auto code = code_in(mapped_copy(whole.substr(0, size)));
    for (const ListedFunction& function : functions) {
      const auto frames = code->frames_at(function.code.end - 1);
      if (frames.empty() || frames[0].unnamed) continue;
      ASSERT_EQ(frames[0].name, truth->frames_at(function.code.begin).at(0).name) << "cut at " << size;
    }
  }
}

TEST_P(MachOReader, LosesOnlyNamesToCorruption) {
  const auto functions = functions_listed_in(built("by_lld"));
  for (const std::string& original : {built("by_zig"), built("by_lld"), universal("by_lld")}) {
    const std::string bytes = contents_of(original);
    for (unsigned seed = 0; seed < 2 * mutation_rounds(); ++seed) {
      SCOPED_TRACE(fmt::format("{} with seed {}", original, seed));
      const std::string mutant = macho_mutant(bytes, seed);
      write_file(path("mutant"), mutant);
      map_build_with_id(FileTree().open(path("mutant")).value(), "");
      const auto binary = open_binary(mapped_copy(mutant));
      FunctionSearch(*binary, "mutant", {}).named("outer");
      const auto code = code_in(mapped_copy(mutant));
      code->learn_more();
      for (const ListedFunction& function : functions) {
        code->callee_in_slot(function.code.end);
        for (const CodePart& part : code->parts_at(function.code.end))
          ASSERT_TRUE(part.range.contains(function.code.end));
        for (const NamedFrame& frame : code->frames_at(function.code.end)) {
          ASSERT_NE(frame.name, "");
          ASSERT_EQ(printable(frame.name), frame.name);
        }
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(For, MachOReader, testing::Values("arm64", "x86_64"), cpu_of_test);

}  // namespace
}  // namespace rsvp
