#include "app/cli/command_line.h"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "analysis/frames/frame_totals.h"
#include "app/cli/option_list.h"
#include "app/cli/unattended_options.h"
#include "base/text.h"
#include "platform/system.h"

namespace rsvp {
namespace {

constexpr std::string_view kUsage =
    R"(Shows, live, where a native program and its child processes spend their time.

Usage: rsvp [options] <pid | name>...
       rsvp [options] -- program [args...]
       rsvp [options] FILE.rsvp...
)";

constexpr std::string_view kExamples = R"(
Examples:
  sudo rsvp game                         watch the running program called game
  rsvp -- ./game --level 3               start it, and watch from the first instruction
  sudo rsvp -o build.txt -- make -j8     which steps set the length of a build
  sudo rsvp -d 10 -o run.txt 4242        no window: a text report on ten seconds
  rsvp -o - --format folded -- ./tool    stacks for a flame graph
  sudo rsvp nginx app redis-server       which requests are slow, and why
  sudo rsvp --stacks game                where it hangs, and whether that is a deadlock
  sudo rsvp --transaction handle server  why some calls of handle are slow
  sudo rsvp -o run.rsvp game             record it, to look at later with rsvp run.rsvp
  rsvp --baseline run.rsvp -- ./game     what has changed since then
  sudo rsvp --watch incidents game       leave it running, and explain each hitch or crash
  rsvp --open incidents                  which causes cost the most, over many recordings
  rsvp --check 'frames.p99_ms < 20' -- ./game --replay test.demo
  ssh host sudo rsvp --format rsvp -o - game | rsvp --open -

In the window, F1 lists the keys.
)";

Duration parse_duration(const std::string& text) {
  if (const auto duration = time_in(text, 1)) return *duration;
  throw UsageError(fmt::format(
      "--duration takes a time above zero, such as 10, 0.5, 500ms or 1m30s, not '{}'", printable(text)));
}

// "cpu, wait, wall or memory".
std::string mode_choices(std::string_view Measure::* text) {
  std::string choices;
  for (const Measure& measure : kMeasures)
    choices += fmt::format("{}{}",
                           choices.empty()                 ? ""
                           : &measure == &kMeasures.back() ? " or "
                                                           : ", ",
                           measure.*text);
  return choices;
}

Mode parse_mode(const std::string& text) {
  const auto* measure = std::ranges::find(kMeasures, plain_word(text), &Measure::name);
  if (measure != kMeasures.end()) return measure->mode;
  throw UsageError(fmt::format("--mode takes {}, not '{}'", mode_choices(&Measure::name), printable(text)));
}

WindowGeometry parse_geometry(const std::string& text) {
  constexpr int kLongestSide = 16'384;
  const std::string word = plain_word(text);
  const char* at = word.c_str();
  const char* const end = at + word.size();
  const auto number_after = [&](std::string_view mark, int least) -> std::optional<int> {
    if (!std::string_view(at).starts_with(mark)) return std::nullopt;
    int number = 0;
    const auto [next, error] = std::from_chars(at + mark.size(), end, number);
    if (error != std::errc{} || number < least || number > kLongestSide) return std::nullopt;
    at = next;
    return number;
  };
  const auto width = number_after("", 1);
  const auto height = number_after("x", 1);
  if (width && height && at == end) return {*width, *height};
  const auto x = number_after("+", -kLongestSide);
  const auto y = number_after("+", -kLongestSide);
  if (width && height && x && y && at == end) return {*width, *height, WindowGeometry::Corner{*x, *y}};
  throw UsageError(fmt::format(
      "--geometry takes a size in pixels and perhaps a place, such as 1280x720 or 600x900+0+0, not '{}'",
      printable(text)));
}

void add_target_options(CLI::App& app, OptionList& list, Options& options) {
  list.add_parsed("--cgroup", "PATH", "every process in this cgroup: a container, or a systemd unit",
                  [&](const std::string& path) {
                    if (path.empty())
                      throw UsageError("--cgroup needs a path, such as system.slice/nginx.service");
                    options.cgroup = path;
                  });
  app.add_flag("--no-children", options.no_children,
               "only the processes that are named, without their descendants");
}

