#include "ui/toolkit/graph.h"

#include <cmath>

#include "analysis/wording/wording.h"
#include "ui/timeline/time_axis.h"

namespace rsvp::ui {
namespace {

std::string value_text(double value, GraphUnit unit) {
  if (unit == GraphUnit::Cores) return whole_percent(value);
  if (unit == GraphUnit::Seconds) return time_text(from_seconds(value));
  if (unit == GraphUnit::PerSecond) return amount_text(value) + "/s";
  return bytes_text(value) + (unit == GraphUnit::BytesPerSecond ? "/s" : "");
}

// A round figure, which changes seldom and halves neatly.
double axis_top(std::span<const GraphPoint> series, const Graph& graph) {
  double peak = 0;
  for (const Curve& curve : graph.curves) {
    for (const GraphPoint& point : series) peak = std::max(peak, curve.value(point).value_or(0));
  }
  // The kernel counts CPU time in ticks, so one busy core can read as a little more.
  if (graph.unit == GraphUnit::Cores) return std::max(1.0, std::ceil(peak - 0.1));
  const bool is_decimal = graph.unit == GraphUnit::Seconds || graph.unit == GraphUnit::PerSecond;
  const double least = graph.unit == GraphUnit::Seconds ? 1e-6 : is_decimal ? 1 : 1024;
  for (double unit = least;; unit *= is_decimal ? 1000 : 1024) {
    for (const double step : {1, 2, 4, 6, 10, 20, 30, 40, 60, 80, 100, 150, 200, 300, 400, 600, 800}) {
      if (step * unit >= peak * 1.05) return step * unit;
    }
  }
}

// The highest value of each run of readings that share a pixel column, so that no spike is lost.
struct PlotStep {
  int left = 0;
  int right = 0;
  int y = 0;
};

std::vector<PlotStep> plot_steps(const Box& plot, const TimeAxis& time, std::span<const GraphPoint> series,
                                 const Curve& curve, double top) {
  std::vector<PlotStep> steps;
  for (const GraphPoint& point : series) {
    const std::optional<double> value = curve.value(point);
    if (!value) continue;
    const PlotStep step{
        time.x_of(point.time.after), time.x_of(point.time.until),
        plot.bottom() - static_cast<int>(std::lround(std::min(1.0, *value / top) * plot.height))};
    if (!steps.empty() && step.left == step.right) {
      steps.back().y = std::min(steps.back().y, step.y);
    } else {
      steps.push_back(step);
    }
  }
  return steps;
}

void draw_curve(Canvas& canvas, const Box& plot, const std::vector<PlotStep>& steps, const Curve& curve) {
  const Colour colour = curve.colour;
  const int pen = canvas.hairline();
  for (std::size_t i = 0; i < steps.size(); ++i) {
    PlotStep step = steps[i];
    const int from_y = i > 0 && steps[i - 1].right == step.left ? steps[i - 1].y : step.y;
    for (; i + 1 < steps.size() && steps[i + 1].y == step.y && steps[i + 1].left == step.right; ++i) {
      step.right = steps[i + 1].right;
    }
    if (curve.is_filled)
      canvas.fill({step.left, step.y, step.right - step.left, plot.bottom() - step.y}, colour.faded(56));
    canvas.fill({step.left, std::min(from_y, step.y), pen, std::abs(from_y - step.y) + pen}, colour);
    canvas.fill({step.left, step.y, step.right - step.left, pen}, colour);
  }
}

Phrase highest_values(std::span<const GraphPoint> series, const Graph& graph, const TimeRange& time) {
  Phrase values;
  for (const Curve& curve : graph.curves) {
    std::optional<double> highest;
    bool is_estimated = false;
    for (const GraphPoint& point : series) {
      if (!point.time.overlaps(time)) continue;
      highest = std::max(highest, curve.value(point));
      is_estimated = is_estimated || (graph.unit == GraphUnit::BytesPerSecond && point.traffic &&
                                      point.traffic->is_estimated);
    }
    if (!highest) continue;
    values += Phrase((values.spans.empty() ? "" : " ") + curve.name + " ", curve.colour) +
              figure((is_estimated ? "~" : "") + value_text(*highest, graph.unit));
  }
  return values;
}

Phrase draw_curves(Canvas& canvas, const Box& plot, const Box& axis, const View& view, const Graph& graph,
                   double top) {
  const std::span<const GraphPoint> series = view.resources->points;
  const TimeAxis time(plot, view);
  const auto draw_plot = [&] {
    if (axis.height > 0) time.draw_drop_marks(canvas);
    for (const Curve& curve : graph.curves)
      draw_curve(canvas, plot, plot_steps(plot, time, series, curve, top), curve);
  };
  return time.draw(canvas, axis, draw_plot,
                   [&](const TimeRange& under) { return highest_values(series, graph, under); });
}

}  // namespace

void draw_graph(Canvas& canvas, Box box, const View& view, const Graph& graph, int label_columns) {
  if (canvas.rows(box) < 3) return;
  const Box labels = box.take_left(label_columns * canvas.cell);
  box.take_left(canvas.gap());
  const Box axis = box.take_bottom(canvas.row());
  box.take_top(canvas.row() / 2);
  const Box& plot = box;

  const double top = axis_top(view.resources->points, graph);
  for (const int halves : {0, 1, 2}) {
    const int y = plot.bottom() - plot.height * halves / 2;
    canvas.fill({plot.x, y, plot.width, canvas.hairline()}, halves == 0 ? theme::kRule : theme::kGrid);
    if (halves == 1 && plot.height < 3 * canvas.row()) continue;
    const std::string text = halves == 0 ? "0" : value_text(top * halves / 2, graph.unit);
    canvas.write_right({labels.x, y - canvas.row() / 2, labels.width, canvas.row()}, {text, theme::kFaint});
  }
  draw_curves(canvas, plot, axis, view, graph, top);
}

std::string top_text(const View& view, const Graph& graph) {
  return value_text(axis_top(view.resources->points, graph), graph.unit);
}

Phrase draw_sparkline(Canvas& canvas, const Box& plot, const View& view, const Graph& graph) {
  return draw_curves(canvas, plot, {plot.x, plot.bottom(), plot.width, 0}, view, graph,
                     axis_top(view.resources->points, graph));
}

}  // namespace rsvp::ui
