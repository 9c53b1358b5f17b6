#include <csignal>
#include <fstream>
#include <regex>

#include "system/support/profiling.h"

namespace rsvp::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr long kMegabyte = 1 << 20;
const Command kHeapMode{"--mode", "heap"};

class LaunchedHeap : public testing::Test {
 protected:
  void SetUp() override { SKIP_UNLESS_PERF(); }
  // rsvp leaves its libraries for the user's next run, and these users have none.
  void TearDown() override {
    if (user.user) std::filesystem::remove_all("/tmp/rsvp-heap-" + std::to_string(*user.user));
  }

  Results launch(const Command& program, const Command& options = kHeapMode) const {
    return Profiler(options + Command{"--"} + program, user).finish();
  }

  ChildSetup user = ordinary_user();
};

// The file of an allocator's library, "" for glibc's, or nothing if it is not installed.
std::optional<std::string> library_of(const std::string& allocator) {
  if (allocator == "glibc") return "";
  Child known({"/sbin/ldconfig", "-p"});
  known.wait();
  const std::string list = known.output();
  std::smatch found;
  if (!std::regex_search(list, found, std::regex("=> (/\\S*/lib" + allocator + "(_minimal)?\\.so\\.\\d+)\n")))
    return std::nullopt;
  return found[1];
}

