#pragma once

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include <filesystem>
#include <string>
#include <vector>

#include "system/support/child.h"

namespace rsvp::test {

inline std::string target(const std::string& name) {
  return std::string(RSVP_TARGETS) + "/" + name;
}

// The file in which a target names its generated code outlives it.
inline void remove_perf_map(int pid) {
  std::filesystem::remove("/tmp/perf-" + std::to_string(pid) + ".map");
}

Command operator+(Command first, const Command& second);

// Whether the kernel lets this user, or an ordinary one, sample its own programs with perf.
bool perf_is_allowed(bool as_ordinary_user = false);
// Whether rsvp can load its BPF programs here.
bool bpf_loads();

// Root or not, where the tests run.
ChildSetup ordinary_user();

#define SKIP_UNLESS_ROOT(why) \
  if (geteuid() != 0) GTEST_SKIP() << "needs root, " why
#define SKIP_UNLESS_BPF() \
  if (!bpf_loads()) GTEST_SKIP() << "needs root, and BPF"
#define SKIP_UNLESS_PERF() \
  if (!perf_is_allowed()) GTEST_SKIP() << "perf events are refused here"

// What a finished rsvp wrote.
struct Results {
  int status = -1;
  std::string errors;
  std::string text;
  nlohmann::json json;
  std::vector<std::pair<std::string, long>> stacks;  // the folded lines

  long sampling(const std::string& key) const { return json.at("sampling").at(key); }
  long samples() const { return sampling("samples"); }
  long own(const std::string& function) const;

  // The samples whose folded stack has a part that fits the pattern, in which * stands for any text. The
  // stack begins and ends with a semicolon, so ";main;*;leaf;" names whole frames.
  long count(const std::string& pattern) const;
  double share(const std::string& pattern) const;
};

std::ostream& operator<<(std::ostream& stream, const Results& results);

// An rsvp without a window that writes all formats.
class Profiler {
 public:
  // `before` is a command that runs it, such as unshare.
  explicit Profiler(const Command& arguments, const ChildSetup& setup = {}, const Command& before = {});

  Child& process() { return rsvp_; }
  // Once it has taken its first readings and is sampling.
  void wait_until_attached() const;
  Results finish();
  Results interrupt();

 private:
  Scratch scratch_;
  Child rsvp_;
};

Results profile_launch(const std::string& sampler, const Command& program, const ChildSetup& setup = {});
// For a target that is waiting in meet_test().
Results profile_attached(const std::string& sampler, Child& waiting, const ChildSetup& setup = {},
                         const Command& options = {});

// A test that runs once with perf and once with ptrace.
class EachSampler : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "perf") SKIP_UNLESS_PERF();
  }
};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a type
#define FOR_EACH_SAMPLER(Suite)                                        \
  using Suite = EachSampler;                                           \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values("perf", "ptrace"), \
                           [](const auto& run) { return run.param; })
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace rsvp::test
