#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <csignal>
#include <fstream>

#include "system/support/profiling.h"

namespace rsvp::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

FOR_EACH_SAMPLER(Rights);

ChildSetup under_sudo() {
  return {.environment = {{"SUDO_UID", std::to_string(kNobody)}, {"SUDO_GID", std::to_string(kNobody)}}};
}

TEST_P(Rights, AnOrdinaryUserProfilesTheirOwnProgram) {
  if (GetParam() == "perf" && !perf_is_allowed(true))
    GTEST_SKIP() << "ordinary users get no perf events here";
  const Scratch scratch;
  Child program({scratch.copy(target("planted")), "40"}, ordinary_user());
  ASSERT_EQ(program.read_line(), "ready");
  const Results results = profile_attached(GetParam(), program, ordinary_user());
  EXPECT_NEAR(results.share(";_start;*;main;half;"), 0.5, 0.05) << results;
}

TEST(Refusal, NamesAnotherUsersProcess) {
  SKIP_UNLESS_ROOT("to have two users");
  Child program({target("planted")});
  ASSERT_EQ(program.read_line(), "ready");
  const Results results = Profiler({program.pid_text()}, ordinary_user()).finish();
  EXPECT_EQ(results.status, 1);
  EXPECT_THAT(results.errors, AllOf(HasSubstr("belongs to another user (root)"), HasSubstr("sudo")));
}

TEST(Refusal, NamesADebugger) {
  Child program({target("planted")});
  ASSERT_EQ(program.read_line(), "ready");
  ASSERT_EQ(ptrace(PTRACE_SEIZE, program.pid(), nullptr, nullptr), 0);
  const Results results = Profiler({"--sampler", "ptrace", program.pid_text()}).finish();
  EXPECT_EQ(results.status, 1);
  EXPECT_THAT(results.errors,
              HasSubstr("a debugger is already attached (system_tests, PID " + std::to_string(getpid())));
}

TEST(Refusal, NamesSeccompAndDoesNotRunTheProgram) {
  const Results results = Profiler({"--", "sh", "-c", "echo ran >&2"},
                                   {.refused_system_calls = {SYS_perf_event_open, SYS_ptrace}})
                              .finish();
  EXPECT_EQ(results.status, 1);
  EXPECT_THAT(results.errors, AllOf(HasSubstr("blocks perf events"), HasSubstr("blocks ptrace"),
                                    testing::Not(HasSubstr("ran\n"))));
}

TEST(Ptrace, WorksWherePerfEventsAreRefused) {
  const Results results =
      profile_launch("ptrace", {target("planted"), "30"}, {.refused_system_calls = {SYS_perf_event_open}});
  EXPECT_EQ(results.json["sampling"]["sampler"], "ptrace");
  EXPECT_NEAR(results.share(";main;half;"), 0.5, 0.05) << results;
}

TEST(Auto, MarksADeepStackIncompleteWhereItsOuterFramesCannotBeRead) {
  SKIP_UNLESS_PERF();
  const Results results = profile_launch("auto", {target("huge_frame")},
                                         {.refused_system_calls = {SYS_bpf, SYS_process_vm_readv}});
  EXPECT_THAT(results.errors, HasSubstr("they outgrow perf's copy"));
  EXPECT_NEAR(results.count(";[incomplete];huge_frame;leaf;"), 600, 60) << results;
}

