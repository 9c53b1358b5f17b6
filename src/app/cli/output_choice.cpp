#include "app/cli/output_choice.h"

#include <CLI/CLI.hpp>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <ranges>

#include "app/cli/command_line.h"
#include "app/cli/option_list.h"
#include "base/text.h"
#include "platform/files/output_file.h"

namespace rsvp {
namespace {

// Endings in common use, beside each format's own.
constexpr auto kOtherEndings =
    std::to_array<std::pair<std::string_view, std::string_view>>({{".text", "text"},
                                                                  {".htm", "html"},
                                                                  {".collapsed", "folded"},
                                                                  {".pprof", "pprof"},
                                                                  {".pprof.gz", "pprof"}});

// By its name, or by one of its endings, with or without the dot. Null if there is none.
const Format* format_called(std::string_view word) {
  if (word.starts_with('.')) word.remove_prefix(1);
  for (const auto& [ending, name] : kOtherEndings) {
    if (word == ending.substr(1)) word = name;
  }
  const auto* format = std::ranges::find_if(
      kFormats, [&](const Format& f) { return word == f.name || word == f.ending.substr(1); });
  return format != kFormats.end() ? format : nullptr;
}

OutputChoice parse_output(const std::string& path, const Format* chosen) {
  if (path.empty()) throw UsageError("--output needs a file name, or - for standard output");
  const std::string lower = CLI::detail::to_lower(path);
  // The longest, since .trace.json ends in .json too.
  const auto matched = [&](const Format& format) {
    return lower.ends_with(format.ending) ? format.ending.size() : 0;
  };
  if (const auto* format = std::ranges::max_element(kFormats, {}, matched); matched(*format) > 0)
    return {path, format};
  if (chosen != nullptr) return {path, chosen};
  for (const auto& [ending, name] : kOtherEndings) {
    if (lower.ends_with(ending)) return {path, format_called(name)};
  }
  if (!std::filesystem::path(path).has_extension()) return {path};
  throw UsageError(fmt::format("no format ends like {}: use one of {}, or name one with --format",
                               printable(path), list_of_formats(&Format::ending)));
}

}  // namespace

std::string list_of_formats(std::string_view Format::* field) {
  return fmt::format("{}", fmt::join(kFormats | std::views::transform(field), ", "));
}

const Format* parse_format(const std::string& name) {
  if (const Format* format = format_called(plain_word(name))) return format;
  throw UsageError(
      fmt::format("--format takes one of {}, not '{}'", list_of_formats(&Format::name), printable(name)));
}

std::vector<OutputChoice> parse_outputs(std::vector<std::string> paths, const Format* chosen) {
  std::vector<OutputChoice> choices;
  std::ranges::replace_if(paths, [](const std::string& path) { return stream_named_by(path) == 1; }, "-");
  for (const std::string& path : paths) {
    const auto normal = [](const std::string& text) {
      return std::filesystem::path(text).lexically_normal();
    };
    if (std::ranges::count(paths, normal(path), normal) > 1)
      throw UsageError(fmt::format("--output {} is given twice", printable(path)));
    choices.push_back(parse_output(path, chosen));
  }
  return choices;
}

}  // namespace rsvp
