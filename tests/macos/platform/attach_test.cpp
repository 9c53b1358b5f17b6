#include <poll.h>

#include <csignal>

#include "base/error.h"
#include "macos/simulation/mac_test.h"
#include "platform/process/process.h"
#include "platform/process/process_list.h"
#include "platform/sources/suspender.h"
#include "platform/system.h"

namespace rsvp::simulation {
namespace {

using namespace testing;
using MacAttach = MacTest;

std::string refusal_of(Pid pid = kTargetPid) try {
  const Process process(pid);
  return "";
} catch (const Error& error) {
  return error.what();
}

TEST_F(MacAttach, DescribesTheTarget) {
  const Tid main = add_thread();
  add_thread();
  const Target target = Process(kTargetPid).describe();
  EXPECT_EQ(target.path, "/Users/ada/game");
  EXPECT_EQ(target.arch, kArchName);
  EXPECT_TRUE(target.is_main(main));
}

TEST_F(MacAttach, NamesEachBarrierWithItsCure) {
  mac().gives_task = false;
  mac().own_user = kUser;
  EXPECT_THAT(refusal_of(), AllOf(HasSubstr("PID 4242 (game)"), HasSubstr("sudo"), HasSubstr("cs.debugger")));
  mac().is_entitled = true;
  EXPECT_THAT(refusal_of(), AllOf(HasSubstr("does not allow debuggers"), HasSubstr("get-task-allow")));
  mac().target().user = 0;
  EXPECT_THAT(refusal_of(), AllOf(HasSubstr("another user"), HasSubstr("sudo")));
  mac().own_user = 0;
  EXPECT_THAT(refusal_of(), HasSubstr("refused task_for_pid even to root"));
}

TEST_F(MacAttach, DoesNotAdviseSudoWhereItWouldNotHelp) {
  mac().gives_task = false;
  mac().own_user = kUser;
  mac().target().signing_flags = kSignedAsHardened;
  EXPECT_THAT(refusal_of(),
              AllOf(HasSubstr("hardened runtime"), HasSubstr("get-task-allow"), Not(HasSubstr("sudo"))));
  mac().target().signing_flags = kSignedAsHardened | kSignedByApple;
  EXPECT_THAT(refusal_of(), AllOf(HasSubstr("System Integrity Protection"), Not(HasSubstr("sudo"))));
  mac().has_sip = false;
  EXPECT_THAT(refusal_of(), HasSubstr("sudo"));
  mac().has_sip = true;
  mac().target().signing_flags = kSignedAsHardened | kSignedForDebugging;
  EXPECT_THAT(refusal_of(), HasSubstr("sudo"));
}

TEST_F(MacAttach, RefusesWhatIsNoLivingProgram) {
  EXPECT_THAT(refusal_of({77}), HasSubstr("no process has PID 77"));
  EXPECT_THAT(refusal_of({0}), HasSubstr("kernel"));
  mac().exit(0);
  EXPECT_THAT(refusal_of(), HasSubstr("already exited"));
}

TEST_F(MacAttach, RefusesRosettaByName) {
  if (kArchName != "arm64") GTEST_SKIP() << "only arm64 Macs have Rosetta";
  mac().target().flags |= P_TRANSLATED;
  EXPECT_THAT(refusal_of(), AllOf(HasSubstr("Rosetta"), HasSubstr("build it for arm64")));
  EXPECT_EQ(calls_of("task_for_pid"), 0);
}

TEST_F(MacAttach, RefusesToRunUnderRosettaItself) {
  mac().processes[own_pid()].flags |= P_TRANSLATED;
  EXPECT_THAT(refusal_of(), HasSubstr("this rsvp is built for x86-64 and runs under Rosetta"));
}

TEST_F(MacAttach, TellsTheArchitectureOfFiles) {
  const auto architecture = [&](const std::string& bytes) {
    return architecture_of(*FileTree().open(write_file("file", bytes)));
  };
  EXPECT_EQ(architecture(program().bytes()), kArchName);
  EXPECT_EQ(architecture(universal_file({{CPU_TYPE_X86_64, ""}, {CPU_TYPE_ARM64, ""}})), kArchName);
  EXPECT_EQ(architecture(universal_file({{CPU_TYPE_X86, ""}})), "32-bit x86");
  EXPECT_EQ(architecture("#!/bin/sh\n" + std::string(100, '#')), "");
  EXPECT_EQ(architecture(std::string("\xca\xfe\xba\xbe\0\0\0\x41", 8) + std::string(4000, 'J')), "");
}

TEST_F(MacAttach, WaitsForTheExecOfALaunchedProgram) {
  mac().target() = {.path = "/usr/local/bin/rsvp", .parent = own_pid(), .flags = 0};
  add_thread();
  const Process process(kTargetPid);
  EXPECT_THAT(process.threads(), IsEmpty());
  EXPECT_EQ(suspension_refusal(process), std::nullopt);
  EXPECT_EQ(calls_of("task_for_pid"), 0);

  mac().exec("/Users/ada/game");
  const Tid main = add_thread();
  EXPECT_THAT(process.threads(), ElementsAre(main));
}

TEST_F(MacAttach, LaunchesNothingWithoutTheRightToProfileIt) {
  mac().target() = {.parent = own_pid(), .flags = 0};
  mac().own_user = kUser;
  EXPECT_THAT(refusal_of(), HasSubstr("sudo"));
  mac().is_entitled = true;
  EXPECT_EQ(refusal_of(), "");
}

TEST_F(MacAttach, SaysWhyItLostAProgramAtAnExecAndFindsTheNext) {
  add_thread();
  const Process process(kTargetPid);
  EXPECT_EQ(why_threads_are_hidden(process), std::nullopt);
  mac().exec("/bin/sh");
  mac().target().signing_flags = kSignedByApple;
  mac().gives_task = false;
  ASSERT_TRUE(eventually([&] { return process.threads().empty() && why_threads_are_hidden(process); }));
  EXPECT_THAT(*why_threads_are_hidden(process),
              AllOf(HasSubstr("(sh)"), HasSubstr("System Integrity Protection")));
  EXPECT_EQ(process.resources().has_value(), false);

  // Each attempt could put a dialog on the screen.
  const int attempts = calls_of("task_for_pid");
  const int looks = calls_of("pid_for_task");
  for (const Timestamp end = monotonic_now() + std::chrono::milliseconds(80); monotonic_now() < end;)
    process.threads();
  EXPECT_EQ(calls_of("task_for_pid"), attempts);
  EXPECT_EQ(calls_of("pid_for_task"), looks);

  mac().exec("/Users/ada/next");
  mac().gives_task = true;
  const Tid main = add_thread();
  EXPECT_TRUE(eventually([&] { return process.threads() == std::vector{main}; }));
  EXPECT_EQ(why_threads_are_hidden(process), std::nullopt);
}

TEST_F(MacAttach, HearsOfTheExitAndItsSignal) {
  const Process process(kTargetPid);
  EXPECT_FALSE(process.has_exited());
  constexpr int kBusErrorOnMac = 10;
  mac().exit(kBusErrorOnMac);
  pollfd exit{.fd = process.exit_descriptor(), .events = POLLIN};
  EXPECT_EQ(poll(&exit, 1, 0), 1);
  EXPECT_EQ(process.exit_status().signal_name, "SIGBUS");
  EXPECT_EQ(process.exit_status().signal, kBusErrorOnMac);
  EXPECT_TRUE(process.has_exited());
  EXPECT_EQ(process.describe().path, "");
}

TEST_F(MacAttach, GivesAnExitCodeOnlyIfItWasTold) {
  for (const bool is_told : {true, false}) {
    reset_mac();
    mac().tells_exit_status = is_told;
    const Process process(kTargetPid);
    mac().exit(3 << 8);
    EXPECT_TRUE(process.has_exited());
    EXPECT_EQ(process.exit_status().code, is_told ? std::optional(3) : std::nullopt);
  }
}

TEST_F(MacAttach, IsNotMisledByAReusedPid) {
  for (const bool has_queue : {true, false}) {
    reset_mac();
    if (!has_queue) mac().failing_calls.insert("kevent");
    add_thread();
    const Process process(kTargetPid);
    mac().exit(0);
    mac().target() = {.started_at = 2000};
    mac().exec("/Users/ada/other");
    add_thread();
    EXPECT_TRUE(process.has_exited());
    EXPECT_THAT(process.threads(), IsEmpty());
    EXPECT_EQ(process.cpu_time(), std::nullopt);
  }
}

TEST_F(MacAttach, ListsProcessesWithTheirObstacles) {
  mac().own_user = kUser;
  mac().is_entitled = true;
  mac().target().arguments = {"game", "", "--level 2"};
  mac().target().usage = {.ri_user_time = 24'000'000, .ri_resident_size = 4096};
  mac().processes[{0}] = {.path = "kernel_task"};
  mac().processes[{1}] = {.path = "/sbin/launchd", .user = 0, .signing_flags = kSignedByApple};
  mac().processes[{2}] = {.signing_flags = kSignedAsHardened};
  mac().processes[{3}] = {.arguments = {"hidden"}, .user = 502};
  mac().processes[{4}] = {.flags = P_TRANSLATED};
  mac().processes[{5}] = {.is_zombie = true};

  const std::vector<ListedProcess> listed = list_processes();
  const auto has = [](const char* obstacle) { return Field(&ListedProcess::obstacle, obstacle); };
  ASSERT_THAT(listed, ElementsAre(has("protected by SIP"), has("hardened runtime"),
                                  has("not yours: needs sudo"), has("runs under Rosetta"), has("")));
  EXPECT_THAT(listed[2].arguments, IsEmpty());
  EXPECT_EQ(listed[4].name, "game");
  EXPECT_EQ(listed[4].arguments, mac().target().arguments);
  EXPECT_EQ(listed[4].cpu_time, std::chrono::seconds(1));
  EXPECT_EQ(listed[4].resident_bytes, 4096);
  EXPECT_EQ(calls_of("task_for_pid"), 0);
}

}  // namespace
}  // namespace rsvp::simulation
