#include <bpf/bpf.h>

#include <csignal>
#include <set>

#include "platform/clock.h"
#include "platform/linux/proc/procfs.h"
#include "platform/sources/kernel_tracer.h"
#include "system/support/profiling.h"

namespace rsvp::test {
namespace {

// The kernel's ids of the programs and maps that a process holds.
std::vector<std::pair<bool, __u32>> bpf_objects_of(const Child& rsvp) {
  std::vector<std::pair<bool, __u32>> objects;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/" + rsvp.pid_text() + "/fdinfo")) {
    const std::string text = read_file(entry);
    for (const bool is_map : {false, true}) {
      if (const auto id = procfs::to_number(procfs::field(text, is_map ? "map_id" : "prog_id")))
        objects.emplace_back(is_map, id);
    }
  }
  return objects;
}

TEST(Bpf, IsAllGoneAfterAKill) {
  SKIP_UNLESS_BPF();
  Child program({target("family"), "workers"});
  ASSERT_EQ(program.read_line(), "ready");
  Profiler profiler({program.pid_text()});
  profiler.wait_until_attached();
  const auto objects = bpf_objects_of(profiler.process());
  EXPECT_GT(objects.size(), 20U);
  kill(profiler.process().pid(), SIGKILL);
  EXPECT_TRUE(eventually([&] {
    return std::ranges::none_of(objects, [](const auto& object) {
      return static_cast<bool>(Descriptor(object.first ? bpf_map_get_fd_by_id(object.second)
                                                       : bpf_prog_get_fd_by_id(object.second)));
    });
  }));
  program.close_input();
  EXPECT_EQ(program.wait(), 0);
}

TEST(Bpf, ReportsNothingOfAnotherProgramButItsMappings) {
  SKIP_UNLESS_BPF();
  Child program({target("family"), "workers"});
  ASSERT_EQ(program.read_line(), "ready");
  const Process process(Pid{program.pid()});
  const auto tracer =
      KernelTracer::load(ProcessSet(process), {.period = std::chrono::milliseconds(1), .arguments = true});
  ASSERT_EQ(Child({target("family"), "crash"}).wait(), 0);
  program.close_input();
  ASSERT_EQ(program.wait(), 0);

  std::set<Pid> reported;
  tracer->drain([&](const Record& record) {
    if (!std::holds_alternative<Record::Mapped>(record.what) &&
        !std::holds_alternative<Record::Renamed>(record.what) &&
        !std::holds_alternative<Record::Lost>(record.what))
      reported.insert(record.pid);
  });
  std::vector<SwitchRecord> switches;
  tracer->drain_switches(monotonic_now(), switches);
  for (const SwitchRecord& record : switches) reported.insert(record.pid);
  EXPECT_THAT(reported, testing::ElementsAre(process.pid()));
}

}  // namespace
}  // namespace rsvp::test
