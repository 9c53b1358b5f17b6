#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "analysis/history/snapshot.h"

namespace rsvp {

// Per second.
struct IoRates {
  double disk_read_bytes = 0;
  double disk_written_bytes = 0;
  double read_bytes = 0;
  double written_bytes = 0;
  double calls = 0;           // of read and write
  bool is_disk_only = false;  // the last three are unknown
};

// Bytes per second.
struct Traffic {
  double in = 0;
  double out = 0;
  bool is_estimated = false;
};

// What the target did between two readings. Counts are per second; loads are shares of one core.
struct Rates {
  Timestamp time;  // of the later reading
  double cpu_load = 0;
  double profiler_load = 0;
  double resident_bytes = 0;  // at the later reading
  double minor_faults = 0;
  double page_ins = 0;
  std::optional<IoRates> io;
  std::optional<double> system_calls;
  bool system_calls_estimated = false;
  std::optional<Traffic> network;              // if it is empty, no_network_figures() tells why
  std::optional<double> mach_calls;            // among the system calls
  std::optional<double> copy_on_write_faults;  // among the minor ones
};

struct SystemCalls {
  std::uint64_t count = 0;
  bool is_estimated = false;
};

// An estimate is never less than the read and write calls, which the kernel always counts.
std::optional<SystemCalls> system_calls_between(const Resources& from, const Resources& to);

// What the target used between two readings, which may be far apart.
struct Usage {
  Timestamp since;  // the earlier reading; the later one is at rates.time
  Rates rates;
  double grown_bytes = 0;
  double peak_bytes = 0;
  Duration user_time{};
  Duration system_time{};
};

// A read() of a socket counts in both the I/O and the network figure, but a recv() only in the second. The
// overlap is unknown, so this takes the greater: it may be too low, but counts nothing twice.
std::optional<Traffic> all_traffic(const Rates& rates);
// What that figure covers, in a few words.
std::string_view all_traffic_note(const Rates& rates);

Rates rates_between(const ResourceReading& earlier, const ResourceReading& later);

// Averages over the last `span`, and over the whole run. Empty until there are two readings.
std::optional<Rates> recent_rates(const Snapshot& snapshot, Duration span);
std::optional<Rates> whole_run_rates(const Snapshot& snapshot);

// The indices of the last reading up to `after` and the first from `until` on, as far as there are any. The
// snapshot must have a reading.
std::pair<std::size_t, std::size_t> readings_around(const Snapshot& snapshot, Timestamp after,
                                                    Timestamp until);

// Between those readings, and over the whole run. Empty unless there are two.
std::optional<Usage> usage_around(const Snapshot& snapshot, Timestamp after, Timestamp until);
std::optional<Usage> whole_run_usage(const Snapshot& snapshot);

// "+60 MB", or "-1.5 KB".
std::string growth_text(const Usage& usage);

// The share of the time since `since` in which the target ran on no core, estimated from its CPU time between
// readings. If threads run in parallel, the true share can be higher.
std::optional<double> idle_share(const Snapshot& snapshot, Timestamp since);

}  // namespace rsvp
