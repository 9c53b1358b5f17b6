#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "capture/probes/probe_collector.h"
#include "platform/sources/heap_sources.h"

namespace rsvp {

struct CaptureOptions {
  Sampler sampler = Sampler::Perf;
  unsigned rate_hz = kDefaultRateHz;
  std::optional<Duration> duration;
  // For a process that waits to exec: the program it will run.
  std::optional<std::string> launched_path;
  ProbeOptions probes;
  bool kernel_frames = true;  // where available
  // How long events may be held back. Waking the threads that take them costs more than what those then do.
  Duration batching_delay{};

  bool follows_children = true;
  std::vector<Pid> other_targets;
  std::string cgroup;  // whose processes are targets too, if it is not empty
  bool reads_command_lines = false;
  bool allows_bursts = true;
  bool reads_all_threads = false;  // at the end
  bool watches_heap = false;
  std::shared_ptr<PreloadedSampler> heap_sampler;  // without it, the heap takes probes
  // For a run that lasts for days at a low rate: small rings, rarer rounds, no count of system calls, and
  // only the symbols of the system's libraries, whose debug data would take more memory than all else.
  bool is_light = false;
};

// What the user asks for during a run.
struct CaptureRequests {
  unsigned rate_hz = kDefaultRateHz;
  std::optional<std::string> frame_function;
  std::optional<bool> paused;
  bool watches_heap = false;
};

}  // namespace rsvp
