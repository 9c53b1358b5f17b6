#include "system/support/profiling.h"

#include <csignal>
#include <sstream>

#include "platform/linux/perf/perf_ring.h"
#include "platform/linux/proc/procfs.h"
#include "platform/sources/kernel_tracer.h"

namespace rsvp::test {

Command operator+(Command first, const Command& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

bool perf_is_allowed(bool as_ordinary_user) {
  perf_event_attr attributes = sampling_attributes(std::chrono::seconds(1));
  attributes.exclude_kernel = 1;
  const bool is_forbidden_to_users = procfs::to_number(read_file("/proc/sys/kernel/perf_event_paranoid")) > 2;
  return open_perf_event(attributes, Tid{0}, -1) && !(as_ordinary_user && is_forbidden_to_users);
}

bool bpf_loads() {
  try {
    return KernelTracer::load(ProcessSet(false), {}) != nullptr;
  } catch (const Error&) {
    return false;
  }
}

ChildSetup ordinary_user() {
  // A user of its own, since tests that run side by side would share one user's allowance of perf buffers.
  constexpr uid_t kUnusedIds = 1U << 24U;
  return geteuid() == 0 ? ChildSetup{.user = kUnusedIds + static_cast<uid_t>(getpid())} : ChildSetup{};
}

long Results::own(const std::string& function) const {
  long sum = 0;
  for (const auto& row : json.at("functions"))
    sum += row.at("name") == function ? row.at("self").get<long>() : 0;
  return sum;
}

long Results::count(const std::string& pattern) const {
  long sum = 0;
  for (const auto& [stack, samples] : stacks) {
    const std::string framed = ";" + stack + ";";
    std::size_t at = 0;
    std::istringstream parts(pattern);
    for (std::string part; at != std::string::npos && std::getline(parts, part, '*');) {
      at = framed.find(part, at);
      // A part's last semicolon can be the next one's first.
      if (at != std::string::npos) at += part.size() - (part.ends_with(';') ? 1 : 0);
    }
    if (at != std::string::npos) sum += samples;
  }
  return sum;
}

double Results::share(const std::string& pattern) const {
  return static_cast<double>(count(pattern)) / static_cast<double>(samples());
}

std::ostream& operator<<(std::ostream& stream, const Results& results) {
  stream << "\nstatus " << results.status << '\n' << results.errors << results.text.substr(0, 2500);
  for (const auto& [stack, samples] : results.stacks) {
    if (stack.starts_with("[incomplete]")) stream << '\n' << stack.substr(0, 200) << ' ' << samples;
  }
  return stream;
}

Profiler::Profiler(const Command& arguments, const ChildSetup& setup, const Command& before)
    : rsvp_(before +
                Command{RSVP_PROGRAM, "-o", scratch_ / "run.txt", "-o", scratch_ / "run.json", "-o",
                        scratch_ / "run.folded"} +
                arguments,
            setup) {
  rsvp_.close_input();
}

void Profiler::wait_until_attached() const {
  // The capture thread sleeps for the first time after its first round.
  const auto is_sampling = [&] {
    const std::string tasks = "/proc/" + rsvp_.pid_text() + "/task/";
    return std::ranges::any_of(procfs::numbered_entries(tasks), [&](int tid) {
      const std::string status = read_file(tasks + std::to_string(tid) + "/status");
      return procfs::field(status, "Name") == "rsvp-capture" &&
             procfs::field(status, "State").starts_with('S') &&
             procfs::to_number(procfs::field(status, "voluntary_ctxt_switches")) >= 5;
    });
  };
  ASSERT_TRUE(eventually([&] { return is_sampling() || rsvp_.status("State").starts_with('Z'); }));
}

Results Profiler::finish() {
  Results results{.status = rsvp_.wait(), .errors = rsvp_.errors(), .text = read_file(scratch_ / "run.txt")};
  if (results.status != 0) return results;
  results.json = nlohmann::json::parse(read_file(scratch_ / "run.json"));
  std::istringstream lines(read_file(scratch_ / "run.folded"));
  for (std::string line; std::getline(lines, line);) {
    results.stacks.emplace_back(line.substr(0, line.rfind(' ')), std::stol(line.substr(line.rfind(' '))));
  }
  return results;
}

Results Profiler::interrupt() {
  kill(rsvp_.pid(), SIGINT);
  return finish();
}

Results profile_launch(const std::string& sampler, const Command& program, const ChildSetup& setup) {
  Results results = Profiler(Command{"--sampler", sampler, "--"} + program, setup).finish();
  EXPECT_EQ(results.status, 0) << results;
  return results;
}

Results profile_attached(const std::string& sampler, Child& waiting, const ChildSetup& setup,
                         const Command& options) {
  Profiler profiler(options + Command{"--sampler", sampler, waiting.pid_text()}, setup);
  profiler.wait_until_attached();
  waiting.close_input();
  Results results = profiler.finish();
  EXPECT_EQ(results.status, 0) << results;
  return results;
}

}  // namespace rsvp::test
