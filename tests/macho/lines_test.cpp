#include <fmt/core.h>

#include "macho/support/macho_fixture.h"
#include "symbols/macho/atos.h"
#include "symbols/macho/macho_names.h"
#include "symbols/mutation.h"

namespace rsvp {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(AtosOutput, HasAChainForEachAddress) {
  EXPECT_THAT(parse_atos_output("f(void (*)(int)) (in App Helper (GPU)) (/my (old) code/a:b.h:5)\n"
                                "main (in App Helper (GPU)) (main.c:15)\n\n"
                                "puts (in app) + 16\n\n"
                                "0x0000000100003f40 (in app) + 4\n\n"
                                "\n\n"
                                "0x1\n\n"
                                "closure #1 in run() (in app) (<compiler-generated>:0)\n"
                                "run() (in app) (/run.swift:3)\n"),
              ElementsAre(AtosChain{{"main", "main.c", 15}, {"f(void (*)(int))", "/my (old) code/a:b.h", 5}},
                          IsEmpty(), IsEmpty(), IsEmpty(), IsEmpty(),
                          AtosChain{{"run()", "/run.swift", 3}, {"closure #1 in run()"}}));
}

TEST(AtosOutput, MayBeDamagedAnywhere) {
  const std::string output = "f(int) (in app) (/a.h:5)\nmain (in app) (/main.c:15)\n\nputs (in app) + 16\n\n";
  std::mt19937_64 random(1);
  for (unsigned round = 0; round < 20 * mutation_rounds(); ++round) {
    std::string damaged = output.substr(0, 1 + (random() % output.size()));
    for (int count = 0; count < 4; ++count)
      damaged[random() % damaged.size()] = output[random() % output.size()];
    for (const AtosChain& chain : parse_atos_output(damaged)) {
      for (const AtosFrame& frame : chain) ASSERT_TRUE(frame.line > 0 || frame.file.empty()) << damaged;
    }
  }
}

// The test's folder has a stripped program, and an atos that logs how it is run.
class MachOLinesFromAtos : public OnMachOFiles {
 protected:
  void SetUp() override {
    OnMachOFiles::SetUp();
    if (IsSkipped()) return;
    write_file(path("app"), contents_of(built("by_lld.stripped")));
    write_file(path("log"), "");
    write_atos(fmt::format("exec {} \"$@\"", mock_atos_command()));
  }

  void write_atos(const std::string& body) const {
    write_file(path("atos"), fmt::format("#!/bin/sh\necho \"$*\" >>'{}'\n{}\n", path("log"), body));
    run("chmod +x atos");
  }
  std::string add_dsym(const std::string& owner, const std::string& from,
                       const std::string& name = "app") const {
    std::string file = path(owner + ".dSYM/Contents/Resources/DWARF/" + name);
    write_file(file, contents_of(from));
    return file;
  }
  std::ptrdiff_t runs() const { return std::ranges::count(contents_of(path("log")), '\n'); }

  std::unique_ptr<BinaryCode> open(const std::string& name = "app", int back_off_factor = 0) const {
    return code_of_macho({mapped(path(name)), path(name), "app"}, {path("atos"), back_off_factor});
  }

  static CodeRange function(const std::string& symbol) { return code_of(built("by_lld"), symbol); }

  // The longest chain in the function, as a run learns it.
  static std::vector<NamedFrame> deepest_in(CodeNames& names, const std::string& symbol) {
    const CodeRange code = function(symbol);
    names.learn_more();
    for (ModuleAddress at = code.begin; at < code.end; at = at + 1) names.frames_at(at);
    names.learn_more();
    std::vector<NamedFrame> deepest;
    for (ModuleAddress at = code.begin; at < code.end; at = at + 1) {
      if (auto frames = names.frames_at(at); frames.size() > deepest.size()) deepest = std::move(frames);
    }
    return deepest;
  }

  static void expect_lines(CodeNames& names) {
    std::vector<std::string> chain;
    for (const NamedFrame& frame : deepest_in(names, "_outer"))
      chain.push_back(fmt::format("{} {}:{}", frame.name, frame.file, frame.line));
    EXPECT_THAT(chain, ElementsAre("outer " + fixture_source(place_of("first.c", "calls middle")),
                                   "middle " + fixture_source(place_of("first.c", "calls innermost")),
                                   "innermost " + fixture_source(place_of("shared.h", "in innermost"))));
    EXPECT_THAT(names.take_warnings(), IsEmpty());
  }

