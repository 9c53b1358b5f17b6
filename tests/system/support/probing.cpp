#include "system/support/probing.h"

#include <linux/capability.h>

#include <csignal>
#include <sstream>

#include "platform/linux/proc/procfs.h"

namespace rsvp::test {

void EventLog::wait_for_rounds() const {
  const std::size_t enough = count("caught_up") + 3;
  EXPECT_TRUE(eventually([&] { return count("caught_up") >= enough; })) << process_.errors();
}

void EventLog::finish() {
  EXPECT_EQ(process_.wait(), 0) << process_.errors();
  EXPECT_THAT(details_of("exited"), testing::Each("0")) << process_.errors();
  double settled_ms = 0;
  for (const PrintedEvent& event : all()) {
    const bool is_call =
        event.kind == "frame" || event.kind == "input" || event.kind == "began" || event.kind == "ended";
    if (is_call) {
      EXPECT_GE(event.ms, settled_ms) << event.kind << " came late";
    }
    if (is_call || event.kind == "caught_up") settled_ms = std::max(settled_ms, event.ms);
  }
}

void EventLog::interrupt() {
  kill(process_.pid(), SIGINT);
  finish();
}

std::vector<PrintedEvent> EventLog::all() const {
  std::vector<PrintedEvent> events;
  std::istringstream lines(process_.output());
  for (PrintedEvent event; lines >> event.kind >> event.ms >> event.thread && lines.ignore() &&
                           std::getline(lines, event.details);) {
    event.ms /= 1e6;
    events.push_back(event);
  }
  return events;
}

std::vector<PrintedEvent> EventLog::of(const std::string& kind) const {
  std::vector<PrintedEvent> events = all();
  std::erase_if(events, [&](const PrintedEvent& event) { return event.kind != kind; });
  return events;
}

std::vector<std::string> EventLog::details_of(const std::string& kind) const {
  std::vector<std::string> details;
  for (const PrintedEvent& event : of(kind)) details.push_back(event.details);
  return details;
}

void EachWayToProbe::SetUp() {
  if (as_root()) SKIP_UNLESS_ROOT("to probe as root");
  if (!perf_is_allowed(!as_root())) GTEST_SKIP() << "perf events are refused here";
}

void ask_target(Child& program, const std::string& line) {
  program.send(line + "\n");
  ASSERT_EQ(program.read_line(), "done") << program.errors();
}

std::string name_of_way(const testing::TestParamInfo<EachWayToProbe::ParamType>& run) {
  return std::get<0>(run.param) + (std::get<1>(run.param) ? "_root" : "_user");
}

bool uprobes_are_allowed() {
  return procfs::has_own_capability(CAP_SYS_ADMIN) &&
         std::filesystem::exists("/sys/bus/event_source/devices/uprobe");
}

}  // namespace rsvp::test