// The options for frames, transactions and inputs.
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
                    rules.target = from_seconds(1 / fps);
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
        [&value, option = option](const std::string& text) { value = parse_milliseconds(option, text); });
  };
  add_limit("--slow-frame", rules.slow, usual.slow, "slow");
  add_limit("--frozen-frame", rules.frozen, usual.frozen, "frozen");
  list.add("--transaction", options.probes.transactions, "FUNCTION",
           "time each call of it, from entry to return; repeatable");
  list.add("--input-function", options.probes.inputs, "FUNCTION",
           "time from each call of it to the next frame; repeatable");
}

void check_frame_options(Options& options) {
  if (!options.opens_recordings()) options.frame_rules.over({});
  for (std::vector<std::string>* names : {&options.probes.transactions, &options.probes.inputs}) {
    if (std::ranges::count(*names, "") > 0)
      throw UsageError("--transaction and --input-function need the name of a function");
    std::ranges::sort(*names);
    names->erase(std::unique(names->begin(), names->end()), names->end());
  }
}

void add_recording_options(OptionList& list, std::vector<std::string>& paths, Options& options) {
  list.add("--open", paths, "PATH...",
           "look at a recording, or at several or a folder of them; - is standard input");
  list.add_parsed("--baseline", "FILE", "show what has changed since this recording",
                  [&](const std::string& path) {
                    if (path.empty())
                      throw UsageError("--baseline needs a file name, or - for standard input");
                    options.baseline = path;
                  });
}

void check_recording_options(const CLI::App& app, const Options& options) {
  if (!options.opens_recordings()) return;
  if (options.recording == "-" && options.baseline == "-")
    throw UsageError("--open and --baseline cannot both read standard input");
  for (const char* option : {"--rate", "--sampler", "--no-bursts", "--no-children", "--frame-function",
                             "--transaction", "--input-function"}) {
    if (app.count(option) > 0)
      throw UsageError(fmt::format("{} cannot change a recording: give it to the rsvp that records", option));
  }
}

void check_stacks_options(const CLI::App& app, const Options& options) {
  if (!options.prints_stacks) return;
  if (!options.names_running_processes())
    throw UsageError("--stacks needs the pid or name of a running process");
  for (const char* option : {"--output", "--format", "--terminal", "--duration", "--mode", "--baseline",
                             "--frame-function", "--transaction", "--input-function"}) {
    if (app.count(option) > 0)
      throw UsageError(fmt::format("--stacks prints one moment as text, and ends: leave {} out", option));
  }
}

std::optional<Sampler> parse_sampler(const std::string& text) {
  const std::string word = plain_word(text);
  // macOS leaves no choice.
  if (word == "auto")
    return own_system() == System::MacOs ? std::optional(Sampler::Suspending) : std::nullopt;
  for (const Sampler sampler : {Sampler::Perf, Sampler::Suspending}) {
    if (word == name_of(sampler, System::Linux) || word == name_of(sampler, own_system())) return sampler;
  }
  const char* choices = own_system() == System::MacOs ? "auto or mach" : "auto, perf or ptrace";
  throw UsageError(fmt::format("--sampler takes {}, not '{}'", choices, printable(text)));
}

void add_pids(const std::string& list, std::vector<std::string>& targets) {
  for (const std::string& part : CLI::detail::split(list, ',')) {
    targets.push_back(plain_word(part));
    if (targets.back().empty() || targets.back().find_first_not_of("0123456789") != std::string::npos) {
      throw UsageError(fmt::format("--pid takes a number, not '{}'; the name of a process needs no option",
                                   printable(list)));
    }
  }
}

// A recording needs no --open, and nor does a folder whose name has a slash. After --open, all are paths.
void take_recordings(std::vector<std::string> paths, std::vector<std::string>& targets, Options& options) {
  const auto is_folder = [](const std::string& path) {
    std::error_code ignored;
    return std::filesystem::is_directory(path, ignored);
  };
  const auto is_recording = [&, has_option = !paths.empty()](const std::string& target) {
    std::error_code ignored;
    return target == "-" || CLI::detail::to_lower(target).ends_with(".rsvp") ||
           (has_option ? std::filesystem::exists(target, ignored)
                       : target.find('/') != std::string::npos && is_folder(target));
  };
  std::ranges::copy_if(targets, std::back_inserter(paths), is_recording);
  std::erase_if(targets, is_recording);
  if (std::ranges::count(paths, "") > 0)
    throw UsageError("--open needs a file name, or - for standard input");
  if (paths.size() == 1 && !is_folder(paths.front())) {
    options.recording = paths.front();
  } else {
    options.runs = std::move(paths);
  }
}

