#include "app/cli/check_option.h"

#include <cmath>

#include "app/cli/option_list.h"

namespace rsvp {
namespace {

[[noreturn]] void refuse_check(const std::string& text, std::string_view why) {
  throw UsageError(
      fmt::format("--check '{}' {}: write it in quotes, as in 'frames.p99_ms < 20' or "
                  "'functions[parse].total_ms < 5'",
                  printable(text), why));
}

// A name can have brackets and dots of its own, as operator[] and Level.load do.
std::optional<std::vector<Check::Step>> parse_path(std::string_view rest) {
  std::vector<Check::Step> path;
  if (rest.starts_with('.')) rest.remove_prefix(1);  // as in jq
  while (!rest.empty()) {
    const std::string_view key = rest.substr(0, rest.find_first_of(".["));
    if (key.empty() || key.find_first_of("<>=!") != std::string_view::npos) return std::nullopt;
    path.push_back({CLI::detail::trim_copy(std::string(key))});
    rest.remove_prefix(key.size());
    if (rest.starts_with('[')) {
      std::size_t end = 1;
      for (int depth = 1; depth > 0; ++end) {
        if (end == rest.size()) return std::nullopt;
        depth += rest[end] == '[' ? 1 : rest[end] == ']' ? -1 : 0;
      }
      std::string name = CLI::detail::trim_copy(std::string(rest.substr(1, end - 2)));
      if (name.size() > 1 && name.front() == name.back() && (name[0] == '"' || name[0] == '\''))
        name = name.substr(1, name.size() - 2);
      if (name.empty()) return std::nullopt;
      path.push_back({name, true});
      rest.remove_prefix(end);
    }
    if (!rest.empty() && (rest.size() == 1 || rest.front() != '.')) return std::nullopt;
    rest.remove_prefix(rest.empty() ? 0 : 1);
  }
  return path.empty() ? std::nullopt : std::optional(path);
}

// A unit is taken where the figure's name tells its own.
std::optional<double> parse_limit(const std::string& text, const std::vector<Check::Step>& path) {
  const std::string word = plain_word(text);
  double number = 0;
  const auto unit = read_number(word, number);
  if (!unit || !std::isfinite(number)) return std::nullopt;
  const std::string rest = plain_word(*unit);
  const std::string& last = path.back().name;
  if (rest.empty() || (rest == "%" && last == "percent") || (rest == "fps" && last.ends_with("fps")))
    return number;
  const bool is_of_change = path.size() > 1 && (last == "before" || last == "now" || last == "change");
  const std::string& figure = is_of_change ? path[path.size() - 2].name : last;
  if (const auto time = figure == "ms" || figure.ends_with("_ms") ? time_in("1" + rest, 1) : std::nullopt)
    return number * to_milliseconds(*time);
  if (const auto bytes = figure.ends_with("bytes") ? bytes_in("1" + rest, 1) : std::nullopt)
    return number * static_cast<double>(*bytes);
  return std::nullopt;
}

}  // namespace

Check parse_check(const std::string& text) {
  constexpr auto kRelations =
      std::to_array<std::pair<std::string_view, Check::Relation>>({{"<=", Check::Relation::AtMost},
                                                                   {">=", Check::Relation::AtLeast},
                                                                   {"==", Check::Relation::Equal},
                                                                   {"<", Check::Relation::Below},
                                                                   {">", Check::Relation::Above},
                                                                   {"=", Check::Relation::Equal}});
  // The last, since a template's name has these signs too.
  const std::size_t sign = text.find_last_of("<>=");
  if (sign == std::string::npos || text.find(']', sign) != std::string::npos)
    refuse_check(text, "has no < or >");
  const std::string_view left = std::string_view(text).substr(0, sign + 1);
  const auto* relation =
      std::ranges::find_if(kRelations, [&](const auto& each) { return left.ends_with(each.first); });
  const std::string figure = CLI::detail::trim_copy(text.substr(0, left.size() - relation->first.size()));
  const auto path = parse_path(figure);
  if (!path) refuse_check(text, "does not name one figure before one < or >");
  const auto limit = parse_limit(text.substr(sign + 1), *path);
  if (!limit)
    refuse_check(text, "does not end in a number, such as 0.5, or has a unit that its figure does not");
  return {CLI::detail::trim_copy(text), *path, relation->second, *limit};
}

}  // namespace rsvp
