#include <fmt/core.h>

#include "fixture.h"

namespace rsvp {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

TEST(FoldedFunctions, AreAllNamed) {
  for (const char* build : {"folded_lld", "folded_gold"}) {
    const std::string binary = fixture(build);
    CONTINUE_UNLESS_BUILT(binary);
    SCOPED_TRACE(build);
    const auto names = full_names_of(binary);
    const auto chain_of = [&](const char* symbol) {
      return chain_at(*names, symbol_address(binary, symbol));
    };
    EXPECT_THAT(chain_of("load_all"), ElementsAre(StartsWith("load or load_all folded.cpp:")));
    EXPECT_THAT(chain_of("_ZN4game5rightEv"), ElementsAre(StartsWith("game::left or game::right ")));
    EXPECT_THAT(chain_of("only"), ElementsAre(StartsWith("only folded.cpp:")));
    EXPECT_THAT(chain_of("_ZN4game4turnEv"),
                ElementsAre(StartsWith("game::turn "), StartsWith("game::right folded.cpp:")));

    const NamedFrame instances = names->frames_at(symbol_address(binary, "_ZN4game5clearIiE.*")).at(0);
    EXPECT_EQ(instances.name, "game::clear");
    EXPECT_THAT(instances.full_name, AllOf(HasSubstr("clear<int>"), HasSubstr("clear<unsigned int>")));
  }
}

using AssemblyLabels = InFolder;

TEST_F(AssemblyLabels, BelongToTheirFunction) {
  const std::string binary = fixture("labels");
  run(fmt::format("objcopy --wildcard --strip-symbol='mark_*' '{}' copy", binary));
  const auto code = code_of_binary({.bytes = mapped(path("copy")), .name = "copy"});
  for (const auto& [mark, function] : {std::pair("fallen_into", "blend"),
                                       {"jumped_to", "blend"},
                                       {"dotted", "blend"},
                                       {"in_helper", "helper"},
                                       {"second_entry", "second_entry"}}) {
    EXPECT_THAT(chain_at(*code, marks(binary, mark)[0]), ElementsAre(function)) << mark;
  }
  const auto parts = code->parts_at(marks(binary, "dotted")[0]);
  ASSERT_EQ(parts.size(), 1U);
  EXPECT_EQ(parts[0].range, (CodeRange{symbol_address(binary, "blend"), symbol_address(binary, "helper")}));
}

TEST_F(AssemblyLabels, BelongToTheirFunctionHoweverManyTheyAre) {
  std::string source = ".globl unrolled\nunrolled:\n";
  for (int label = 0; label < 5000; ++label) source += fmt::format("step{}: nop\n", label);
  write_file(path("long.s"), source + "ret\n");
  run("cc -shared -nostdlib long.s -o long.so");
  const auto code = code_of_binary({.bytes = mapped(path("long.so")), .name = "long.so"});
  for (const char* label : {"step4999", "step2500"})
    EXPECT_THAT(chain_at(*code, symbol_address(path("long.so"), label)), ElementsAre("unrolled")) << label;
}

}  // namespace
}  // namespace rsvp
