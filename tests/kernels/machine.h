#pragma once

#include <string>

#include "system/support/profiling.h"

// The virtual machine of scripts/check-kernels. It starts with CPUs 0 and 2 online out of 32 possible ones,
// Yama at 1, and Debian's perf_event_paranoid of 3.
namespace rsvp::test {

// Gives a file in /proc/sys or /sys another value for as long as it lives.
class KernelSetting {
 public:
  KernelSetting(std::string path, const std::string& value);
  KernelSetting(const KernelSetting&) = delete;
  KernelSetting& operator=(const KernelSetting&) = delete;
  ~KernelSetting();

 private:
  std::string path_;
  std::string before_;
};

KernelSetting paranoid_level(int level);
KernelSetting yama_scope(int scope);

// A sample costs the emulated machine many times what it costs a real one.
inline const Command kLowRate{"-r", "199"};
constexpr double kSamplesPerMillisecond = 0.199;

// What the kernel has logged since the last call.
std::string take_kernel_log();

// Runs rsvp with default options but for these, on a program that is started beside it and waits in
// meet_test(), until that program ends. `before` is a command that runs rsvp.
Results profile_beside(const Command& program, const Command& options = {}, const ChildSetup& user = {},
                       const Command& before = {});

// A check that runs as root at Debian's paranoid level, and as an ordinary user at level 2.
class EachUser : public testing::TestWithParam<bool> {
 protected:
  bool as_root() const { return GetParam(); }
  ChildSetup user() const { return as_root() ? ChildSetup{} : ordinary_user(); }

 private:
  KernelSetting level_ = paranoid_level(as_root() ? 3 : 2);
};

}  // namespace rsvp::test
