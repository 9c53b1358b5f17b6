#include <linux/sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>

#include "platform/process/process.h"
#include "system/support/profiling.h"

namespace rsvp::test {
namespace {

using testing::HasSubstr;

FOR_EACH_SAMPLER(Lives);

const Command kInNewNamespaces{"unshare", "--pid", "--fork", "--kill-child", "--mount", "--mount-proc"};

#define SKIP_UNLESS_NAMESPACES()                             \
  if (Child(kInNewNamespaces + Command{"true"}).wait() != 0) \
  GTEST_SKIP() << "needs the right to make namespaces"

TEST_P(Lives, ThreadsThatLive5MsAreSampled) {
  Child program({target("short_threads")});
  ASSERT_EQ(program.read_line(), "ready");
  const Results results = profile_attached(GetParam(), program);
  EXPECT_GT(results.count(";brief;"), 750) << results;
  EXPECT_GT(results.json["threads"].size(), 180U);
  EXPECT_LT(results.share(";[incomplete];"), 0.01) << results;
}

TEST_P(Lives, AProcessWhoseMainThreadHasExitedIsFoundAndProfiled) {
  const Scratch scratch;
  const std::string name = "main-exits-" + std::to_string(getpid());
  Child program({scratch.copy(target("main_exits"), name)});
  ASSERT_EQ(program.read_line(), "ready");
  Profiler profiler({"--sampler", GetParam(), name});
  profiler.wait_until_attached();
  program.send();
  const Results results = profiler.finish();
  ASSERT_EQ(results.status, 0) << results;
  EXPECT_NEAR(results.count(";survivor;"), 400, 40) << results;
  EXPECT_EQ(results.json["target"]["path"], scratch / name);
  EXPECT_GT(results.json["resources"]["resident_bytes"], 0);
}

TEST(MainThread, ThatIsJustExitingDoesNotHideTheProgram) {
  for (int run = 0; run < 50; ++run) {
    Child program({target("main_exits"), "when told"});
    ASSERT_EQ(program.read_line(), "ready");
    const Process process(Pid{program.pid()});
    const std::string path = process.describe().path;
    program.send();
    while (!program.status("State").starts_with('Z')) ASSERT_EQ(process.describe().path, path);
  }
}

// Without PIE, both programs lie at the same addresses.
TEST_P(Lives, ExecIsFollowed) {
  const Results results =
      profile_launch(GetParam(), {target("execs_not_pie"), target("planted_not_pie"), "30"});
  EXPECT_EQ(results.json["target"]["path"], std::filesystem::canonical(target("planted_not_pie")).string());
  EXPECT_EQ(results.json["exit"]["code"], 0);
  EXPECT_NEAR(results.count(";before_exec;"), 300, 60) << results;
  EXPECT_NEAR(results.count(";_start;*;main;half;"), 300, 60) << results;
}

TEST_P(Lives, AForkedChildIsLeftAloneOnRequest) {
  const Results results =
      Profiler({"--sampler", GetParam(), "--no-children", "--", target("forks")}).finish();
  EXPECT_EQ(results.json["exit"]["code"], 0);
  EXPECT_NEAR(results.count(";in_parent;"), 300, 40) << results;
  EXPECT_EQ(results.count(";in_child;"), 0);
}

TEST_P(Lives, ATargetThatExitsDuringAttachIsNoTrouble) {
  for (int round = 0; round < 40; ++round) {
    Child program({target("counts_signals")});
    ASSERT_EQ(program.read_line(), "ready");
    program.send();
    Profiler profiler({"--sampler", GetParam(), program.pid_text()});
    usleep(static_cast<useconds_t>(round * 500));  // spreads the exit over rsvp's start
    program.close_input();
    const Results results = profiler.finish();
    EXPECT_TRUE(results.status == 0 ||
                (results.status == 1 && results.errors.find("has already exited") != std::string::npos))
        << results;
    EXPECT_EQ(program.wait(), 0);
  }
}

TEST_P(Lives, AReusedTidIsAnotherThread) {
  SKIP_UNLESS_NAMESPACES();
  const Results results =
      Profiler({"--sampler", GetParam(), "--", target("reuses_tid")}, {}, kInNewNamespaces).finish();
  ASSERT_EQ(results.json["exit"]["code"], 0) << results;
  std::map<std::string, long> samples_of_tid_500;
  for (const auto& thread : results.json["threads"]) {
    if (thread["tid"] == 500) samples_of_tid_500[thread["name"]] += thread["samples"].get<long>();
  }
  EXPECT_NEAR(samples_of_tid_500["first"], 200, 30) << results;
  EXPECT_NEAR(samples_of_tid_500["second"], 200, 30) << results;
}

TEST(ReusedPid, IsNotTakenForTheTarget) {
  std::optional<Child> first(std::in_place, Command{target("planted")});
  ASSERT_EQ(first->read_line(), "ready");
  pid_t pid = first->pid();
  const Process process(Pid{pid});
  first.reset();

  clone_args same_pid{
      .exit_signal = SIGCHLD, .set_tid = reinterpret_cast<std::uintptr_t>(&pid), .set_tid_size = 1};
  const long second = syscall(SYS_clone3, &same_pid, sizeof same_pid);
  if (second == 0) _exit(pause());
  if (second < 0) GTEST_SKIP() << "needs the right to choose a pid";
  EXPECT_TRUE(process.has_exited());
  EXPECT_FALSE(process.resources());
  EXPECT_THAT(process.threads(), testing::IsEmpty());
  EXPECT_THAT(process.memory_layout().code, testing::IsEmpty());
  kill(pid, SIGKILL);
  waitpid(pid, nullptr, 0);
}

TEST_P(Lives, TwoThousandThreadsFitInTightLimits) {
  if (GetParam() == "perf" && !perf_is_allowed(true))
    GTEST_SKIP() << "ordinary users get no perf events here";
  const Scratch scratch;
  Child program({scratch.copy(target("crowd"))}, ordinary_user());
  ASSERT_EQ(program.read_line(), "ready");
  ChildSetup tight = ordinary_user();
  tight.limits = {{RLIMIT_NOFILE, 1024}, {RLIMIT_MEMLOCK, 64 << 10}};
  const Results results = profile_attached(GetParam(), program, tight);

  EXPECT_GE(results.json["threads"].size(), 2000U);
  EXPECT_GT(results.count(";woken_late;"), 700) << results;
  EXPECT_GT(results.count(";born_late;"), 700) << results;
  // What it could not catch, it owns up to.
  const char* visible = results.json["sampling"]["includes_kernel_time"] == true ? "cpu_ms" : "user_ms";
  EXPECT_NEAR(results.samples() + results.sampling("lost"), results.json["resources"][visible], 200)
      << results;
}

TEST_P(Lives, LibrariesThatTakeTheSameAddressAreNotConfused) {
  const Results results = profile_launch(
      GetParam(), {target("plugin_host"), target("libplugin_first.so"), target("libplugin_second.so")});
  ASSERT_EQ(results.json["exit"]["code"], 0) << "the two did not share an address";
  EXPECT_EQ(results.count(";host_first;*;second_work;") + results.count(";host_second;*;first_work;"), 0)
      << results;
  EXPECT_GT(results.count(";host_first;*;first_work;"), 180) << results;
  EXPECT_GT(results.count(";host_second;*;second_work;"), 180) << results;
}

TEST_P(Lives, ADeletedProgramWithAnAwkwardPathKeepsItsNames) {
  const Scratch scratch;
  const std::string path = scratch.copy(target("planted"), "my (größe) dir/a) b (c");
  const ChildSetup user = perf_is_allowed(true) ? ordinary_user() : ChildSetup{};
  Child program({path, "15"}, user);
  ASSERT_EQ(program.read_line(), "ready");
  std::filesystem::remove(path);
  const Results results = profile_attached(GetParam(), program, user);
  EXPECT_NEAR(results.share(";main;half;burn;"), 0.5, 0.1) << results;
  EXPECT_EQ(results.json["target"]["path"], path);
  EXPECT_EQ(results.json["threads"][0]["name"], "a) b (c");
}

Results profile_replaced_plugin(const std::string& sampler, ChildSetup setup) {
  const Scratch scratch;
  const std::string plugin = scratch.copy(target("libplugin_first.so"));
  setup.environment = {{"WAIT_WHILE_LOADED", "1"}};
  Child program({scratch.copy(target("plugin_host")), plugin}, setup);
  EXPECT_EQ(program.read_line(), "ready");
  std::filesystem::rename(scratch.copy(target("libplugin_second.so")), plugin);
  return profile_attached(sampler, program, setup);
}

TEST_P(Lives, AReplacedLibraryKeepsItsNamesForRoot) {
  SKIP_UNLESS_ROOT("to open a mapped file that has been replaced");
  const Results results = profile_replaced_plugin(GetParam(), {});
  EXPECT_GT(results.share(";host_first;*;plugin_main;first_work;"), 0.9) << results;
}

TEST_P(Lives, AReplacedLibraryIsReadFromMemoryForOthers) {
  if (GetParam() == "perf" && !perf_is_allowed(true))
    GTEST_SKIP() << "ordinary users get no perf events here";
  const Results results = profile_replaced_plugin(GetParam(), ordinary_user());
  EXPECT_GT(results.share(";host_first;*;plugin_main;libplugin_first.so+0x"), 0.9) << results;
  EXPECT_THAT(results.errors, HasSubstr("libplugin_first.so is deleted, replaced or unreadable"));
}

TEST_P(Lives, ALibraryThatIsTruncatedUnderRsvpDoesNotCrashIt) {
  const Scratch scratch;
  const std::string plugin = scratch.copy(target("libplugin_first.so"));
  Child program({target("plugin_host"), plugin}, {.environment = {{"WAIT_WHILE_LOADED", "1"}}});
  ASSERT_EQ(program.read_line(), "ready");
  Profiler profiler({"--sampler", GetParam(), program.pid_text()});
  profiler.wait_until_attached();
  // What the program has mapped stays, and the symbols and debug data behind it go.
  std::filesystem::resize_file(plugin, 0x3000 + 64);
  program.close_input();
  const Results results = profiler.finish();
  ASSERT_EQ(results.status, 0) << results;
  EXPECT_GT(results.share(";host_first;"), 0.9) << results;
}

TEST_P(Lives, ATargetInOtherNamespacesIsProfiledFromOutside) {
  SKIP_UNLESS_NAMESPACES();
  // Outside, the same path holds another program.
  const Scratch scratch;
  const std::string name = "boxed-" + std::to_string(getpid());
  const std::string path = scratch.copy(target("tiny_calls"), name);
  Child box(kInNewNamespaces + Command{"sh", "-c",
                                       R"(mount -t tmpfs none "$0" && cp "$1" "$2" && exec "$2" 20)",
                                       scratch.path(), target("planted"), path});
  ASSERT_EQ(box.read_line(), "ready") << box.errors();
  Profiler profiler({"--sampler", GetParam(), name});
  profiler.wait_until_attached();
  box.send();
  const Results results = profiler.finish();
  ASSERT_EQ(results.status, 0) << results;
  EXPECT_NEAR(results.share(";_start;*;main;half;burn;"), 0.5, 0.1) << results;
}

TEST_P(Lives, ALaunchedProgramIsFollowedIntoAnotherFileTree) {
  SKIP_UNLESS_NAMESPACES();
  // Its perf map is in a /tmp that only it can see.
  const Results results = profile_launch(
      GetParam(), {"unshare", "--mount", "sh", "-c",
                   R"(exec 3<"$0" && mount -t tmpfs none /tmp && exec /proc/self/fd/3)", target("jit")});
  EXPECT_GT(results.share(";enters_jit;generated;leaf;"), 0.9) << results;
}

TEST(Namespaces, AProcFromAnotherPidNamespaceIsRefused) {
  SKIP_UNLESS_NAMESPACES();
  const Results results =
      Profiler({"--", target("planted"), "1"}, {}, {"unshare", "--pid", "--fork"}).finish();
  EXPECT_EQ(results.status, 1);
  EXPECT_THAT(results.errors, HasSubstr("--mount-proc"));
}

TEST_P(Lives, A32BitProgramIsRefusedByNameAndNeverMisread) {
  if (Child probe({target("thirty_two_bit")}); probe.close_input(), probe.wait() != 0)
    GTEST_SKIP() << "this kernel runs no 32-bit programs";
  Child running({target("thirty_two_bit")});
  ASSERT_TRUE(eventually([&] { return running.status("Name") == "thirty_two_bit"; }));
  for (const Command& how : {Command{running.pid_text()}, Command{"--", target("thirty_two_bit")}}) {
    const Results results = Profiler(Command{"--sampler", GetParam()} + how).finish();
    EXPECT_EQ(results.status, 1);
    EXPECT_THAT(results.errors, HasSubstr("is a 32-bit x86 program"));
  }
  const Results after_exec =
      profile_launch(GetParam(), {"sh", "-c", target("thirty_two_bit").insert(0, "exec ")});
  EXPECT_THAT(after_exec.errors, HasSubstr("is a 32-bit x86 program"));
  EXPECT_LT(after_exec.samples(), 10) << after_exec;
}

}  // namespace
}  // namespace rsvp::test
