#include "analysis/wording/wording.h"

#include <fmt/chrono.h>
#include <fmt/core.h>

#include <array>
#include <cmath>
#include <string_view>

namespace rsvp {
namespace {

std::string scaled_text(double value, double step, const std::array<std::string_view, 5>& units) {
  std::size_t unit = 0;
  for (; value >= 999.5 && unit + 1 < units.size(); ++unit) value /= step;
  return fmt::format("{:.{}f}{}", value, unit > 0 && value < 9.95 ? 1 : 0, units.at(unit));
}

}  // namespace

std::string count_text(std::uint64_t count) {
  std::string text = std::to_string(count);
  for (std::size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, 1, ',');
  return text;
}

std::tm local_time_of(Date date) {
  const std::time_t seconds = std::chrono::floor<std::chrono::seconds>(date.time_since_epoch()).count();
  std::tm local{};
  localtime_r(&seconds, &local);
  return local;
}

std::string date_text(Date date) {
  return fmt::format("{:%Y-%m-%d %H:%M:%S}", local_time_of(date));
}

std::string iso_date_text(Date date) {
  std::string text = fmt::format("{:%Y-%m-%dT%H:%M:%S%z}", local_time_of(date));
  return text.insert(text.size() - 2, ":");
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count_text(count), noun, count == 1 ? "" : "s");
}

std::string count_text(const Measure& measure, std::uint64_t count) {
  return measure.is_of_blocks ? bytes_text(static_cast<double>(count)) : count_text(count);
}

std::string counted(const Measure& measure, std::uint64_t count) {
  return measure.is_of_blocks ? count_text(measure, count) : counted(count, measure.noun);
}

std::string_view why_empty(const Snapshot& snapshot, const Measure& measure) {
  if (measure.is_of_blocks && !snapshot.heap.watch.is_on()) return "The heap is not being watched.";
  if (measure.mode == Mode::Heap && !snapshot.heap.watch.knows_live_bytes())
    return "Bursts give no live bytes.";
  return measure.why_empty;
}

std::string amount_text(double amount) {
  return scaled_text(amount, 1000, {"", "k", "M", "G", "T"});
}

std::string bytes_text(double bytes) {
  return scaled_text(bytes, 1024, {" B", " KB", " MB", " GB", " TB"});
}

std::string duration_text(Duration duration) {
  const double seconds = to_seconds(duration);
  if (seconds < 0.9995) return fmt::format("{:.0f} ms", seconds * 1000);
  if (seconds < 59.95) return fmt::format("{:.1f} s", seconds);
  const long whole = std::lround(seconds);
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

std::string percent_text(double share) {
  return fmt::format("{:.1f}%", share * 100);
}

std::string rate_text(double per_second, std::string_view noun) {
  const std::string amount = amount_text(per_second);
  return fmt::format("{} {}{}/s", amount, noun, amount == "1" ? "" : "s");
}

std::string faults_text(const Rates& rates) {
  const auto& copies = rates.copy_on_write_faults;
  return fmt::format("{}{}, {}", rate_text(rates.minor_faults, "minor page fault"),
                     copies ? fmt::format(" ({} copy-on-write)", amount_text(*copies)) : "",
                     rate_text(rates.page_ins, "page-in"));
}

std::string sampler_text(const Sampling& sampling) {
  const std::uint32_t moved = sampling.threads_on_ptrace;
  const std::string name(name_of(sampling.sampler, sampling.system));
  return moved == 0 ? name : fmt::format("{}, {} on ptrace", name, counted(moved, "thread"));
}

std::string exit_text(const ExitStatus& status) {
  if (status.signal) return fmt::format("was killed by signal {} ({})", *status.signal, status.signal_name);
  return status.code ? fmt::format("exited with code {}", *status.code) : "exited";
}

}  // namespace rsvp
