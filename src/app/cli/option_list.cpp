#include "app/cli/option_list.h"

#include <algorithm>
#include <array>

namespace rsvp {
namespace {

struct TimeUnit {
  double seconds;
  std::array<std::string_view, 5> names;
};

constexpr auto kTimeUnits = std::to_array<TimeUnit>({
    {3600, {"h", "hr", "hrs", "hour", "hours"}},
    {60, {"m", "min", "mins", "minute", "minutes"}},
    {1, {"s", "sec", "secs", "second", "seconds"}},
    {1e-3, {"ms", "msec", "msecs", "millisecond", "milliseconds"}},
});

std::string_view take_run_of(std::string_view characters, std::string_view& text) {
  const std::string_view run = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(run.size());
  return run;
}

}  // namespace

std::optional<Duration> time_in(const std::string& text, double bare_unit) {
  constexpr double kLongestSeconds = 1e8;
  const std::string words = plain_word(text);
  std::string_view rest = words;
  double seconds = 0;
  // Each unit is smaller than the one before.
  for (const TimeUnit* unit = kTimeUnits.begin(); !rest.empty(); ++unit) {
    double number = 0;
    const auto after = read_number(rest, number, "0123456789.");
    if (!after) return std::nullopt;
    rest = *after;
    if (rest.empty() && unit == kTimeUnits.begin()) {
      seconds = number * bare_unit;
      break;
    }
    take_run_of(" ", rest);
    const std::string_view name = take_run_of("abcdefghijklmnopqrstuvwxyz", rest);
    take_run_of(" ", rest);
    unit = std::find_if(unit, kTimeUnits.end(),
                        [&](const TimeUnit& each) { return std::ranges::count(each.names, name) > 0; });
    if (unit == kTimeUnits.end()) return std::nullopt;
    seconds += number * unit->seconds;
  }
  if (seconds <= 0 || seconds > kLongestSeconds) return std::nullopt;
  return from_seconds(seconds);
}

Duration parse_milliseconds(std::string_view option, const std::string& text) {
  if (const auto time = time_in(text, 1e-3)) return *time;
  throw UsageError(fmt::format("{} takes a time above zero, such as 33 (milliseconds), 8.5ms or 1s, not '{}'",
                               option, printable(text)));
}

std::optional<std::uint64_t> bytes_in(const std::string& text, std::uint64_t bare_unit) {
  constexpr double kMostBytes = 1e18;
  constexpr std::string_view kPrefixes = "bkmgt";
  const std::string word = plain_word(text);
  double number = 0;
  const auto after = read_number(word, number, "0123456789.");
  if (!after) return std::nullopt;
  const std::string unit = plain_word(*after);
  const std::size_t steps = unit.empty() ? 0 : kPrefixes.find(unit.front());
  const std::string ending = unit.empty() ? "" : unit.substr(1);
  const bool ends_well = ending.empty() || (steps > 0 && (ending == "b" || ending == "ib"));
  if (steps == std::string_view::npos || !ends_well) return std::nullopt;
  number *= static_cast<double>(unit.empty() ? bare_unit : std::uint64_t{1} << (10 * steps));
  return number <= kMostBytes ? std::optional(static_cast<std::uint64_t>(number)) : std::nullopt;
}

}  // namespace rsvp
