#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/time.h"
#include "model/ids.h"

namespace rsvp {

struct Target {
  Pid pid;
  std::string path;
  std::string arch;  // "x86-64"
  unsigned cores = 1;
  std::uint64_t ram_bytes = 0;
  Tid main_thread;  // none if it equals the pid

  bool is_main(Tid tid) const { return main_thread ? tid == main_thread : tid.value == pid.value; }
};

// All fields are empty if the system does not report how the process ended.
struct ExitStatus {
  std::optional<int> code;
  std::optional<int> signal;
  std::string signal_name;  // "SIGSEGV"
};

enum class ThreadState : std::uint8_t {
  Unknown,
  Running,  // on a CPU, or waiting for one
  Sleeping,
  DiskWait,  // uninterruptible
  Stopped,
  Ended,
};

struct IoCounters {
  std::uint64_t disk_read_bytes = 0;
  std::uint64_t disk_written_bytes = 0;
  std::uint64_t read_bytes = 0;  // all traffic through read and write calls
  std::uint64_t written_bytes = 0;
  std::uint64_t read_calls = 0;
  std::uint64_t write_calls = 0;
  bool is_disk_only = false;  // the last four are unknown
};

// Through IP sockets, since counting began.
struct NetworkCounters {
  std::uint64_t received_bytes = 0;
  std::uint64_t sent_bytes = 0;
  bool is_estimated = false;  // applies to the increase since the last reading
};

struct SystemCallCount {
  std::uint64_t calls = 0;  // since counting began
  // Grows with each reading that was estimated. At very high rates, calls are counted only part of the time.
  std::uint64_t estimates = 0;
  std::optional<std::uint64_t> mach_calls;  // those of them that go to Mach; the rest are Unix calls
};

// The target's counters, since the process started. Those that the system withholds are empty.
struct Resources {
  Duration cpu_time{};  // exact, whereas the next two come in coarse ticks
  Duration user_time{};
  Duration system_time{};
  std::uint64_t resident_bytes = 0;
  std::uint64_t minor_faults = 0;
  std::uint64_t page_ins = 0;
  std::uint32_t threads = 0;
  std::optional<IoCounters> io;
  std::optional<SystemCallCount> system_calls;
  Duration profiler_cpu_time{};  // rsvp's own
  std::optional<NetworkCounters> network;
  std::optional<std::uint64_t> copy_on_write_faults;  // among the minor ones
};

}  // namespace rsvp
