#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "analysis/query.h"
#include "capture/probes/probe_watch.h"
#include "formats/format.h"
#include "model/error.h"

namespace rsvp {

class UsageError : public Error {
 public:
  using Error::Error;
};

struct OutputChoice {
  std::string path;  // "-" is standard output
  const Format* format = &kFormats.front();
};

struct Options {
  std::string target;  // a pid or a name; empty when there is a command
  std::vector<std::string> command;
  std::vector<OutputChoice> outputs;
  const Format* default_format = &kFormats.front();
  std::optional<Duration> duration;
  unsigned rate_hz = kDefaultRateHz;
  std::optional<Sampler> sampler;  // none for auto
  Query query;
  ProbeOptions probes;
  FrameRules frame_rules;
};

// What --help or --version asks to have printed.
struct Information {
  std::string text;
};

// Without the program's own name. Throws UsageError.
std::variant<Options, Information> parse_command_line(std::vector<std::string> arguments);

}  // namespace rsvp
