#include <filesystem>

#include "system/support/profiling.h"

namespace rsvp::test {
namespace {

FOR_EACH_SAMPLER(WithoutUnwindData);

TEST_P(WithoutUnwindData, AssemblyKeepsItsCaller) {
  const Results results = profile_launch(GetParam(), {target("calls_assembly")});
  for (const std::string calls :
       {"pushes", "uses_rbp_for_data", "realigns", "half_described", "jumps_through_a_register",
        "calls_a_subroutine;subroutine", "frame_in_scratch_register;described_subroutine"}) {
    const std::string innermost = calls.substr(calls.find(';') + 1);
    EXPECT_GT(results.own(innermost), 20) << results;
    EXPECT_EQ(results.count(";_start;*;main;outer_caller;direct_caller;" + calls + ";"),
              results.own(innermost))
        << calls << results;
  }
  EXPECT_GT(results.count(";main;outer_caller;direct_caller;[jit];"), 20) << results;
  EXPECT_EQ(results.count(";outer_caller;[jit];"), 0) << results;
  EXPECT_GT(results.count(";[incomplete];hides_its_frame;"), 20) << results;
  EXPECT_EQ(results.count(";outer_caller;hides_its_frame;"), 0) << results;
}

TEST_P(WithoutUnwindData, CompiledCodeIsWholeAtEveryInstruction) {
  const Results results = profile_launch(GetParam(), {target("tiny_calls_without_unwind_data")});
  EXPECT_GT(results.count(";inner;"), 200) << results;
  EXPECT_EQ(results.count(";_start;*;main;outer;inner;"), results.count(";inner;")) << results;
  EXPECT_EQ(results.count(";main;outer;inner;leaf;"), results.count(";leaf;")) << results;
}

TEST_P(WithoutUnwindData, MuslsStacksAreWhole) {
  if (!std::filesystem::exists(target("musl_static"))) GTEST_SKIP() << "musl-gcc is not installed";
  for (const char* program : {"musl_static", "musl_dynamic"}) {
    const Results results = profile_launch(GetParam(), {target(program)});
    for (const char* stack : {";_start;*;main;*;compare;leaf;", ";_start;*;main;raise;*;handler;leaf;",
                              ";in_thread;leaf;", ";_start;*;main;formats;"})
      EXPECT_GT(results.share(stack), 0.15) << stack << results;
    EXPECT_LT(results.share(";[incomplete];"), 0.02) << results;
  }
}

TEST(FramePointerChain, GivesCallersBeyondTheCopyHoweverFastTheyChange) {
  SKIP_UNLESS_PERF();
  const Results results =
      profile_launch("perf", {target("alternating_callers_with_frame_pointers"), "300", "300"});
  EXPECT_GT(results.share(";main;first_caller;huge_frame;first_leaf;"), 0.3) << results;
  EXPECT_GT(results.share(";main;second_caller;huge_frame;second_leaf;"), 0.3) << results;
  EXPECT_EQ(results.count(";first_caller;huge_frame;second_leaf;"), 0) << results;
  EXPECT_EQ(results.count(";second_caller;huge_frame;first_leaf;"), 0) << results;
}

TEST(FramePointerChain, LeadsFromTheSystemsStackToTheGoroutine) {
  SKIP_UNLESS_PERF();
  if (!std::filesystem::exists(target("stack_switches"))) GTEST_SKIP() << "go is not installed";
  const Results results = profile_launch("perf", {target("stack_switches")});
  for (const char* stack :
       {";runtime.goexit;*;main.printsItsStack;runtime.Stack;runtime.systemstack;runtime.Stack.func1;",
        ";runtime.goexit;*;main.readsTheClock;time.Now*;time.now;",
        ";runtime.goexit;*;main.callsC;*;runtime.cgocall;runtime.asmcgocall;*in_c",
        ";runtime.goexit*;runtime.gcBgMarkWorker;runtime.systemstack;runtime.gcBgMarkWorker.func2;",
        ";runtime.mcall;runtime.gosched_m;"})
    EXPECT_GT(results.share(stack), 0.05) << stack << results;
  EXPECT_EQ(results.count(";main.printsItsStack;runtime.systemstack;"), 0) << results;
  EXPECT_EQ(results.count(";main.yields;*;runtime.gosched_m;"), 0) << results;
  EXPECT_LT(results.share(";[incomplete];"), 0.05) << results;
}

TEST(UntouchedStackPages, EndOnlyTheFirstCopies) {
  SKIP_UNLESS_PERF();
  const Results results = profile_launch("perf", {target("untouched_buffer")});
  EXPECT_GT(results.share(";takes_turns;first_caller;has_buffer;leaf;"), 0.3) << results;
  EXPECT_GT(results.share(";takes_turns;second_caller;has_buffer;leaf;"), 0.3) << results;
}

TEST(UntouchedStackPages, LeavesTheUntouchedPagesOfASharedStackUnallocated) {
  SKIP_UNLESS_PERF();
  const Results results = profile_launch("perf", {target("shared_stack")});
  EXPECT_GT(results.share(";with_buffer;leaf;"), 0.8) << results;
  EXPECT_EQ(results.json["exit"]["code"], 0) << results;
}

TEST(KernelWork, OfIoUringCountsForItsWorkerThread) {
  SKIP_UNLESS_ROOT("to sample time in the kernel");
  SKIP_UNLESS_PERF();
  const Results results = profile_launch("perf", {target("ring_worker")});
  if (results.json["exit"]["code"] == 77) GTEST_SKIP() << "io_uring is refused here";
  long in_workers = 0;
  for (const auto& thread : results.json["threads"]) {
    if (thread["name"].get<std::string>().starts_with("iou-")) in_workers += thread["samples"].get<long>();
  }
  EXPECT_GT(in_workers, 400) << results;
  EXPECT_GE(results.own("[kernel work]"), in_workers) << results;
  EXPECT_LT(results.sampling("unresolved") + results.sampling("incomplete"), 20) << results;
}

}  // namespace
}  // namespace rsvp::test
