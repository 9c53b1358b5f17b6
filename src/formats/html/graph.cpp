#include "formats/html/graph.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>

#include "analysis/wording/wording.h"
#include "formats/html/parts.h"
#include "formats/json/json_parts.h"

namespace rsvp::html {
namespace {

constexpr int kMostTicks = 8;

// The least of the steps, times a power of ten, that is no less than the value.
double round_up(double value, std::initializer_list<double> steps) {
  const double power = std::pow(10, std::floor(std::log10(value)));
  for (const double step : steps) {
    if (step * power >= value) return step * power;
  }
  return 10 * power;
}

double round_top(double value, Unit unit) {
  const bool is_binary = unit == Unit::Bytes || unit == Unit::BytesPerSecond;
  const double scale = is_binary ? std::pow(1024, std::floor(std::log2(value) / 10)) : 1;
  if (is_binary && value / scale > 800) return 1024 * scale;
  // Half of anything less would be in the next smaller unit, and not round there.
  if (is_binary && value / scale <= 2) return 2 * scale;
  return round_up(value / scale, {1, 1.2, 1.6, 2, 3, 4, 6, 8}) * scale;
}

std::string level_text(double value, Unit unit) {
  if (unit == Unit::Percent) return fmt::format("{:g}%", value);
  if (unit == Unit::Milliseconds) return fmt::format("{:g} ms", value);
  return bytes_text(value) + (unit == Unit::BytesPerSecond ? "/s" : "");
}

// Both axes of the drawing run from 0 to 100.
struct Scale {
  double from = 0;
  double to = 0;
  double top = 0;

  double x(double seconds) const { return (seconds - from) / (to - from) * 100; }
  double y(double value) const { return 100 - std::min(value / top, 1.0) * 100; }
};

Markup series_shapes(const Graph& graph, std::size_t index, const Scale& scale) {
  const std::string_view style = graph.series[index].style;
  std::string path;
  for (const Column& column : graph.columns) {
    const double y = scale.y(column.values.at(index));
    if (graph.has_bars) {
      if (y < 100)
        path += fmt::format("M{:.2f} 100V{:.1f}H{:.2f}V100", scale.x(column.from), y, scale.x(column.to));
      continue;
    }
    path += path.empty() ? fmt::format("M{:.2f} ", scale.x(column.from)) : "V";
    path += fmt::format("{:.1f}H{:.2f}", y, scale.x(column.to));
  }
  if (graph.has_bars) return Markup("<path class='bars {}' d='{}'/>", style, path);
  return Markup("<path class='area {0}' d='{1}V100H{2:.2f}Z'/><path class='line {0}' d='{1}'/>", style, path,
                scale.x(graph.columns.front().from));
}

}  // namespace

Markup axis(double from, double to, std::string_view unit) {
  Markup labels;
  const double step = to > from ? round_up((to - from) / kMostTicks, {1, 2, 5}) : 0;
  for (int i = 0; step > 0 && i <= kMostTicks; ++i) {
    const double value = (std::ceil(from / step) + i) * step;
    const double x = Scale{from, to}.x(value);
    if (x > 100) break;
    labels.add(
        "<line x1='{0:.2f}%' x2='{0:.2f}%' y2='4'/><text x='{0:.2f}%' y='16' text-anchor='{1}'>{2:g} "
        "{3}</text>",
        x, x < 2 ? "start" : (x > 96 ? "end" : "middle"), value, unit);
  }
  return Markup("<svg class='axis'>{}</svg>", labels);
}

Markup draw(const Graph& graph, double from, double to) {
  double highest = graph.least_top;
  for (const Column& column : graph.columns) highest = std::max(highest, std::ranges::max(column.values));
  const Scale scale{std::min(from, graph.columns.front().from),
                    std::max({to, graph.columns.back().to, from + 0.001}),
                    round_top(graph.most_top > 0 ? std::min(highest, graph.most_top) : highest, graph.unit)};

  Markup keys;
  Markup shapes;
  for (std::size_t i = 0; i < graph.series.size(); ++i) {
    if (!graph.series[i].label.empty()) keys += key(graph.series[i].style, graph.series[i].label);
    shapes += series_shapes(graph, i, scale);
  }
  Json points = Json::array();
  for (const Column& column : graph.columns)
    points.push_back({rounded(scale.x(column.from)), rounded(scale.x(column.to)), column.text});

  Markup figure(
      "<figure class='graph{}'>\n<figcaption><h3>{}</h3><p>{}</p><p class='keys'>{}</p></figcaption>\n",
      graph.has_bars ? " wide" : "", graph.title, graph.remark, keys);
  figure.add("<div class='levels'><span>{}{}</span><span>{}</span><span>0</span></div>\n",
             highest > scale.top ? "≥" : "", level_text(scale.top, graph.unit),
             level_text(scale.top / 2, graph.unit));
  figure.add(
      "<div class='plot'><svg viewBox='0 0 100 100' preserveAspectRatio='none' role='img' aria-label='{}'>"
      "<path class='grid' d='M0 0H100M0 50H100M0 100H100'/>{}</svg></div>\n",
      graph.title, shapes);
  figure.add("{}{}</figure>\n", axis(scale.from, scale.to, "s"), Markup::data(points.dump()));
  return figure;
}

}  // namespace rsvp::html
