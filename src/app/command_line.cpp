#include "app/command_line.h"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "model/text.h"

namespace rsvp {
namespace {

constexpr std::string_view kUsage = R"(Shows, live, where a native program spends its time.

Usage: rsvp [options] <pid | name>
       rsvp [options] -- program [args...]
)";

constexpr std::string_view kExamples = R"(
Examples:
  sudo rsvp game                         watch the running program called game
  rsvp -- ./game --level 3               start it, and watch from the first instruction
  sudo rsvp -d 10 -o run.txt 4242        no window: a text report on ten seconds
  rsvp -o - --format folded -- ./tool    stacks for a flame graph

In the window, F1 lists the keys.
)";

template <class Field>
std::string list_of(Field field) {
  std::string text;
  for (const Format& format : kFormats) text += fmt::format("{}{}", text.empty() ? "" : ", ", format.*field);
  return text;
}

Duration parse_duration(const std::string& text) {
  constexpr double kLongestSeconds = 1e8;
  constexpr std::array<std::pair<std::string_view, double>, 5> kUnits{
      {{"", 1}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"h", 3600}}};
  double number = 0;
  const auto [end, error] =
      std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed);
  const auto* unit = std::ranges::find(kUnits, std::string_view(end), &decltype(kUnits)::value_type::first);
  const double seconds = error == std::errc{} && unit != kUnits.end() ? number * unit->second : 0;
  if (seconds > 0 && seconds <= kLongestSeconds)
    return std::chrono::round<Duration>(std::chrono::duration<double>(seconds));
  throw UsageError(fmt::format("--duration takes a time above zero, such as 10, 0.5, 500ms or 2m, not '{}'",
                               printable(text)));
}

unsigned parse_rate(const std::string& text) {
  unsigned rate = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), rate);
  if (error == std::errc{} && *end == '\0' && rate >= kMinRateHz && rate <= kMaxRateHz) return rate;
  throw UsageError(fmt::format("--rate takes a whole number of samples a second from {} to {}, not '{}'",
                               kMinRateHz, kMaxRateHz, printable(text)));
}

std::optional<Sampler> parse_sampler(const std::string& text) {
  if (text == "auto") return std::nullopt;
  for (const Sampler sampler : {Sampler::Perf, Sampler::Ptrace}) {
    if (text == name_of(sampler)) return sampler;
  }
  throw UsageError(fmt::format("--sampler takes auto, perf or ptrace, not '{}'", printable(text)));
}

const Format* parse_format(const std::string& name) {
  const auto* format = std::ranges::find_if(
      kFormats, [&](const Format& f) { return name == f.name || name == f.ending.substr(1); });
  if (format != kFormats.end()) return format;
  throw UsageError(
      fmt::format("--format takes one of {}, not '{}'", list_of(&Format::name), printable(name)));
}

OutputChoice parse_output(const std::string& path, const Format* chosen) {
  if (path.empty()) throw UsageError("--output needs a file name, or - for standard output");
  const std::string lower = CLI::detail::to_lower(path);
  // Trace Event files end in .json too, and are another format.
  const bool is_trace = lower.ends_with(".trace.json");
  for (const Format& format : kFormats) {
    if (lower.ends_with(format.ending) && !is_trace) return {path, &format};
  }
  if (chosen != nullptr) return {path, chosen};
  if (!std::filesystem::path(path).has_extension()) return {path};
  throw UsageError(fmt::format("no format ends like {}: use one of {}, or name one with --format",
                               printable(path), list_of(&Format::ending)));
}

void check_target(const std::vector<std::string>& targets, bool has_dashes, const Options& options) {
  if (has_dashes && options.command.empty()) throw UsageError("a program to run must follow --");
  if (has_dashes && !targets.empty()) {
    throw UsageError(fmt::format("give either a running process ({}) or a program after --, not both",
                                 printable(targets[0])));
  }
  if (!has_dashes && (targets.empty() || targets[0].empty()))
    throw UsageError("give the pid or name of a process, or a program after --");
  if (targets.size() > 1) {
    throw UsageError(
        fmt::format("give one process, not both {} and {}; to run a program with arguments, put -- before it",
                    printable(targets[0]), printable(targets[1])));
  }
}