  static void expect_only_a_warning(CodeNames& names, const testing::Matcher<std::string>& warning) {
    const std::vector<NamedFrame> frames = deepest_in(names, "_outer");
    ASSERT_EQ(frames.size(), 1);
    EXPECT_EQ(frames[0].line, 0);
    EXPECT_THAT(texts_of(names.take_warnings()), ElementsAre(warning));
  }
};

TEST_P(MachOLinesFromAtos, ComeFromADsymInOneRun) {
  const std::string dsym = add_dsym("app", built("by_lld.debug"));
  const auto names = open();
  expect_lines(*names);
  EXPECT_FALSE(names->learn_more());
  EXPECT_EQ(runs(), 1);
  EXPECT_THAT(contents_of(path("log")),
              testing::StartsWith(fmt::format("-o {} -arch {} ", dsym, GetParam())));
}

TEST_P(MachOLinesFromAtos, ComeFromAUniversalDsymBesideABundleUnderAnyName) {
  write_file(path("My Game.app/Contents/MacOS/app"), contents_of(path("app")));
  add_dsym("My Game.app", universal("by_lld.debug"), "app-1f2e");
  expect_lines(*open("My Game.app/Contents/MacOS/app"));
}

TEST_P(MachOLinesFromAtos, ComeFromTheObjectFilesThatABinaryLists) {
  write_file(path("app"), contents_of(built("by_lld")));
  add_dsym("app", built("by_zig.debug"));
  // LLVM cannot follow the list, so this atos is told where the same data is.
  write_atos(fmt::format("shift 2; exec {} -o '{}' \"$@\"", mock_atos_command(), built("by_lld.debug")));
  expect_lines(*open());
  EXPECT_THAT(contents_of(path("log")), testing::StartsWith(fmt::format("-o {} ", path("app"))));
}

TEST_P(MachOLinesFromAtos, JoinInlinedCopiesWithTheirOwnFunctionOnly) {
  add_dsym("app", built("by_lld.debug"));
  const auto names = open();
  const std::string own = deepest_in(*names, "_inlines_own").at(1).identity;
  const NamedFrame namesake = deepest_in(*names, "_second").at(1);
  EXPECT_EQ(own, names->frames_at(function("_both_ways").begin).at(0).identity);
  EXPECT_EQ(namesake.name, "both_ways");
  EXPECT_NE(namesake.identity, own);

  const NamedFrame area = deepest_in(*names, "_area_of_square").at(1);
  EXPECT_EQ(area.name, "geometry::area");
  EXPECT_EQ(area.identity, names->frames_at(function("__ZN8geometry4areaIiEET_S1_").begin).at(0).identity);
}

TEST_P(MachOLinesFromAtos, JoinAnInlinedRustFunction) {
  add_dsym("app", built("by_lld.debug"));
  write_atos(
      "echo 'grid::Cell$LT$T$GT$::step::h0123456789abcdef (in app) (/a.rs:1)'; echo 'f (in app) (/b.rs:2)'");
  const auto names = open();
  const ModuleAddress outer = function("_outer").begin;
  names->frames_at(outer);
  names->learn_more();
  const NamedFrame step = names->frames_at(outer).at(1);
  EXPECT_EQ(step.name, "grid::Cell::step");
  EXPECT_EQ(
      step.identity,
      names->frames_at(function("__ZN4grid13Cell$LT$T$GT$4step17h0123456789abcdefE").begin).at(0).identity);
}

TEST_P(MachOLinesFromAtos, LeaveEachFunctionItsIdentity) {
  add_dsym("app", built("by_lld.debug"));
  const auto names = open();
  const auto functions = functions_listed_in(built("by_lld"));
  std::vector<std::string> before;
  before.reserve(functions.size());
  for (const ListedFunction& listed : functions)
    before.push_back(names->frames_at(listed.code.begin).at(0).identity);
  ASSERT_TRUE(names->learn_more());
  for (std::size_t index = 0; index < functions.size(); ++index) {
    if (functions[index].symbol == "_second.cold.1") continue;
    EXPECT_EQ(names->frames_at(functions[index].code.begin).at(0).identity, before[index]);
  }
  EXPECT_THAT(before, testing::Contains(deepest_in(*names, "_area_of_square").at(1).identity));
}

TEST_P(MachOLinesFromAtos, AreFetchedAtOnceForAListing) {
  add_dsym("app", built("by_lld.debug"));
  const auto code = open();
  code->learn_more();
  const CodeRange second = function("_second");
  code->prepare(std::array{second});
  EXPECT_EQ(code->frames_at(second.begin).at(0).file, fixture_source("second.c"));
  const Declaration outer = code->declaration_at(function("_outer").end - 1, 0);
  EXPECT_EQ(fmt::format("{}:{}", outer.file, outer.line),
            fixture_source(place_of("first.c", "begins outer")));
}

TEST_P(MachOLinesFromAtos, WaitWhileItRestsUnlessTheRunEnds) {
  add_dsym("app", built("by_lld.debug"));
  const auto names = open("app", 1'000'000);
  names->frames_at(function("_leaf").begin);
  EXPECT_TRUE(names->learn_more());
  const ModuleAddress later = function("_loops").begin;
  names->frames_at(later);
  EXPECT_FALSE(names->learn_more());
  EXPECT_EQ(runs(), 1);
  names->stop_deferring();
  EXPECT_TRUE(names->learn_more());
  EXPECT_GT(names->frames_at(later).at(0).line, 0);
}

TEST_P(MachOLinesFromAtos, AreAskedForInBatchesThatFitACommandLine) {
  const std::string library = apple_linked_library(GetParam(), "libzstd.dylib");
  SKIP_UNLESS_BUILT(library);
  write_file(path("app"), contents_of(library));
  add_dsym("app", library);
  write_atos(R"(shift 8; printf 'f (in app) (/%s.c:1)\n\n' "$@")");
  const auto names = open();
  const ModuleAddress start = functions_listed_in(library).front().code.begin;
  for (std::size_t count = 0; count <= kMaxAtosAddresses; ++count) names->frames_at(start + count);
  names->learn_more();
  EXPECT_EQ(runs(), 2);
  for (const ModuleAddress address : {start, start + kMaxAtosAddresses - 1, start + kMaxAtosAddresses})
    EXPECT_EQ(names->frames_at(address).at(0).file, fmt::format("/{:#x}.c", address.value));
}

TEST_P(MachOLinesFromAtos, AreNotAskedForWithoutDebugData) {
  const auto names = open();
  EXPECT_EQ(deepest_in(*names, "_outer").size(), 1);
  EXPECT_THAT(names->take_warnings(), IsEmpty());
  EXPECT_EQ(runs(), 0);
}

TEST_P(MachOLinesFromAtos, AreRefusedFromAnotherBuildsDsym) {
  const std::string dsym = add_dsym("app", built("by_zig.debug"));
  expect_only_a_warning(*open(), HasSubstr(dsym + " is from another build than app"));
  EXPECT_EQ(runs(), 0);
}

TEST_P(MachOLinesFromAtos, AreRefusedIfTheDsymIsReplacedMeanwhile) {
  const std::string dsym = add_dsym("app", built("by_lld.debug"));
  write_atos(fmt::format("rm '{0}'; cp '{1}' '{0}'; exec {2} \"$@\"", dsym, built("by_zig.debug"),
                         mock_atos_command()));
  expect_only_a_warning(*open(), HasSubstr("now from another build"));
}

TEST_P(MachOLinesFromAtos, AreMissedWithAWarningIfItIsMissingButNamesStillComeFromTheDsym) {
  add_dsym("app", built("by_lld.debug"));
  run("rm atos");
  const auto names = open();
  expect_only_a_warning(*names, AllOf(HasSubstr("atos is missing"), HasSubstr("xcode-select --install")));
  EXPECT_THAT(chain_at(*names, function("_twin").begin), ElementsAre("twin"));
}

TEST_P(MachOLinesFromAtos, AreGivenUpIfItFailsOrAnswersOutOfStep) {
  add_dsym("app", built("by_lld.debug"));
  for (const char* body : {"exit 1", "kill -9 $$", "echo 'f (in app) (/a.c:1)'"}) {
    write_file(path("log"), "");
    write_atos(body);
    const auto names = open();
    expect_only_a_warning(*names, HasSubstr("atos failed"));
    deepest_in(*names, "_main");
    EXPECT_EQ(runs(), 1) << body;
  }
}

TEST_P(MachOLinesFromAtos, NeedNotExistForADsymToBoundStrippedFunctions) {
  write_file(path("app"), contents_of(built("by_zig.stripped")));
  add_dsym("app", built("by_zig.debug"));
  const auto names = open();
  EXPECT_TRUE(names->learn_more());
  EXPECT_THAT(chain_at(*names, code_of(built("by_zig"), "_twin").begin + 1), ElementsAre("twin"));
}

INSTANTIATE_TEST_SUITE_P(For, MachOLinesFromAtos, testing::Values("arm64", "x86_64"), cpu_of_test);

}  // namespace
}  // namespace rsvp
