#include <sys/syscall.h>

#include "kernels/machine.h"

namespace rsvp::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// Root as in a container, with only these capabilities.
Command root_with(const std::string& capabilities) {
  return {"setpriv", "--bounding-set", "-all," + capabilities};
}

Results launch_with_perf(const ChildSetup& setup, const Command& before = {}) {
  return Profiler({"--sampler", "perf", "--", target("planted"), "3"}, setup, before).finish();
}

// What rsvp says as it gives up.
std::string refusal_in(const Results& results) {
  EXPECT_EQ(results.status, 1) << results;
  return results.errors;
}

std::string refusal_to_attach(const Command& options, const ChildSetup& owner, const ChildSetup& user,
                              const Command& before = {}) {
  Child program({target("shielded")}, owner);
  EXPECT_EQ(program.read_line(), "ready");
  return refusal_in(Profiler(options + Command{"-d", "1", program.pid_text()}, user, before).finish());
}

TEST(Refusal, TellsAUserOfTheParanoidLevel) {
  EXPECT_THAT(refusal_in(launch_with_perf(ordinary_user())),
              AllOf(HasSubstr("perf_event_paranoid is 3"), HasSubstr("sudo"), HasSubstr("set it to 2")));
}

TEST(Refusal, NamesBothCuresByDefaultAndTheRiskOfPtrace) {
  EXPECT_THAT(refusal_in(Profiler({"--", target("planted"), "3"}, ordinary_user()).finish()),
              AllOf(HasSubstr("perf_event_paranoid is 3"), HasSubstr("sudo"),
                    HasSubstr("--sampler ptrace works here, but its stops can")));
}

TEST(Refusal, OffersNoPtraceWhereYamaForbidsThatToo) {
  EXPECT_THAT(refusal_to_attach({}, ordinary_user(), ordinary_user()),
              AllOf(HasSubstr("perf_event_paranoid is 3"), HasSubstr("ptrace_scope is 1"), HasSubstr("sudo"),
                    Not(HasSubstr("--sampler"))));
}

TEST(Refusal, NamesTheLimitOnLockedMemoryThatKeepsAProbeOut) {
  const KernelSetting level = paranoid_level(2);
  ChildSetup user = ordinary_user();
  user.limits[RLIMIT_MEMLOCK] = 64 << 10;
  const Results results = Profiler({"--frame-function", "tick", "--", target("ticks")}, user).finish();
  EXPECT_GT(results.samples(), 0) << results;
  EXPECT_THAT(results.errors, AllOf(HasSubstr("calls cannot be watched"), HasSubstr("raise ulimit -l")));
}

TEST(Refusal, TellsAContainerWhichCapabilityTheParanoidLevelWants) {
  EXPECT_THAT(refusal_in(launch_with_perf({}, root_with("+perfmon"))), HasSubstr("--cap-add SYS_ADMIN"));
  EXPECT_EQ(launch_with_perf({}, root_with("+sys_admin")).status, 0);
}

TEST(Refusal, TellsAContainerWithSeccompWhichCapabilityIsEnough) {
  const ChildSetup filtered{.refused_system_calls = {SYS_perf_event_open}};
  EXPECT_THAT(refusal_in(launch_with_perf(filtered, root_with("+chown"))),
              AllOf(HasSubstr("seccomp"), HasSubstr("--cap-add SYS_ADMIN"), Not(HasSubstr("PERFMON"))));

  const KernelSetting level = paranoid_level(2);
  EXPECT_THAT(refusal_in(launch_with_perf(filtered, root_with("+chown"))),
              AllOf(HasSubstr("seccomp"), HasSubstr("--cap-add PERFMON")));
  EXPECT_EQ(launch_with_perf({}, root_with("+perfmon")).status, 0);
}

TEST(Refusal, OffersNoCapabilityToRootInAUserNamespace) {
  EXPECT_THAT(
      refusal_in(launch_with_perf({}, {"unshare", "--map-root-user"})),
      AllOf(HasSubstr("perf_event_paranoid is 3"), HasSubstr("on the host"), Not(HasSubstr("--cap-add"))));
}

TEST(Refusal, NamesTheOwnerOfAnotherUsersProcess) {
  EXPECT_THAT(refusal_to_attach({}, {}, ordinary_user()),
              AllOf(HasSubstr("belongs to another user (root)"), HasSubstr("sudo")));
}

TEST(Refusal, TellsAContainerThatAnotherUsersProcessTakesSysPtrace) {
  EXPECT_THAT(refusal_to_attach({}, ordinary_user(), {}, root_with("+sys_admin")),
              HasSubstr("--cap-add SYS_PTRACE"));
}

TEST(Refusal, NamesYamaAndOnlyTheCuresThatItsScopeAllows) {
  EXPECT_THAT(refusal_to_attach({"--sampler", "ptrace"}, ordinary_user(), ordinary_user()),
              AllOf(HasSubstr("ptrace_scope is 1"), HasSubstr("sudo"), HasSubstr("rsvp -- program")));

  const KernelSetting scope = yama_scope(2);
  EXPECT_THAT(refusal_to_attach({"--sampler", "ptrace"}, ordinary_user(), ordinary_user()),
              AllOf(HasSubstr("ptrace_scope is 2"), HasSubstr("sudo"), Not(HasSubstr("rsvp -- program"))));
}

TEST(Refusal, SaysWhatWakersTake) {
  const KernelSetting level = paranoid_level(2);
  const Command arguments{"--mode", "wait", "--", target("wakes")};
  EXPECT_THAT(Profiler(arguments, ordinary_user()).finish().errors,
              HasSubstr("only root may use BPF: profile with sudo"));
  EXPECT_THAT(Profiler(arguments, {}, root_with("+perfmon")).finish().errors,
              HasSubstr("--cap-add SYS_ADMIN"));
  // Before Linux 5.11, BPF also counts against the limit on locked memory.
  Results cured = Profiler(arguments, {}, root_with("+sys_admin")).finish();
  if (cured.errors.find("--cap-add SYS_RESOURCE") != std::string::npos)
    cured = Profiler(arguments, {}, root_with("+sys_admin,+sys_resource")).finish();
  EXPECT_EQ(cured.json.at("waits").at("knows_wakers"), true) << cured;
}

}  // namespace
}  // namespace rsvp::test
