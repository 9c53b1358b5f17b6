#include <sys/syscall.h>

#include <filesystem>

#include "system/support/profiling.h"

namespace rsvp::test {
namespace {

struct StackCase {
  std::string name;
  Command program;
  std::string right_stack;
};

void PrintTo(const StackCase& which, std::ostream* stream) {
  *stream << which.name;
}

std::string two_thousand_deep() {
  std::string stack = ";_start;*;main;";
  for (int depth = 0; depth < 2000; ++depth) stack += "descend;";
  return stack + "leaf;";
}

class WholeStacks : public testing::TestWithParam<std::tuple<StackCase, std::string>> {};

TEST_P(WholeStacks, ReachTheEntry) {
  const auto& [which, sampler] = GetParam();
  if (sampler == "perf") SKIP_UNLESS_PERF();
  const Results results = profile_launch(sampler, which.program);
  remove_perf_map(results.json["target"]["pid"]);
  EXPECT_GT(results.samples(), 400) << results;
  EXPECT_GT(results.share(which.right_stack), 0.98) << results;
  // A program that has just been exec'd may be caught before its first mappings are known.
  EXPECT_LE(results.sampling("incomplete"), 2) << results;
}

INSTANTIATE_TEST_SUITE_P(
    , WholeStacks,
    testing::Combine(
        testing::Values(
            StackCase{
                "SignalHandler", {target("signal_handler")}, ";_start;*;main;interrupted;*;handler;leaf;"},
            StackCase{"StaticBinary",
                      {target("signal_handler_static")},
                      ";_start;*;main;interrupted;*;handler;leaf;"},
            StackCase{"AllocaAndRealignment", {target("realigned")}, ";_start;*;main;with_alloca;"},
            StackCase{"CallAsLastInstruction", {target("last_call")}, ";main;ends_in_call;leaf;"},
            StackCase{"CallbackThroughLibc", {target("libc_callback")}, ";_start;*;main;sort_through_libc;"},
            StackCase{"VdsoAndPlt", {target("vdso_and_plt")}, ";_start;*;main;calls_out;"},
            StackCase{"Fibers", {target("fibers")}, ";fiber_body;leaf;"},
            StackCase{"JitCode", {target("jit")}, ";_start;*;main;enters_jit;generated;leaf;"}),
        testing::Values("perf", "ptrace")),
    [](const auto& run) { return std::get<0>(run.param).name + "_" + std::get<1>(run.param); });

FOR_EACH_SAMPLER(Frames);

TEST_P(Frames, AreNeverSkippedInProloguesAndLeaves) {
  for (const char* program :
       {"tiny_calls", "tiny_calls_with_frame_pointers", "tiny_calls_with_debug_frame"}) {
    const Results results = profile_launch(GetParam(), {target(program)});
    EXPECT_GT(results.count(";inner;"), 200) << results;
    EXPECT_EQ(results.count(";main;outer;inner;"), results.count(";inner;")) << results;
    EXPECT_EQ(results.count(";main;outer;inner;leaf;"), results.count(";leaf;")) << results;
  }
}

TEST_P(Frames, InTheVdsoAndThePltAreSeen) {
  const Results results = profile_launch(GetParam(), {target("vdso_and_plt")});
  EXPECT_GT(results.count(";calls_out;isalpha@plt;"), 0) << results;
  EXPECT_THAT(results.text, testing::HasSubstr("[vdso]"));
}

TEST_P(Frames, OfStrippedCodeAreSplitByUnwindRanges) {
  const Results results = profile_launch(GetParam(), {target("tiny_calls_stripped")});
  EXPECT_GT(results.count(";tiny_calls_stripped+0x*;tiny_calls_stripped+0x*;tiny_calls_stripped+0x"), 400)
      << results;
  EXPECT_GT(results.sampling("unresolved"), 400);
  EXPECT_THAT(results.errors,
              testing::ContainsRegex("unnamed code, .* of it in tiny_calls_stripped: install"));
}

class BeyondPerfsCopy : public testing::TestWithParam<StackCase> {};

// At about 1,000 samples a second, 100 samples are 100 ms.
TEST_P(BeyondPerfsCopy, AutoAndPtraceGetThemWholeWithin100Ms) {
  for (const std::string sampler : {"auto", "ptrace"}) {
    const Results results = profile_launch(sampler, GetParam().program);
    EXPECT_LE(results.sampling("incomplete"), 100) << results;
    EXPECT_GT(results.count(GetParam().right_stack) + results.sampling("incomplete"),
              0.98 * results.samples())
        << results;
    EXPECT_NEAR(results.samples(), 600, 60) << results;
  }
}

INSTANTIATE_TEST_SUITE_P(
    , BeyondPerfsCopy,
    testing::Values(StackCase{"DeepRecursion", {target("deep_recursion")}, two_thousand_deep()},
                    StackCase{"HugeFrame", {target("huge_frame")}, ";_start;*;main;huge_frame;leaf;"},
                    StackCase{"AlternateSignalStack",
                              {target("signal_handler"), "alternate"},
                              ";_start;*;main;interrupted;*;handler;leaf;"}),
    [](const auto& run) { return run.param.name; });

Results profile_without_bpf(const Command& program) {
  return profile_launch("auto", program, {.refused_system_calls = {SYS_bpf}});
}

TEST(DeepStacks, AreExactWithBpf) {
  SKIP_UNLESS_BPF();
  const Results results = profile_launch("auto", {target("alternating_callers"), "300", "300"});
  EXPECT_GT(results.share(";main;first_caller;huge_frame;first_leaf;") +
                results.share(";main;second_caller;huge_frame;second_leaf;"),
            0.98)
      << results;
}

TEST(DeepStacks, OfASteadyRecursionStayWhole) {
  SKIP_UNLESS_PERF();
  const Results results = profile_without_bpf({target("deep_recursion"), "4000"});
  EXPECT_GT(results.share(two_thousand_deep()), 0.95) << results.errors;
}

TEST(DeepStacks, GetALongerCopyThatHoldsCallersHoweverFastTheyChange) {
  SKIP_UNLESS_PERF();
  SKIP_UNLESS_ROOT("to be sure of buffers that are large enough");
  const Results results = profile_without_bpf({target("large_frame")});
  EXPECT_GT(results.share(";_start;*;main;first_caller;large_frame;leaf;"), 0.3) << results;
  EXPECT_GT(results.share(";_start;*;main;second_caller;large_frame;leaf;"), 0.3) << results;
  EXPECT_NEAR(results.samples(), 600, 60) << results;
}

TEST(DeepStacks, GetAFalseCallerInUnderOnePercentOfTheSamples) {
  SKIP_UNLESS_PERF();
  // Even turns; a rare caller, seldom caught by a read; and turns so long that they are joined.
  for (const Command& turns : {Command{"300", "300"}, Command{"20000", "100"}, Command{"500000", "500000"}}) {
    const Results results = profile_without_bpf(Command{target("alternating_callers")} + turns);
    const double false_share = results.share(";first_caller;huge_frame;second_leaf;") +
                               results.share(";second_caller;huge_frame;first_leaf;");
    EXPECT_LT(false_share, 0.01) << results;
    EXPECT_GT(results.share(";huge_frame;*_leaf;"), 0.98) << results;
    if (turns[0] == "300") {
      EXPECT_GT(results.share(";[incomplete];huge_frame;"), 0.98) << results;
      EXPECT_THAT(results.errors, testing::HasSubstr("they outgrow perf's copy"));
    } else if (turns[0] == "500000") {
      EXPECT_GT(results.share(";main;first_caller;huge_frame;first_leaf;"), 0.1) << results;
      EXPECT_GT(results.share(";main;second_caller;huge_frame;second_leaf;"), 0.1) << results;
    }
  }
}

FOR_EACH_SAMPLER(Languages);

TEST_P(Languages, Go) {
  if (!std::filesystem::exists(target("hot_go"))) GTEST_SKIP() << "go is not installed";
  for (const char* program : {"hot_go", "hot_go_stripped"}) {
    const Results results = profile_launch(GetParam(), {target(program)});
    EXPECT_GT(results.share(";runtime.goexit;runtime.main;main.main;main.work;main.(*shape).spin;"), 0.9)
        << results;
  }
}

TEST_P(Languages, Rust) {
  if (!std::filesystem::exists(target("hot_rust"))) GTEST_SKIP() << "rustc is not installed";
  const Results results = profile_launch(GetParam(), {target("hot_rust")});
  EXPECT_GT(results.share(";_start;*;hot::main;hot::Shape::spin;"), 0.9) << results;
}

TEST_P(Languages, JavaScriptThroughAPerfMap) {
  if (Child({"node", "--version"}).wait() != 0) GTEST_SKIP() << "node is not installed";
  const Scratch scratch;
  const Results results =
      profile_launch(GetParam(), {"node", "--perf-basic-prof", RSVP_TARGET_SOURCES "/languages/hot.js"},
                     {.directory = scratch.path()});
  remove_perf_map(results.json["target"]["pid"]);
  EXPECT_GT(results.share(";_start;*hotLoop"), 0.5) << results;
}

FOR_EACH_SAMPLER(HostileTarget);

TEST_P(HostileTarget, GarbageAndCyclicStacksCostOnlyFrames) {
  const Results results = profile_launch(GetParam(), {target("garbage_stack")});
  EXPECT_EQ(results.json["exit"]["code"], 0);
  EXPECT_GT(results.own("spin_on"), 400) << results;
  EXPECT_GT(results.share(";[incomplete];"), 0.9) << results;
}

TEST_P(HostileTarget, NamesStayTextInEveryOutput) {
  const Results results = profile_launch(GetParam(), {target("hostile_names")});
  remove_perf_map(results.json["target"]["pid"]);
  EXPECT_EQ(results.json["threads"][0]["name"], R"(a) R \x1b[2J\x0aö"\xff)");
  EXPECT_EQ(results.json["functions"][0]["full_name"], R"(evil;\x1b]0;title\x07 %s%n {} "\ ##id \xfe 7)");
  EXPECT_GT(results.share(R"(;main;evil,\x1b]0,title)"), 0.9) << results;
  EXPECT_EQ((results.text + results.errors).find_first_of("\x1b\a\xfe\xff"), std::string::npos);
}

}  // namespace
}  // namespace rsvp::test
