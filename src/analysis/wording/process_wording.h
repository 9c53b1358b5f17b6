#pragma once

#include <string>

#include "analysis/process/process_rows.h"

// How processes are put into words, the same in the window and in reports.
namespace rsvp {

// "1 process", "1,234 processes".
std::string counted_processes(std::uint64_t count);

// "cc1 (PID 4242)", or for a pool "cc1 (1,234 processes)".
std::string process_title(const ProcessRecord& process);

// "cc1" for a name, and "cc1 (PID 4242)" for a pid.
std::string chosen_process_text(const Snapshot& snapshot, const std::string& name_or_pid);

// "worker of cc1 (PID 4242)". With only one process, it is the thread's name.
std::string thread_and_process_name(const Snapshot& snapshot, ThreadId thread);

// "alive", "exited with code 1", or for a pool "ended".
std::string process_state_text(const ProcessRecord& process);
// "3 alive, 12 ended".
std::string process_state_text(const ProcessGroup& group);

// The cells of a table of processes. An estimate starts with "~", and what is unknown is empty.
struct UsageTexts {
  std::string cpu_time;
  std::string resident;  // empty too once all have ended
  std::string peak;
  std::string read;  // through read and write calls, or on macOS from the disk
  std::string written;
};
UsageTexts usage_texts(const ProcessUsage& usage);

}  // namespace rsvp
