#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "system/support/profiling.h"

namespace rsvp::test {

// A line of tests/targets/probes/print_events.cpp.
struct PrintedEvent {
  std::string kind;
  double ms = 0;
  int thread = 0;
  std::string details;
};

// A capture that prints what its probes see. A launched program's output is among the process's errors.
class EventLog {
 public:
  EventLog(const Command& arguments, const ChildSetup& setup)
      : process_(Command{target("print_events")} + arguments, setup) {}

  Child& process() { return process_; }
  // Long enough for it to have seen what the target has done so far, and to have placed its probes.
  void wait_for_rounds() const;
  // Waits for the end, and checks the order of the events and that a launched program ended well.
  void finish();
  void interrupt();

  std::vector<PrintedEvent> all() const;
  std::vector<PrintedEvent> of(const std::string& kind) const;
  std::vector<std::string> details_of(const std::string& kind) const;
  std::size_t count(const std::string& kind) const { return of(kind).size(); }

 private:
  Child process_;
};

// A test that runs with a given sampler, and as root or as an ordinary user.
class EachWayToProbe : public testing::TestWithParam<std::tuple<std::string, bool>> {
 protected:
  void SetUp() override;

  bool as_root() const { return std::get<1>(GetParam()); }
  ChildSetup user() const { return as_root() ? ChildSetup{} : ordinary_user(); }
  Command sampler() const { return {"--sampler", std::get<0>(GetParam())}; }
};

// Each sampler and each user once. Probes do not depend on how the two are paired.
inline auto two_ways_to_probe() {
  return testing::Values(std::tuple("perf", false), std::tuple("ptrace", true));
}

// A test that needs perf events, and no particular sampler.
class Probe : public testing::Test {
 protected:
  void SetUp() override {
    if (!perf_is_allowed(true)) GTEST_SKIP() << "perf events are refused here";
  }
};

// For the programs that answer each line.
void ask_target(Child& program, const std::string& line = "");

std::string name_of_way(const testing::TestParamInfo<EachWayToProbe::ParamType>& run);

bool uprobes_are_allowed();

}  // namespace rsvp::test
