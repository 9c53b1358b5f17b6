#pragma once

#include <string>
#include <vector>

#include "support/story.h"

namespace rsvp::test {

// Adds child processes to a story. Each has one thread, and the pid 5000 plus its id. The story's own threads
// must be introduced before the first child, since ids rise.
class ProcessTree {
 public:
  explicit ProcessTree(Story& story) : story_(story) { story.thread("main"); }

  // Its executable is the story's module of that name, as in "cc1!parse".
  ProcessId start(const std::string& name, const std::vector<std::string>& arguments = {},
                  ProcessId parent = kRootProcess) {
    const ProcessId id{++count_};
    story_.add(
        ProcessFound{{.pid = Pid::at(5000 + id.value), .path = "/opt/" + name}, id, parent, name, true});
    if (!arguments.empty()) story_.add(CommandLineRead{id, arguments});
    story_.add(ThreadFound{thread_of(id), Tid::at(5000 + id.value), name, true, id});
    return id;
  }

  static ThreadId thread_of(ProcessId process) { return {1000 + process.value}; }

  ProcessTree& samples(ProcessId process, int count, const std::string& stack) {
    const Sample sample{thread_of(process), Story::kPeriod, story_.stack(stack)};
    for (int i = 0; i < count; ++i) story_.wait(Story::kPeriod).add(sample);
    return *this;
  }

  // It has read as many kilobytes as it has used milliseconds, and written twice that.
  ProcessTree& read(ProcessId process, std::uint64_t cpu_ms, std::uint64_t resident_mb) {
    story_.add(ResourcesRead{{.cpu_time = std::chrono::milliseconds(cpu_ms),
                              .resident_bytes = resident_mb << 20U,
                              .io = IoCounters{.read_bytes = cpu_ms << 10U, .written_bytes = cpu_ms << 11U}},
                             process});
    return *this;
  }

  // A whole life, with a resident size of a megabyte for each sample.
  ProcessId run(const std::string& name, int count, const std::string& stack,
                const std::vector<std::string>& arguments = {}) {
    const ProcessId id = start(name, arguments);
    samples(id, count, stack).read(id, count, count);
    story_.add(ProcessExited{{0}, id});
    return id;
  }

  // The root has 5 samples. Two compilers have ended, with 40 and 20. A linker with 35 lives, as PID 5003.
  void build(const std::string& compiler = "cc1") {
    story_.samples(5, "main;plan");
    story_.add(ResourcesRead{{.resident_bytes = 1U << 20U}});
    run(compiler, 40, "cc1!main;cc1!parse", {"cc1", "--token=hunter2", "big.c"});
    run(compiler, 20, "cc1!main;cc1!emit;libc.so!write", {"cc1", "small.c"});
    const ProcessId linker = start("ld", {"ld", "-o", "app"});
    samples(linker, 35, "ld!main;ld!link").read(linker, 35, 64);
    story_.add(TotalsRead{{.cpu_time = std::chrono::milliseconds(100), .resident_bytes = 65U << 20U}});
  }

 private:
  Story& story_;
  std::uint32_t count_ = 0;
};

}  // namespace rsvp::test
