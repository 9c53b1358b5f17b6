#include "app/cli/unattended_options.h"

#include "analysis/wording/wording.h"
#include "app/cli/check_option.h"

namespace rsvp {
namespace {

constexpr std::uint64_t kMegabyte = 1U << 20U;

void refuse_beside(const CLI::App& app, std::string_view what, std::initializer_list<const char*> others) {
  for (const char* option : others) {
    if (app.count(option) > 0) throw UsageError(fmt::format("{}: leave {} out", what, option));
  }
}

}  // namespace

void add_unattended_options(CLI::App& app, OptionList& list, Options& options) {
  list.add_parsed("--watch", "FOLDER",
                  "no window; write an incident there when something is late, stuck or dies",
                  [&](const std::string& path) {
                    if (path.empty() || path == "-") throw UsageError("--watch needs the name of a folder");
                    options.watch.folder = path;
                  });
  list.add_parsed("--slower-than", "TIME", "with --watch: what counts as late; otherwise twice the usual",
                  [&](const std::string& text) {
                    options.watch.slower_than = parse_milliseconds("--slower-than", text);
                  });
  list.add_parsed("--folder-limit", "SIZE",
                  fmt::format("with --watch: the most that its files may take ({})",
                              bytes_text(static_cast<double>(options.watch.limit_bytes))),
                  [&](const std::string& text) {
                    const auto bytes = bytes_in(text, kMegabyte);
                    if (!bytes || *bytes < kMegabyte) {
                      throw UsageError(fmt::format(
                          "--folder-limit takes a size of at least 1 MB, such as 50MB or 2GB, not '{}'",
                          printable(text)));
                    }
                    options.watch.limit_bytes = *bytes;
                  });
  list.add_parsed("--push", "URL", "no window; send the profile to this Pyroscope server every ten seconds",
                  [&](const std::string& url) { options.push = push_destination(url); });
  app.add_option_function<std::vector<std::string>>(
         "--check",
         [&](const std::vector<std::string>& texts) {
           for (const std::string& text : texts) options.checks.push_back(parse_check(text));
         },
         "no window; exit with status 3 unless this holds in the JSON report; repeatable")
      ->option_text("'FIGURE < N'")
      ->allow_extra_args(false);
}

void check_unattended_options(const CLI::App& app, Options& options) {
  const bool watches = !options.watch.folder.empty();
  if (!watches) refuse_beside(app, "there is no --watch FOLDER", {"--slower-than", "--folder-limit"});
  if (!options.checks.empty()) refuse_beside(app, "--check needs a report", {"--terminal", "--stacks"});
  if (watches) {
    refuse_beside(app, "--watch writes only incidents",
                  {"--output", "--format", "--terminal", "--stacks", "--baseline", "--check"});
    if (options.query.measure().is_of_blocks)
      throw UsageError(
          "--watch cannot follow the heap: use --mode memory for page faults, or -o in place of --watch");
  }
  if (options.push) {
    refuse_beside(app, "--push has no live view", {"--terminal", "--stacks"});
    if (options.query.mode != Mode::Cpu) throw UsageError("--push sends only CPU profiles: leave --mode out");
    if (options.is_unattended())
      refuse_beside(app, "--push makes no report without --output", {"--format", "--baseline"});
  }
  if ((watches || options.push) && !options.names_running_processes() && options.command.empty()) {
    throw UsageError(
        fmt::format("{} needs a running program: {}", watches ? "--watch FOLDER" : "--push URL", kNoTarget));
  }
  if (options.is_unattended() && app.count("--rate") == 0) options.rate_hz = kUnattendedRateHz;
}

}  // namespace rsvp
