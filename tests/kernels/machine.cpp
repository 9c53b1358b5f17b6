#include "kernels/machine.h"

#include <sys/klog.h>

#include <fstream>
#include <iostream>

namespace rsvp::test {
namespace {

void write_setting(const std::string& path, const std::string& value) {
  EXPECT_TRUE(std::ofstream(path) << value << std::flush) << "cannot set " << path << " to " << value;
}

}  // namespace

KernelSetting::KernelSetting(std::string path, const std::string& value)
    : path_(std::move(path)), before_(read_file(path_)) {
  write_setting(path_, value);
}

KernelSetting::~KernelSetting() {
  write_setting(path_, before_);
}

KernelSetting paranoid_level(int level) {
  return {"/proc/sys/kernel/perf_event_paranoid", std::to_string(level)};
}

KernelSetting yama_scope(int scope) {
  return {"/proc/sys/kernel/yama/ptrace_scope", std::to_string(scope)};
}

std::string take_kernel_log() {
  constexpr int kReadAndClear = 4;
  std::string log(1U << 20U, '\0');
  const int size = klogctl(kReadAndClear, log.data(), static_cast<int>(log.size()));
  EXPECT_GE(size, 0);
  log.resize(static_cast<std::size_t>(std::max(size, 0)));
  return log;
}

Results profile_beside(const Command& program, const Command& options, const ChildSetup& user,
                       const Command& before) {
  Child waiting(program, user);
  EXPECT_EQ(waiting.read_line(), "ready");
  Profiler profiler(options + Command{waiting.pid_text()}, user, before);
  profiler.wait_until_attached();
  waiting.close_input();
  Results results = profiler.finish();
  EXPECT_EQ(waiting.wait(), 0);
  return results;
}

INSTANTIATE_TEST_SUITE_P(, EachUser, testing::Bool(),
                         [](const auto& run) { return run.param ? "root" : "user"; });

}  // namespace rsvp::test

int main(int argc, char** argv) {
  if (rsvp::test::read_file("/proc/cmdline").find("rsvp.check_kernels") == std::string::npos) {
    std::cerr << "These checks change the kernel's settings: scripts/check-kernels runs them in a virtual "
                 "machine.\n";
    return 1;
  }
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
