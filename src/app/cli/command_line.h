#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "analysis/profile/query.h"
#include "app/cli/output_choice.h"
#include "app/push/push_destination.h"
#include "base/error.h"
#include "capture/probes/probe_collector.h"
#include "ui/window.h"

namespace rsvp {

class UsageError : public Error {
 public:
  using Error::Error;
};

inline constexpr std::string_view kNoTarget = "give the pid or name of a process, or a program after --";

// The frame rules that the command line gives.
struct GivenFrameRules {
  std::optional<Duration> target;
  std::optional<unsigned> small_drop;
  std::optional<unsigned> large_drop;
  std::optional<Duration> slow;
  std::optional<Duration> frozen;

  // Takes missing rules from `others`: the defaults, or a recording's. Throws UsageError on a conflict.
  FrameRules over(const FrameRules& others) const;
};

struct WatchOptions {
  std::string folder;  // empty without --watch
  std::optional<Duration> slower_than;
  std::uint64_t limit_bytes = 256U << 20U;
};

struct Options {
  // At most one of these four is given, and the cgroup can go with the first.
  std::vector<std::string> targets;  // pids or names
  std::vector<std::string> command;
  std::string recording;          // "-" is standard input
  std::vector<std::string> runs;  // several recordings, or folders of them

  std::string cgroup;
  bool no_children = false;
  bool no_bursts = false;
  bool names_running_processes() const { return !targets.empty() || !cgroup.empty(); }

  std::vector<OutputChoice> outputs;
  const Format* default_format = &kFormats.front();
  std::optional<Duration> duration;
  unsigned rate_hz = kDefaultRateHz;
  std::optional<Sampler> sampler;  // none for auto
  Query query;
  ProbeOptions probes;
  GivenFrameRules frame_rules;
  std::string baseline;       // a recording's path, if any
  bool include_args = false;  // put command lines into files too
  bool terminal = false;
  bool prints_stacks = false;
  std::optional<WindowGeometry> geometry;

  WatchOptions watch;
  std::optional<PushDestination> push;
  std::vector<Check> checks;

  // Such a run makes no report at its end, and outlasts its target.
  bool is_unattended() const { return !watch.folder.empty() || (push && outputs.empty() && checks.empty()); }
  bool opens_recordings() const { return !recording.empty() || !runs.empty(); }
  CommandLines command_lines() const { return include_args ? CommandLines::Include : CommandLines::LeaveOut; }
};

// What --help or --version asks to have printed.
struct Information {
  std::string text;
};

// Without the program's own name. Throws UsageError.
std::variant<Options, Information> parse_command_line(std::vector<std::string> arguments);

}  // namespace rsvp
