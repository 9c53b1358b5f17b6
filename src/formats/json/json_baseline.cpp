#include <algorithm>

#include "analysis/wording/change_wording.h"
#include "base/text.h"
#include "formats/json/json_parts.h"

namespace rsvp {
namespace {

// Scripts depend on these. They are in the order of the enumerations.
constexpr auto kVerdictKeys = std::to_array<std::string_view>({"same", "better", "worse", "mixed"});
constexpr auto kFigureKeys =
    std::to_array<std::string_view>({"fps", "frame_median_ms", "frame_p99_ms", "dropped_per_minute",
                                     "median_ms", "p99_ms", "duration_ms", "cpu_ms", "peak_resident_bytes"});

// A request may cost less than a microsecond.
double to_millionths(double value) {
  return std::round(value * 1e6) / 1e6;
}

Json share_json(const Change& change) {
  return {{"before", to_millionths(change.before)},
          {"now", to_millionths(change.now)},
          {"change", to_millionths(change.difference())},
          {"noise", change.is_noise}};
}

Json amount_json(const Change& change) {
  Json json = share_json(change);
  json["percent"] = change.percent() ? Json(rounded(*change.percent())) : Json();
  return json;
}

Json function_json(const FunctionChange& row, Json json) {
  const char* unit = row.self.quantity == Quantity::Milliseconds ? "ms"
                     : row.self.quantity == Quantity::Bytes      ? "bytes"
                                                                 : "count";
  json["full_name"] = row.full_name;
  json[std::string("self_") + unit] = amount_json(row.self);
  json[std::string("total_") + unit] = amount_json(row.total);
  return json;
}

// As it was first released: in shares, and ordered by them.
Json functions_by_share(const Comparison& comparison) {
  struct Row {
    const FunctionChange* function;
    Change self;
    Change total;
  };
  std::vector<Row> rows;
  rows.reserve(comparison.functions.size());
  for (const FunctionChange& each : comparison.functions) {
    rows.push_back({&each, comparison.scale.share_change(each.before.self, each.now.self),
                    comparison.scale.share_change(each.before.total, each.now.total)});
  }
  std::ranges::stable_sort(rows, {}, [](const Row& row) {
    const Change& ranked = row.self.is_noise && !row.total.is_noise ? row.total : row.self;
    return std::tuple(row.self.is_noise, ranked.is_noise, -std::abs(ranked.difference()));
  });
  Json list = Json::array();
  for (const auto& [function, self, total] : rows) {
    list.push_back(function_json(*function, {{"name", function->name},
                                             {"module", function->module},
                                             {"self", share_json(self)},
                                             {"total", share_json(total)}}));
  }
  return list;
}

void add_figures(const Verdict& verdict, Json& baseline) {
  Json figures = Json::object();
  Json transactions = Json::array();
  Json worse = verdict.failure_now.empty() ? Json::array() : Json::array({"exit"});
  for (const FigureChange& each : verdict.figures) {
    const std::string_view key = kFigureKeys.at(static_cast<std::size_t>(each.figure));
    if (!each.change.is_noise && !each.is_better()) worse.push_back(key);
    if (each.figure == FigureChange::Figure::CallMedian) transactions.push_back({{"name", each.calls}});
    const bool is_of_calls =
        each.figure == FigureChange::Figure::CallMedian || each.figure == FigureChange::Figure::CallP99;
    (is_of_calls ? transactions.back() : figures)[key] = amount_json(each.change);
  }
  baseline["worse"] = std::move(worse);
  baseline["figures"] = std::move(figures);
  baseline["transactions"] = std::move(transactions);
}

Json cause_changes_json(const Verdict& verdict) {
  const auto side = [](const LostTime& loss) {
    return Json{{"count", loss.count}, {"lost_ms", milliseconds_of(loss.lost)}};
  };
  Json list = Json::array();
  for (const CauseChange& each : verdict.causes) {
    list.push_back({{"name", each.either().cause},
                    {"delayed", each.either().delayed},
                    {"state", each.before.count > 0 && each.now.count > 0 ? "both"
                              : !each.is_on_one_side                      ? "unknown"
                              : each.before.count == 0                    ? "new"
                                                                          : "gone"},
                    {"before", side(each.before)},
                    {"now", side(each.now)}});
  }
  return list;
}

}  // namespace

Json baseline_json(const Report& report) {
  if (!report.comparison) return {};
  const Comparison& comparison = *report.comparison;
  Json baseline{{"label", printable(comparison.label)},
                {"samples", comparison.baseline_total.samples},
                {"verdict", kVerdictKeys.at(static_cast<std::size_t>(comparison.verdict.kind))},
                {"per", name_of(comparison.unit.kind)},
                {"inferred_speed",
                 comparison.unit.inferred_speed ? Json(rounded(*comparison.unit.inferred_speed)) : Json()}};
  add_figures(comparison.verdict, baseline);
  baseline["causes"] = cause_changes_json(comparison.verdict);
  baseline["changes"] = Json::array();
  for (const FunctionChange& row : std::span(comparison.functions).first(comparison.changed))
    baseline["changes"].push_back(function_json(row, {{"name", row.name}, {"module", row.module}}));
  if (comparison.baseline_total.samples == 0 || report.profile.total.samples == 0)
    baseline["changes"] = nullptr;
  baseline["functions"] = functions_by_share(comparison);
  return baseline;
}

}  // namespace rsvp