void check_runs_options(const CLI::App& app, const Options& options) {
  if (options.runs.empty()) return;
  if (std::ranges::count(options.runs, "-") > 0)
    throw UsageError("standard input cannot be one of several recordings: save it first");
  for (const char* option : {"--baseline", "--terminal", "--duration", "--mode", "--stacks"}) {
    if (app.count(option) > 0)
      throw UsageError(fmt::format("{} works on one recording, not on several", option));
  }
  std::vector<const Format*> formats;
  if (options.outputs.empty()) formats.push_back(options.default_format);
  for (const OutputChoice& output : options.outputs) formats.push_back(output.format);
  for (const Format* format : formats) {
    if (format->write_runs == nullptr)
      throw UsageError(
          fmt::format("a report on several recordings is text, json or html, not {}", format->name));
  }
}

void check_target(const std::vector<std::string>& targets, bool has_dashes, const Options& options) {
  if (has_dashes && options.command.empty()) throw UsageError("a program to run must follow --");
  if (has_dashes && !targets.empty()) {
    throw UsageError(fmt::format("give either a running process ({}) or a program after --, not both",
                                 printable(targets[0])));
  }
  if (has_dashes && !options.cgroup.empty())
    throw UsageError("give either --cgroup or a program after --, not both");
  if (std::ranges::count(targets, "") > 0) throw UsageError(std::string(kNoTarget));
  if (options.opens_recordings() && (has_dashes || !targets.empty() || !options.cgroup.empty()))
    throw UsageError("give either a recording or a program to profile, not both");
}

std::string help_for(const CLI::App& app) {
  std::string text = fmt::format("{}\nOptions:\n", kUsage);
  for (const CLI::Option* option : app.get_options()) {
    if (!option->nonpositional()) continue;
    const std::string short_name =
        option->get_snames().empty() ? "" : fmt::format("-{},", option->get_snames()[0]);
    const std::string form =
        fmt::format("{:<3} --{} {}", short_name, option->get_lnames()[0], option->get_option_text());
    text += fmt::format("  {:<29} {}\n", form, option->get_description());
  }
  return text.append(kExamples);
}