TEST_P(Rights, SamplesLostWhileRsvpIsStoppedAreCounted) {
  // On one CPU, so that only one of the kernel's buffers takes samples.
  Child program({"taskset", "-c", std::to_string(sched_getcpu()), target("planted"), "100"});
  ASSERT_EQ(program.read_line(), "ready");
  Profiler profiler({"--sampler", GetParam(), program.pid_text()});
  profiler.wait_until_attached();
  kill(profiler.process().pid(), SIGTSTP);
  ASSERT_TRUE(eventually([&] { return profiler.process().status("State").starts_with('T'); }));
  program.send();
  ASSERT_TRUE(eventually(
      [&] { return std::stoll(read_file("/proc/" + program.pid_text() + "/schedstat")) > 1'500'000'000; }));
  kill(profiler.process().pid(), SIGCONT);

  const Results results = profiler.finish();
  EXPECT_GT(results.sampling("lost"), 700) << results;
  EXPECT_NEAR(results.samples() + results.sampling("lost"), 2000, 200) << results;
  EXPECT_THAT(results.errors, HasSubstr("samples lost"));
}

// The threads exist before the attach, since those that inherit their events switch cheaply.
Results profile_storm(const Command& options) {
  Child program({"taskset", "-c", std::to_string(sched_getcpu()), target("switches"), "storm", "0", "300"},
                ordinary_user());
  EXPECT_EQ(program.read_line(), "ready");
  program.send();
  EXPECT_EQ(program.read_line(), "ready");
  return Profiler(options + Command{"-d", "4", program.pid_text()}, ordinary_user()).finish();
}

TEST(Switches, ThatSlowAUsersProgramAreReported) {
  if (!perf_is_allowed(true)) GTEST_SKIP() << "perf events are refused here";
  const Results results = profile_storm({"--no-bursts"});
  EXPECT_THAT(results.json["warning_codes"], testing::Contains("switches_slowed")) << results;
}

TEST(Switches, AreSampledInBurstsThatAddUpToTheUserTime) {
  if (!perf_is_allowed(true)) GTEST_SKIP() << "perf events are refused here";
  const Results results = profile_storm({});
  EXPECT_THAT(results.json["warning_codes"], testing::Contains("sampled_in_bursts")) << results;
  const double user_ms = results.json.at("resources").at("user_ms");
  EXPECT_NEAR(results.samples(), user_ms, 0.3 * user_ms) << results;
  EXPECT_GT(results.share(";play;"), 0.9) << results;
}

TEST(Switches, DoNotHideADaemonThatStartsBetweenTwoBursts) {
  if (!perf_is_allowed(true)) GTEST_SKIP() << "perf events are refused here";
  Child program({"taskset", "-c", std::to_string(sched_getcpu()), target("switches"), "daemon"},
                ordinary_user());
  ASSERT_EQ(program.read_line(), "ready");
  Profiler profiler({program.pid_text()}, ordinary_user());
  profiler.wait_until_attached();
  program.send();
  const Results results = profiler.finish();
  EXPECT_THAT(results.json["warning_codes"], testing::Contains("sampled_in_bursts")) << results;
  EXPECT_EQ(results.json.at("processes").size(), 2U) << results;
  EXPECT_GT(results.count(";serve;"), 0) << results;
}

TEST(Sudo, TheProgramRunsAsTheInvokingUserWhoOwnsTheReports) {
  SKIP_UNLESS_ROOT("as sudo gives");
  const Scratch scratch;
  std::filesystem::create_directory(scratch / "roots");
  Child rsvp({RSVP_PROGRAM, "-o", scratch / "a.txt", "-o", scratch / "roots/b.txt", "--", "sh", "-c",
              "id -u; id -G; echo $USER $SUDO_UID."},
             under_sudo());
  ASSERT_EQ(rsvp.wait(), 0) << rsvp.errors();
  EXPECT_EQ(rsvp.output(), "65534\n65534\nnobody .\n");
  for (const char* name : {"a.txt", "roots/b.txt"}) {
    struct stat status{};
    ASSERT_EQ(stat((scratch / name).c_str(), &status), 0);
    EXPECT_EQ(status.st_uid, kNobody);
    EXPECT_EQ(status.st_gid, kNobody);
  }
}

TEST(Sudo, SourceIsReadWithTheInvokingUsersRights) {
  SKIP_UNLESS_ROOT("as sudo gives");
  const Scratch scratch;
  std::ofstream(scratch / "secret.c")
      << "int main() { for (volatile long hush = 0; hush < 200000000; ++hush); }\n";
  ASSERT_EQ(Child({"cc", "-g", "-o", scratch / "secret", scratch / "secret.c"}).wait(), 0);
  EXPECT_THAT(profile_launch("auto", {scratch / "secret"}, under_sudo()).text, HasSubstr("hush"));
  std::filesystem::permissions(scratch / "secret.c", std::filesystem::perms::owner_read);
  EXPECT_THAT(profile_launch("auto", {scratch / "secret"}, under_sudo()).text,
              AllOf(HasSubstr("secret.c:1"), testing::Not(HasSubstr("hush"))));
}

}  // namespace
}  // namespace rsvp::test
