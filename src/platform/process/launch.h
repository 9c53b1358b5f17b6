#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/ids.h"
#include "platform/descriptor.h"
#include "platform/sources/heap_sources.h"

namespace rsvp {

struct LaunchOptions {
  std::vector<std::string> command;
  bool output_to_stderr = false;  // standard output is taken by a report
  bool samples_heap = false;
  bool follows_children = true;
};

// A program that is forked but waits before its exec, so that sampling can be set up first. Under sudo it
// runs as the invoking user. Once started, it is on its own: it outlives this object and rsvp.
class LaunchedProgram {
 public:
  // Throws Error if there is no such program, or it is one that rsvp cannot profile.
  explicit LaunchedProgram(const LaunchOptions& options);

  Pid pid() const { return pid_; }
  const std::string& path() const { return path_; }
  // If the heap is to be sampled, one of these is set.
  const std::shared_ptr<PreloadedSampler>& heap_sampler() const { return heap_sampler_; }
  const std::optional<PreloadRefused>& preload_refusal() const { return preload_refusal_; }

  // Returns once the exec has happened. Throws Error if it failed.
  // Where it can, it calls `when_loaded` with the program held: its libraries mapped, none of its code run.
  void start(const std::function<void()>& when_loaded = {});

 private:
  std::string path_;
  Pid pid_;
  Descriptor channel_;
  std::shared_ptr<PreloadedSampler> heap_sampler_;
  std::optional<PreloadRefused> preload_refusal_;
};

// Starts another rsvp that profiles this one. Throws Error.
Pid launch_profiler_of_self();

// What a tool prints. It is named by its path, runs without a shell, and under sudo as the invoking user.
// Nothing if it cannot run, fails, or exceeds the timeout, in which case it is killed.
std::optional<std::string> output_of(const std::vector<std::string>& command, Duration timeout);

}  // namespace rsvp