std::string help_for(const CLI::App& app) {
  std::string text = fmt::format("{}\nOptions:\n", kUsage);
  for (const CLI::Option* option : app.get_options()) {
    if (!option->nonpositional()) continue;
    const std::string short_name =
        option->get_snames().empty() ? "" : fmt::format("-{},", option->get_snames()[0]);
    const std::string form =
        fmt::format("{:<3} --{} {}", short_name, option->get_lnames()[0], option->get_option_text());
    text += fmt::format("  {:<23} {}\n", form, option->get_description());
  }
  return text.append(kExamples);
}

}  // namespace

std::variant<Options, Information> parse_command_line(std::vector<std::string> arguments) {
  Options options;
  const auto dashes = std::ranges::find(arguments, "--");
  const bool has_dashes = dashes != arguments.end();
  if (has_dashes) options.command.assign(dashes + 1, arguments.end());
  arguments.erase(dashes, arguments.end());

  std::vector<std::string> targets;
  std::vector<std::string> outputs;
  std::string format;
  std::string duration;
  std::string rate = std::to_string(kDefaultRateHz);
  std::string sampler = "auto";
  std::string mode = "cpu";
  CLI::App app("", "rsvp");
  app.set_help_flag("-h,--help", "print this help");
  app.set_version_flag("--version", "rsvp " RSVP_VERSION, "print the version");
  app.add_option("target", targets);
  const auto add = [&](const std::string& names, auto& value, const std::string& kind,
                       const std::string& help) {
    app.add_option(names, value, help)->option_text(kind)->allow_extra_args(false);
  };
  add("-o,--output", outputs, "FILE",
      fmt::format("no window; write FILE ({}, or -) at the end; repeatable", list_of(&Format::ending)));
  add("--format", format, "NAME",
      fmt::format("the format where there is no ending: {}", list_of(&Format::name)));
  add("-d,--duration", duration, "TIME",
      "such as 10, 0.5, 500ms or 2m; otherwise until the target exits or Ctrl-C");
  add("-r,--rate", rate, "HZ", fmt::format("samples a second per running thread ({})", kDefaultRateHz));
  add("--sampler", sampler, "NAME", "auto, perf (never stops a thread) or ptrace (stacks of any depth)");
  add("--mode", mode, "NAME", "what the profile measures: cpu");
  add("--thread", options.query.threads, "NAME|TID", "only this thread; repeatable");
  add("--merge", options.query.merged_names, "FUNCTION",
      "give this function's time to its callers; repeatable");

  try {
    std::ranges::reverse(arguments);
    app.parse(arguments);
  } catch (const CLI::CallForHelp&) {
    return Information{help_for(app)};
  } catch (const CLI::CallForVersion& version) {
    return Information{fmt::format("{}\n", version.what())};
  } catch (const CLI::ParseError& error) {
    throw UsageError(printable(error.what()));
  }

  if (mode != "cpu")
    throw UsageError(
        fmt::format("--mode takes cpu, not '{}': this version measures CPU time only", printable(mode)));
  if (app.count("--duration") > 0) options.duration = parse_duration(duration);
  options.rate_hz = parse_rate(rate);
  options.sampler = parse_sampler(sampler);
  const Format* chosen = app.count("--format") > 0 ? parse_format(format) : nullptr;
  if (chosen != nullptr) options.default_format = chosen;
  for (const std::string& path : outputs) {
    const auto normal = [](const std::string& text) {
      return std::filesystem::path(text).lexically_normal();
    };
    if (std::ranges::count(outputs, normal(path), normal) > 1)
      throw UsageError(fmt::format("--output {} is given twice", printable(path)));
    options.outputs.push_back(parse_output(path, chosen));
  }
  check_target(targets, has_dashes, options);
  if (!has_dashes) options.target = targets[0];
  return options;
}

}  // namespace rsvp
