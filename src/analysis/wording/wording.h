#pragma once

#include <cstdint>
#include <ctime>
#include <string>

#include "analysis/history/snapshot.h"
#include "analysis/process/rates.h"

// How figures are put into words, the same in the window and in reports.
namespace rsvp {

std::string count_text(std::uint64_t count);   // 12,345
std::string amount_text(double amount);        // 7, 950, 1.2k, 34k, 5.6M
std::string bytes_text(double bytes);          // 0 B, 1.5 KB, 298 MB; a step is 1,024
std::string duration_text(Duration duration);  // 250 ms, 4.7 s, 1:47, 2:03:09
std::string percent_text(double share);        // 41.1%

// These are in the local time zone.
std::tm local_time_of(Date date);
std::string date_text(Date date);      // 2027-01-04 17:06:20
std::string iso_date_text(Date date);  // 2027-01-04T17:06:20+01:00

// "1 sample", "1,234 samples".
std::string counted(std::uint64_t count, std::string_view noun);

// A count in a measure: "1,234" or "1.2 KB", and with its unit "1,234 samples" or "1.2 KB".
std::string count_text(const Measure& measure, std::uint64_t count);
std::string counted(const Measure& measure, std::uint64_t count);

// A sentence for a profile without samples.
std::string_view why_empty(const Snapshot& snapshot, const Measure& measure);

// "1 call/s", "2.3k calls/s".
std::string rate_text(double per_second, std::string_view noun);

// "120 minor page faults/s, 3 page-ins/s".
std::string faults_text(const Rates& rates);

// "perf", or "perf, 2 threads on ptrace".
std::string sampler_text(const Sampling& sampling);

// "exited with code 3", "was killed by signal 11 (SIGSEGV)", or "exited".
std::string exit_text(const ExitStatus& status);

}  // namespace rsvp
