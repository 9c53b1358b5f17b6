#include <sys/mount.h>

#include <filesystem>
#include <fstream>

#include "kernels/machine.h"
#include "platform/linux/perf/event_sets.h"

namespace rsvp::test {
namespace {

// 50 processes of 10 ms each.
void expect_brief_processes(const Results& results) {
  ASSERT_EQ(results.status, 0) << results;
  EXPECT_EQ(results.json.at("processes").size(), 51U) << results;
  EXPECT_NEAR(results.count(";_start;*;main;brief_work;"), 500 * kSamplesPerMillisecond, 40) << results;
}

TEST_P(EachUser, FollowsBriefProcesses) {
  const Results results = Profiler(kLowRate + Command{"--", target("family"), "brief"}, user()).finish();
  expect_brief_processes(results);
  EXPECT_EQ(results.json.at("waits").at("knows_wakers"), as_root());
}

TEST(Bpf, FollowsBriefProcessesInAPidNamespace) {
  const Command unshare{"unshare", "--pid", "--fork", "--mount-proc"};
  const Results results = Profiler(kLowRate + Command{"--", target("family"), "brief"}, {}, unshare).finish();
  expect_brief_processes(results);
  EXPECT_EQ(results.json.at("waits").at("knows_wakers"), true);
}

TEST(Bpf, SeesEveryCpu) {
  std::string script;
  for (const int cpu : online_cpus())
    script += "taskset -c " + std::to_string(cpu) + " " + target("planted") + " 10; ";
  const Results results = Profiler(kLowRate + Command{"--", "sh", "-c", script + "true"}).finish();
  ASSERT_EQ(results.status, 0) << results;
  EXPECT_EQ(results.json.at("waits").at("knows_wakers"), true);
  std::size_t sampled = 0;
  for (const auto& process : results.json.at("processes"))
    sampled +=
        process.at("name") == "planted" && process.at("samples") > 170 * kSamplesPerMillisecond ? 1 : 0;
  EXPECT_EQ(sampled, online_cpus().size()) << results;
}

TEST(Cgroup, HasAProcessThatIsPutThereLater) {
  ASSERT_EQ(mount("none", "/sys/fs/cgroup", "cgroup2", 0, nullptr), 0);
  std::filesystem::create_directories("/sys/fs/cgroup/system.slice/web.service/inner");
  const auto put = [](const Child& child, const std::string& folder) {
    ASSERT_TRUE(std::ofstream("/sys/fs/cgroup/system.slice/" + folder + "/cgroup.procs")
                << child.pid() << std::flush);
  };
  Child first({target("planted"), "10"});
  Child later({target("family"), "workers"});
  const Child outside({target("family"), "workers"});
  ASSERT_EQ(first.read_line() + later.read_line(), "readyready");
  put(first, "web.service");
  Profiler profiler(kLowRate + Command{"--cgroup", "web.service"});
  profiler.wait_until_attached();
  put(later, "web.service/inner");
  first.close_input();
  ASSERT_EQ(first.wait(), 0);
  later.close_input();
  const Results results = profiler.finish();
  ASSERT_EQ(results.status, 0) << results;
  EXPECT_GT(results.count(";main;half;"), 0) << results;
  EXPECT_EQ(results.json.at("processes").at(1).at("pid"), later.pid()) << results;
  for (const auto& process : results.json.at("processes")) EXPECT_NE(process.at("pid"), outside.pid());
}

}  // namespace
}  // namespace rsvp::test