void expect_what_all_calls_keeps(const Results& results) {
  ASSERT_EQ(results.status, 0) << results;
  const std::string source = read_file(std::string(RSVP_TARGET_SOURCES) + "/heap/all_calls.cpp");
  const std::regex definition(R"(FRAME void ((keeps_(\d)_|frees_|only_)\w+))");
  int functions = 0;
  for (std::sregex_iterator each(source.begin(), source.end(), definition); each != std::sregex_iterator();
       ++each, ++functions) {
    const long megabytes = (*each)[3].matched ? std::stol((*each)[3]) : 0;
    // A thread leaves a few small blocks in the C library.
    EXPECT_NEAR(results.count(";main;" + (*each)[1].str() + ";"), megabytes * kMegabyte,
                megabytes > 0 ? 0 : 100'000)
        << (*each)[1];
  }
  EXPECT_EQ(functions, 24);
  EXPECT_NEAR(results.json.at("heap").at("live_bytes"), 25 * kMegabyte, 200'000) << results;
  EXPECT_THAT(results.json.at("warning_codes"), Not(Contains("heap_calls_missed")));
}

void expect_the_leak(const Results& results, long requests) {
  ASSERT_EQ(results.status, 0) << results;
  EXPECT_GT(results.share(";main;handle_request;remember_session;"), 0.9) << results;
  const nlohmann::json& heap = results.json.at("heap");
  // Twice the margin is four standard deviations.
  EXPECT_NEAR(results.own("remember_session"), 200 * requests,
              2 * heap.at("live_bytes_margin").get<double>());
  EXPECT_NEAR(heap.at("allocated_bytes"), 10'500 * requests,
              2 * heap.at("allocated_bytes_margin").get<double>() + 8192);
  ASSERT_EQ(heap.at("growth").size(), 1U) << results;
  EXPECT_THAT(heap.at("growth").at(0).at("sentence").get<std::string>(), HasSubstr("remember_session holds"));
  EXPECT_EQ(heap.at("growth").at(0).at("freed_share"), 0);
}

class EachAllocator : public LaunchedHeap, public testing::WithParamInterface<std::string> {};
INSTANTIATE_TEST_SUITE_P(, EachAllocator, testing::Values("glibc", "jemalloc", "tcmalloc", "mimalloc"),
                         [](const auto& run) { return run.param; });

TEST_P(EachAllocator, HasEveryCallSeenByTheSampler) {
  const auto library = library_of(GetParam());
  if (!library) GTEST_SKIP() << "it is not installed";
  const Results results = launch({"env", "LD_PRELOAD=" + *library, target("all_calls")});
  expect_what_all_calls_keeps(results);
  EXPECT_EQ(results.json.at("heap").at("complete"), true) << results;
}

TEST_P(EachAllocator, HasEveryCallSeenByProbes) {
  SKIP_UNLESS_BPF();
  const auto library = library_of(GetParam());
  if (!library) GTEST_SKIP() << "it is not installed";
  Child program({target("all_calls")}, {.environment = {{"LD_PRELOAD", *library}}});
  ASSERT_EQ(program.read_line(), "ready");
  const Results results = profile_attached("perf", program, {}, kHeapMode);
  expect_what_all_calls_keeps(results);
  EXPECT_EQ(results.json.at("heap").at("complete"), false);
  EXPECT_THAT(results.errors, HasSubstr("blocks from before the probes began are unknown"));
}

TEST_P(EachAllocator, LeavesTheProgramAsItIsAlone) {
  const auto library = library_of(GetParam());
  if (!library) GTEST_SKIP() << "it is not installed";
  const Command program{"env", "LD_PRELOAD=" + *library, target("heap_hazards")};
  Child alone(program, user);
  alone.close_input();
  ASSERT_EQ(alone.wait(), 3);
  Profiler profiler(kHeapMode + Command{"--"} + program, user);
  const Results results = profiler.finish();
  EXPECT_EQ(results.json.at("exit").at("code"), 3) << results;
  EXPECT_EQ(profiler.process().output(), alone.output());
  EXPECT_THAT(results.errors, Not(HasSubstr("ld.so")));
}

TEST_F(LaunchedHeap, FindsALeakBesideFiftyTimesItsChurn) {
  const Results results = launch({target("leaky_server"), "10000", "250"});
  expect_the_leak(results, 10'000);
  EXPECT_EQ(results.sampling("incomplete"), 0);
}

TEST_F(LaunchedHeap, WorksWithPtraceAndInARecording) {
  const Scratch scratch;
  const Results live =
      launch({target("all_calls")}, kHeapMode + Command{"--sampler", "ptrace", "-o", scratch / "run.rsvp"});
  expect_what_all_calls_keeps(live);
  EXPECT_EQ(Profiler(kHeapMode + Command{"--open", scratch / "run.rsvp"}).finish().stacks, live.stacks);
}

TEST_F(LaunchedHeap, SeesRustsDefaultAllocator) {
  if (!std::filesystem::exists(target("keeps_rust"))) GTEST_SKIP() << "needs rustc";
  const Results results = launch({target("keeps_rust")});
  EXPECT_EQ(results.count("keeps_vector;"), 3 * kMegabyte) << results;
  EXPECT_EQ(results.count("frees_strings"), 0);
}

TEST_F(LaunchedHeap, FollowsChildrenAndForgetsThoseThatEndedEarlier) {
  const std::string script = target("all_calls") + "; " + target("leaky_server") + " 3000 500; true";
  const Results results = launch({"sh", "-c", script});
  EXPECT_EQ(results.count("keeps_"), 0) << results;
  EXPECT_GT(results.count(";remember_session;"), 400'000) << results;
  EXPECT_EQ(launch({"sh", "-c", script}, kHeapMode + Command{"--no-children"}).count(";remember_session;"),
            0);
}

TEST_F(LaunchedHeap, NamesAChildAndAnAllocatorThatItCannotSee) {
  const Results child = launch({"sh", "-c", target("all_calls_static") + "; true"});
  EXPECT_THAT(child.errors, HasSubstr("the allocations of all_calls_static are missing"));
  EXPECT_EQ(child.json.at("heap").at("complete"), false);

  if (!std::filesystem::exists("/usr/bin/python3")) GTEST_SKIP() << "the rest needs Python";
  const Command python{"/usr/bin/python3", "-c", "sum(range(10**7))"};
  EXPECT_THAT(launch(python).errors, HasSubstr("run Python with PYTHONMALLOC=malloc"));
  EXPECT_EQ(launch(Command{"env", "PYTHONMALLOC=malloc"} + python).json.at("heap").at("complete"), true);
}

TEST_F(LaunchedHeap, LetsTheProgramRunOnWhenRsvpIsKilled) {
  const Command program{"sh", "-c", target("heap_hazards") + "; echo status $?"};
  Child alone(program, user);
  alone.close_input();
  ASSERT_EQ(alone.wait(), 0);

  const Scratch scratch;
  Child rsvp(Command{RSVP_PROGRAM, "-o", scratch / "run.txt"} + kHeapMode + Command{"--"} + program, user);
  ASSERT_TRUE(eventually([&] { return rsvp.output().ends_with("ready\n"); }));
  kill(rsvp.pid(), SIGKILL);
  ASSERT_EQ(rsvp.wait(), 128 + SIGKILL);
  rsvp.close_input();
  EXPECT_TRUE(eventually([&] { return rsvp.output().ends_with("status 3\n"); }));
  EXPECT_EQ(rsvp.output(), alone.output());
  EXPECT_THAT(rsvp.errors(), IsEmpty());
}

TEST_F(LaunchedHeap, RefusesWithTheReasonAndRunsNothing) {
  Profiler of_static(kHeapMode + Command{"--", target("all_calls_static")}, user);
  const Results results = of_static.finish();
  EXPECT_EQ(results.status, 1);
  EXPECT_THAT(results.errors, AllOf(HasSubstr("statically linked"), HasSubstr("only root may use BPF")));
  EXPECT_THAT(of_static.process().output(), IsEmpty());

  Child program({target("all_calls")}, user);
  ASSERT_EQ(program.read_line(), "ready");
  EXPECT_THAT(Profiler(kHeapMode + Command{program.pid_text()}, user).finish().errors,
              HasSubstr("rsvp --mode heap -- PROGRAM"));
}

TEST_F(LaunchedHeap, StaysWithinAProgramsLimitsOnMemory) {
  for (const std::string limit : {"-l 4096", "-v 20000"}) {
    const Results results = launch({"sh", "-c", "ulimit " + limit + "; exec " + target("locks_memory")});
    EXPECT_EQ(results.json.at("exit").at("code"), 0) << limit << results;
    EXPECT_EQ(results.json.at("heap").at("complete"), false) << limit;
  }
}

TEST_F(LaunchedHeap, KeepsOutOfAProgramWithASanitizer) {
  const Scratch scratch;
  std::ofstream(scratch / "main.c") << "int main(void) { return 7; }\n";
  if (Child({"cc", "-fsanitize=address", "-o", scratch / "checked", scratch / "main.c"}).wait() != 0)
    GTEST_SKIP() << "the compiler has no AddressSanitizer";
  EXPECT_THAT(launch({scratch / "checked"}).errors, HasSubstr("a sanitizer has replaced its allocator"));
  EXPECT_EQ(launch({"env", scratch / "checked"}).json.at("exit").at("code"), 7);
}

TEST(ProbedHeap, FindsALeakBesideFiftyTimesItsChurn) {
  SKIP_UNLESS_BPF();
  Child program({target("leaky_server"), "1200", "4000"});
  ASSERT_EQ(program.read_line(), "ready");
  const Results results = profile_attached("perf", program, {}, kHeapMode);
  expect_the_leak(results, 1200);
  EXPECT_GT(results.json.at("heap").at("probe_cost_ms"), 0);
}

TEST(ProbedHeap, IsWholeForAStaticProgramThatIsLaunched) {
  SKIP_UNLESS_BPF();
  const Results results = Profiler(kHeapMode + Command{"--", target("all_calls_static")}).finish();
  expect_what_all_calls_keeps(results);
  EXPECT_EQ(results.json.at("heap").at("complete"), true) << results;
}

TEST(ProbedHeap, KeepsToBurstsInAProgramThatAllocatesOften) {
  SKIP_UNLESS_BPF();
  Child program({target("leaky_server"), "100000000", "1"});
  ASSERT_EQ(program.read_line(), "ready");
  program.close_input();
  const Results results = Profiler({"--mode", "allocations", "-d", "3", program.pid_text()}).finish();
  EXPECT_EQ(results.json.at("heap").at("method"), "bursts") << results;
  EXPECT_TRUE(results.json.at("heap").at("live_bytes").is_null());
  EXPECT_NEAR(results.share(";parse_request;"), 0.95, 0.04) << results;
  EXPECT_THAT(results.errors, HasSubstr("program with rsvp --mode heap gives both"));
}

TEST(ProbedHeap, LeavesTheProgramAsItIsAloneAlsoWhenRsvpIsKilled) {
  SKIP_UNLESS_BPF();
  Child alone({target("heap_hazards")});
  alone.close_input();
  ASSERT_EQ(alone.wait(), 3);
  for (const bool is_killed : {false, true}) {
    Child program({target("heap_hazards")});
    ASSERT_TRUE(eventually([&] { return program.output().ends_with("ready\n"); }));
    Profiler profiler(kHeapMode + Command{program.pid_text()});
    profiler.wait_until_attached();
    program.close_input();
    if (is_killed) kill(profiler.process().pid(), SIGKILL);
    EXPECT_EQ(program.wait(), 3);
    EXPECT_EQ(program.output(), alone.output());
  }
}

}  // namespace
}  // namespace rsvp::test
