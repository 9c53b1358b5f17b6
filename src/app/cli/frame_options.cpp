#include "app/cli/frame_options.h"

#include <algorithm>

#include "analysis/frames/frame_totals.h"

namespace rsvp {
namespace {

Duration parse_frame_time(std::string_view option, const std::string& text) {
  if (const auto time = time_in(text, 1e-3)) return *time;
  throw UsageError(fmt::format("{} takes a time above zero, such as 33 (milliseconds), 8.5ms or 1s, not '{}'",
                               option, printable(text)));
}

}  // namespace

void add_frame_options(OptionList& list, Options& options) {
  GivenFrameRules& rules = options.frame_rules;
  const FrameRules usual;
  const auto function_name = [](std::string_view option, const std::string& text) {
    if (text.empty()) throw UsageError(fmt::format("{} needs the name of a function", option));
    return text;
  };
  list.add_parsed("--frame-function", "FUNCTION", "each call of it ends a frame",
                  [&, function_name](const std::string& text) {
                    options.probes.frame_function = function_name("--frame-function", text);
                  });
  list.add_parsed("--target-fps", "N", "the frame rate to expect; otherwise the program's steady pace",
                  [&](const std::string& text) {
                    const double fps = parse_number("--target-fps", "a number of frames a second", 0.01,
                                                    10'000.0, text, "fps");
                    rules.target = std::chrono::round<Duration>(std::chrono::duration<double>(1 / fps));
                  });
  const auto add_drop = [&](const std::string& option, std::optional<unsigned>& value, unsigned otherwise,
                            std::string_view size) {
    list.add_parsed(option, "N", fmt::format("dropped frames that make a {} drop ({})", size, otherwise),
                    [&value, option = option](const std::string& text) {
                      value =
                          parse_number(option, "a whole number of frames", 1U, unsigned{kMostDropped}, text);
                    });
  };
  add_drop("--small-drop", rules.small_drop, usual.small_drop, "small");
  add_drop("--large-drop", rules.large_drop, usual.large_drop, "large");
  const auto add_limit = [&](const std::string& option, std::optional<Duration>& value, Duration otherwise,
                             std::string_view kind) {
    list.add_parsed(
        option, "MS", fmt::format("a longer frame is {} ({})", kind, to_milliseconds(otherwise)),
        [&value, option = option](const std::string& text) { value = parse_frame_time(option, text); });
  };
  add_limit("--slow-frame", rules.slow, usual.slow, "slow");
  add_limit("--frozen-frame", rules.frozen, usual.frozen, "frozen");
  list.add("--transaction", options.probes.transactions, "FUNCTION",
           "time each call of it, from entry to return; repeatable");
  list.add("--input-function", options.probes.inputs, "FUNCTION",
           "time from each call of it to the next frame; repeatable");
}

void check_frame_options(Options& options) {
  if (options.recording.empty()) options.frame_rules.over({});
  for (std::vector<std::string>* names : {&options.probes.transactions, &options.probes.inputs}) {
    if (std::ranges::count(*names, "") > 0)
      throw UsageError("--transaction and --input-function need the name of a function");
    std::ranges::sort(*names);
    names->erase(std::unique(names->begin(), names->end()), names->end());
  }
}

FrameRules GivenFrameRules::over(const FrameRules& others) const {
  const FrameRules rules{target ? target : others.target, small_drop.value_or(others.small_drop),
                         large_drop.value_or(others.large_drop), slow.value_or(others.slow),
                         frozen.value_or(others.frozen)};
  if (rules.small_drop > rules.large_drop) {
    throw UsageError(fmt::format("--small-drop ({}) is above --large-drop ({}): raise that too",
                                 rules.small_drop, rules.large_drop));
  }
  if (rules.slow > rules.frozen) {
    throw UsageError(fmt::format("--slow-frame ({} ms) is above --frozen-frame ({} ms): raise that too",
                                 to_milliseconds(rules.slow), to_milliseconds(rules.frozen)));
  }
  return rules;
}

}  // namespace rsvp
