#include "formats/checks.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "base/text.h"
#include "formats/json/json_parts.h"

namespace rsvp {
namespace {

constexpr std::size_t kMostNamesOffered = 12;
constexpr std::size_t kOfferedNameLength = 80;

// The report lacks the figure. The text says why.
struct MissingFigure {
  std::string why;
};

std::string offer(std::vector<std::string> names, std::size_t most = kMostNamesOffered) {
  const bool has_more = names.size() > most;
  names.resize(std::min(names.size(), most));
  for (std::string& name : names) name = keep_start(name, kOfferedNameLength);
  return fmt::format("{}{}", fmt::join(names, ", "), has_more ? ", ..." : "");
}

// The first that is unambiguous comes first.
constexpr auto kNamingKeys =
    std::to_array<const char*>({"full_name", "path", "name", "function", "process", "pid"});

std::string text_at(const Json& entry, const char* key) {
  const auto found = entry.find(key);
  if (found == entry.end() || found->is_null()) return {};
  return found->is_string() ? found->get<std::string>() : found->dump();
}

const Json& entry_of(const Json& list, const std::string& name, const std::string& place) {
  if (!list.is_array()) throw MissingFigure{fmt::format("{} is not a list", place)};
  for (const char* key : kNamingKeys) {
    std::vector<const Json*> matches;
    for (const Json& entry : list) {
      const std::string text = text_at(entry, key);
      if (text == name ||
          (!text.empty() && name.ends_with(text) && text_at(entry, "module") + '!' + text == name))
        matches.push_back(&entry);
    }
    if (matches.size() == 1) return *matches.front();
    if (matches.empty()) continue;
    std::vector<std::string> choices;
    for (const Json* match : matches) {
      for (const char* other : {"full_name", "path", "pid"}) {
        if (const std::string text = text_at(*match, other); !text.empty() && text != name)
          choices.push_back(text);
      }
      if (text_at(*match, "full_name") == name) choices.push_back(text_at(*match, "module") + '!' + name);
    }
    throw MissingFigure{fmt::format("{} has {} entries called {}{}", place, matches.size(), name,
                                    choices.empty() ? "" : "; name one of " + offer(choices))};
  }
  std::vector<std::string> names;
  for (const Json& entry : list) {
    const std::string its = text_at(entry, entry.contains("name") ? "name" : "function");
    if (!its.empty()) names.push_back(its);
  }
  std::ranges::stable_partition(names,
                                [&](const std::string& its) { return its.find(name) != std::string::npos; });
  throw MissingFigure{
      fmt::format("{} has no {}{}", place, name, names.empty() ? "" : "; it has " + offer(names))};
}

const Json& member_of(const Json& object, const std::string& name, const std::string& place) {
  if (object.is_array())
    throw MissingFigure{fmt::format("{0} is a list: pick from it, as in {0}[NAME].{1}", place, name)};
  if (object.contains(name)) return object[name];
  std::vector<std::string> keys;
  if (object.is_object()) {
    for (const auto& [key, value] : object.items()) keys.push_back(key);
  }
  throw MissingFigure{fmt::format("{} has no {}{}", place.empty() ? "the report" : place, name,
                                  keys.empty() ? "" : "; it has " + offer(keys, keys.size()))};
}

double figure_at(const std::vector<Check::Step>& path, const Json& report) {
  const Json* value = &report;
  std::string place;
  for (const Check::Step& step : path) {
    const std::string name = printable(step.name);
    value = step.is_in_list ? &entry_of(*value, name, place) : &member_of(*value, name, place);
    place += step.is_in_list ? '[' + name + ']' : (place.empty() ? "" : ".") + name;
    if (value->is_null()) throw MissingFigure{fmt::format("this run has no {}", place)};
  }
  if (value->is_array()) return static_cast<double>(value->size());
  if (value->is_boolean()) return value->get<bool>() ? 1 : 0;
  if (value->is_object()) member_of(*value, "number of its own", place);
  if (!value->is_number()) throw MissingFigure{fmt::format("{} is not a number", place)};
  return value->get<double>();
}

bool relation_holds(double value, const Check& check) {
  switch (check.relation) {
    case Check::Relation::Below:
      return value < check.limit;
    case Check::Relation::AtMost:
      return value <= check.limit;
    case Check::Relation::Equal:
      return value == check.limit;
    case Check::Relation::AtLeast:
      return value >= check.limit;
    case Check::Relation::Above:
      break;
  }
  return value > check.limit;
}

}  // namespace

std::vector<CheckResult> evaluate(const std::vector<Check>& checks, const Json& report) {
  std::vector<CheckResult> results;
  for (const Check& check : checks) {
    CheckResult& result = results.emplace_back(CheckResult{printable(check.text)});
    try {
      result.value = figure_at(check.path, report);
      result.holds = relation_holds(*result.value, check);
    } catch (const MissingFigure& missing) {
      result.why_missing = missing.why;
    }
  }
  return results;
}

Json checks_json(const std::vector<CheckResult>& results) {
  Json list = Json::array();
  for (const CheckResult& result : results)
    list.push_back({{"check", result.check}, {"value", or_null(result.value)}, {"holds", result.holds}});
  return list;
}

bool all_hold(const std::vector<CheckResult>& results) {
  return std::ranges::all_of(results, &CheckResult::holds);
}

std::string result_text(const CheckResult& result) {
  return fmt::format("{}: {}", result.check,
                     result.value ? fmt::format("the figure is {}", *result.value) : result.why_missing);
}

}  // namespace rsvp