std::variant<Options, Information> parse_arguments(std::vector<std::string> arguments) {
  Options options;
  const auto dashes = std::ranges::find(arguments, "--");
  const bool has_dashes = dashes != arguments.end();
  if (has_dashes) options.command.assign(dashes + 1, arguments.end());
  arguments.erase(dashes, arguments.end());

  std::vector<std::string> targets;
  std::vector<std::string> pids;
  std::vector<std::string> outputs;
  std::vector<std::string> recordings;
  std::string format;
  std::string duration;
  std::string rate = std::to_string(kDefaultRateHz);
  std::string sampler = "auto";
  std::string mode = "cpu";
  CLI::App app("", "rsvp");
  app.set_help_flag("-h,--help", "print this help");
  app.set_version_flag("--version", "rsvp " RSVP_VERSION, "print the version");
  app.add_option("target", targets);
  OptionList list(app);
  list.add("-p,--pid", pids, "PID[,PID]", "the same as bare pids");
  add_target_options(app, list, options);
  list.add("-o,--output", outputs, "FILE",
           fmt::format("no window; write FILE ({}, or -); repeatable", list_of_formats(&Format::ending)));
  list.add("--format", format, "NAME",
           fmt::format("the format where there is no ending: {}", list_of_formats(&Format::name)));
  list.add("-d,--duration", duration, "TIME",
           "such as 10, 0.5, 500ms or 1m30s; otherwise until the target exits or Ctrl-C");
  list.add("-r,--rate", rate, "HZ", fmt::format("samples a second per running thread ({})", kDefaultRateHz));
  list.add("--sampler", sampler, "NAME",
           own_system() == System::MacOs ? "auto or mach, which are the same"
                                         : "auto or perf, which never stop a thread; or ptrace, whose stops "
                                           "can break reads, writes and waits");
  app.add_flag("--no-bursts", options.no_bursts,
               "without root, sample all the time even if that slows the target");
  list.add("--mode", mode, "NAME", "what the profile measures: " + mode_choices(&Measure::help));
  app.add_flag("--kernel", options.query.with_kernel_frames, "show kernel frames below the program's own");
  app.add_flag("--interpreter", options.query.with_interpreter_frames, "show Python's own native frames too");
  app.add_flag("--idle-threads", options.query.with_idle_threads,
               "in wait and wall mode, show idle threads too");
  list.add("--process", options.query.processes, "NAME|PID", "show only this process; repeatable");
  list.add("--thread", options.query.threads, "NAME|TID", "only this thread; repeatable");
  list.add("--merge", options.query.merged_names, "FUNCTION",
           "give this function's time to its callers; repeatable");
  add_frame_options(list, options);
  add_recording_options(list, recordings, options);
  add_unattended_options(app, list, options);
  app.add_flag("--include-args", options.include_args,
               "put command lines, which can hold secrets, into files too");
  app.add_flag("--stacks", options.prints_stacks,
               "print every thread's stack now, with what it waits for, and end");
  app.add_flag("--terminal", options.terminal, "the live view in this terminal, instead of a window");
  list.add_parsed("--geometry", "WxH[+X+Y]", "the window's size and place, in pixels",
                  [&](const std::string& text) { options.geometry = parse_geometry(text); });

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

  for (const std::string& pid : pids) add_pids(pid, targets);
  take_recordings(recordings, targets, options);
  options.query.mode = parse_mode(mode);
  check_frame_options(options);
  check_recording_options(app, options);
  if (app.count("--duration") > 0) options.duration = parse_duration(duration);
  options.rate_hz =
      parse_number("--rate", "a whole number of samples a second", kMinRateHz, kMaxRateHz, rate, "hz");
  options.sampler = parse_sampler(sampler);
  const Format* chosen = app.count("--format") > 0 ? parse_format(format) : nullptr;
  if (chosen != nullptr) options.default_format = chosen;
  options.outputs = parse_outputs(outputs, chosen);
  if (options.terminal && !options.outputs.empty())
    throw UsageError("--output leaves out the live view: give either it or --terminal");
  check_target(targets, has_dashes, options);
  options.targets = targets;
  check_stacks_options(app, options);
  check_runs_options(app, options);
  check_unattended_options(app, options);
  return options;
}

// Without quotes, "-d 10 s" is three arguments.
std::vector<std::string> with_units_joined(std::vector<std::string> arguments) {
  const auto takes = [](std::string_view option, const std::string& value, const std::string& more) {
    if (option == "-r" || option == "--rate") return plain_word(more) == "hz";
    if (option == "--target-fps") return plain_word(more) == "fps";
    if (option == "--folder-limit") return !more.empty() && bytes_in(value + " " + more, 1);
    return (option == "--slower-than" || option == "-d" || option == "--duration" ||
            option == "--slow-frame" || option == "--frozen-frame") &&
           !more.empty() && time_in(value + " " + more, 1);
  };
  for (std::size_t i = 0; i + 2 < arguments.size() && arguments[i] != "--"; ++i) {
    while (i + 2 < arguments.size() && takes(arguments[i], arguments[i + 1], arguments[i + 2])) {
      arguments[i + 1] += " " + arguments[i + 2];
      arguments.erase(arguments.begin() + static_cast<std::ptrdiff_t>(i) + 2);
    }
  }
  return arguments;
}

}  // namespace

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

std::variant<Options, Information> parse_command_line(std::vector<std::string> arguments) {
  auto parsed = parse_arguments(with_units_joined(arguments));
  // If no target is left, the supposed unit was the target: a process may be called "s".
  const auto* options = std::get_if<Options>(&parsed);
  if (options != nullptr && !options->names_running_processes() && options->command.empty() &&
      !options->opens_recordings())
    return parse_arguments(std::move(arguments));
  return parsed;
}

}  // namespace rsvp
