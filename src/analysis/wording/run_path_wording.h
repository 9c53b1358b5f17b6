#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/paths/run_path.h"

// How the critical path of the whole run is put into words, the same in each report.
namespace rsvp {

struct RunPathRow {
  Duration length{};
  std::string name;                       // "cc1plus (PID 4711)", or for a sum "cc1plus, 12 processes"
  std::string doing;                      // "running, mostly in parse_expr"
  std::string command_line;               // shortened; empty for a sum, or if it may not be shown
  Activity activity = Activity::Unknown;  // that has the most time
  StackId stack;                          // that `doing` names for that activity; may be none
  Timestamp begin;
};

struct RunPathWords {
  Duration length{};
  std::string summary;  // "12.4 s through 37 processes: 11.9 s running, 310 ms runnable, 190 ms waiting"
  std::vector<std::string> notes;  // on what is inferred or unknown
  std::vector<RunPathRow> programs;
  std::string other_programs;  // "120 ms in 4 other programs", or empty
  std::vector<RunPathRow> steps;
  std::string other_steps;
};

// "0.25 ms", "310 ms", "4.2 s", "1:47".
std::string run_time_text(Duration time);

// None if the run has no such path, or only one process, of which the profile says more.
std::optional<RunPathWords> run_path_words(const Snapshot& snapshot, std::size_t most_programs,
                                           std::size_t most_steps);

}  // namespace rsvp
