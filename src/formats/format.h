#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "formats/report.h"
#include "formats/runs_report.h"

namespace rsvp {

struct Format {
  enum class Kind : std::uint8_t {
    Text,
    Binary,
    Trace,      // it needs a history with more detail
    Recording,  // written as the run goes
  };

  std::string_view name;
  std::string_view ending;
  std::string (*write)(const Report&);  // null for a trace and a recording
  Kind kind = Kind::Text;
  // For a format that writes each stack in full: the report to write in place of one that would be too large.
  std::optional<Report> (*shorten)(const Report&) = nullptr;

  std::string (*write_runs)(const RunsReport&) = nullptr;  // null if it cannot hold several runs

  constexpr bool is_recording() const { return kind == Kind::Recording; }
};

// The first is the default.
inline constexpr std::array kFormats{
    Format{"text", ".txt", text_report, Format::Kind::Text, nullptr, text_runs_report},
    Format{"json", ".json", json_report, Format::Kind::Text, with_shorter_episode_stacks, json_runs_report},
    Format{"folded", ".folded", folded_report, Format::Kind::Text, with_shorter_profile_stacks},
    Format{"pprof", ".pb.gz", pprof_report, Format::Kind::Binary, with_shorter_profile_stacks},
    Format{"trace", ".trace.json", nullptr, Format::Kind::Trace},
    Format{"html", ".html", html_report, Format::Kind::Text, nullptr, html_runs_report},
    Format{"rsvp", ".rsvp", nullptr, Format::Kind::Recording},
};

}  // namespace rsvp
