#include "ui/terminal/gauges.h"

#include <array>
#include <cmath>

#include "analysis/wording/wording.h"
#include "base/text.h"
#include "ui/requests/request_strip.h"
#include "ui/resources/resources.h"
#include "ui/terminal/cells.h"
#include "ui/timeline/time_axis.h"

namespace rsvp::ui {
namespace {

constexpr int kGaugeTextColumns = 46;
constexpr int kGaugeScaleColumns = 10;
constexpr int kLeastChartColumns = 10;
constexpr int kLeastScaledColumns = 50;

struct Reading {
  TimeRange time;
  double value = 0;
  Colour colour;
};

struct Gauge {
  std::array<Phrase, 2> lines;
  std::vector<Reading> readings;
  double top = 0;
  std::string top_text;

  double highest() const {
    return readings.empty() ? 0 : std::ranges::max(readings, {}, &Reading::value).value;
  }
};

Gauge cpu_gauge(const View& view) {
  Gauge gauge;
  for (const GraphPoint& point : view.resources->points)
    gauge.readings.push_back({point.time, point.cpu_load, theme::kRunning.faded(170)});
  // The kernel counts in ticks, so one busy core can read as a little more.
  gauge.top = std::max(1.0, std::ceil(gauge.highest() - 0.1));
  gauge.top_text = whole_percent(gauge.top);
  const std::optional<Rates>& rates = view.resources->shown;
  gauge.lines[0] = heading("CPU     ") + figure(rates ? whole_percent(rates->cpu_load) : kUnknownFigure) +
                   label(" of a core  ") + optional_part(1, totals_label(view)) + time_label(view);
  return gauge;
}

Gauge frame_gauge(const View& view) {
  Gauge gauge;
  const Duration longest = view.frames->longest;
  const auto& slices = view.frames->slices;
  for (const FrameSlice& slice : slices) {
    gauge.readings.push_back({{slice.begin, slice.end},
                              to_seconds(slice.longest),
                              slice.dropped > 0 ? drop_colour(slice.dropped, view.snapshot->frames.rules)
                                                : theme::kRunning.faded(170)});
  }
  const Duration top = view.frames->graph_top(3);
  gauge.top = to_seconds(top);
  gauge.top_text = (longest > top ? "≥" : "") + time_text(top);
  const auto known = [](Duration time) {
    return figure(time > Duration{} ? time_text(time) : kUnknownFigure);
  };
  gauge.lines = {heading("FRAME   ") + label("longest ") +
                     known(view.state.timeline.range ? view.frames->in_range.longest : longest),
                 label("expected ") + known(slices.empty() ? Duration{} : slices.back().expected)};
  return gauge;
}

Gauge latency_gauge(const View& view) {
  Gauge gauge;
  std::optional<Duration> longest;
  for (const GraphPoint& point : view.resources->points) {
    if (!point.longest_request) continue;
    gauge.readings.push_back({point.time, to_seconds(*point.longest_request), theme::kWrite.faded(170)});
    const std::optional<TimeRange>& range = view.state.timeline.range;
    if (!range || range->overlaps(point.time)) longest = std::max(longest, point.longest_request);
  }
  gauge.top = gauge.highest();
  gauge.top_text = time_text(from_seconds(gauge.top));
  gauge.lines[0] =
      heading("LATENCY ") + label("longest ") + figure(longest ? time_text(*longest) : kUnknownFigure);
  return gauge;
}

Gauge request_rate_gauge(const View& view) {
  Gauge gauge;
  for (const GraphPoint& point : view.resources->points) {
    if (point.request_rate)
      gauge.readings.push_back({point.time, *point.request_rate,
                                *point.request_rate > 0 ? theme::kRunning.faded(170) : theme::kRule});
  }
  gauge.top = std::max(1.0, gauge.highest());
  gauge.top_text = amount_text(gauge.top) + "/s";
  gauge.lines[0] = heading("RATE    ") + figure(request_rate_text(view)) + label("  ") + time_label(view);
  return gauge;
}

Gauge memory_gauge(const View& view) {
  const ResourceView& resources = *view.resources;
  Gauge gauge;
  for (const GraphPoint& point : resources.points)
    gauge.readings.push_back({point.time, point.resident_bytes, theme::kAccent.faded(170)});
  gauge.top = gauge.highest() * 1.15;
  gauge.top_text = bytes_text(gauge.top);

  const std::optional<Rates>& rates = view.resources->shown;
  const std::optional<double> resident = resources.resident_bytes;
  Phrase& first = gauge.lines[0];
  first = heading("MEMORY  ") + figure(resident ? bytes_text(*resident) : kUnknownFigure);
  if (const auto ram = static_cast<double>(view.snapshot->root().target.ram_bytes); resident && ram > 0)
    first += optional_part(2, label(" · ") + figure(percent_text(*resident / ram)) + label(" of RAM"));
  const double peak = resources.chosen ? resources.chosen->peak_bytes
                                       : static_cast<double>(view.snapshot->totals.peak_resident_bytes);
  if (resident) first += optional_part(4, label(" · peak ") + figure(bytes_text(peak)));
  if (rates) {
    gauge.lines[1] = figure(amount_text(rates->minor_faults)) + per_second(rates->minor_faults, "fault") +
                     optional_part(3, label(" · ") + figure(amount_text(rates->page_ins)) +
                                          per_second(rates->page_ins, "page-in"));
    if (const auto copies = rates->copy_on_write_faults)
      gauge.lines[1] += optional_part(5, label(" · ") + figure(amount_text(*copies)) + label(" COW/s"));
  }
  return gauge;
}

Gauge traffic_gauge(const View& view) {
  Gauge gauge;
  for (const GraphPoint& point : view.resources->points) {
    if (!point.traffic) continue;
    const double both = point.traffic->in + point.traffic->out;
    const Colour colour = point.traffic->out > point.traffic->in ? theme::kWrite : theme::kRead;
    gauge.readings.push_back({point.time, both, both > 0 ? colour : theme::kRule});
  }
  gauge.top = std::max(1024.0, gauge.highest() * 1.15);
  gauge.top_text = bytes_text(gauge.top) + "/s";

  const TrafficKind kind = view.state.timeline.traffic;
  const std::optional<Traffic>& flow = view.resources->traffic;
  const auto speed = [&](double Traffic::* way) {
    return figure(flow ? traffic_text(*flow, (*flow).*way) : kUnknownFigure);
  };
  constexpr std::array kTitles{"DISK", "NET ", "I/O "};
  const bool is_network = kind == TrafficKind::Network;
  gauge.lines[0] = heading(kTitles.at(static_cast<std::size_t>(kind))) + hint(Command::ToggleTraffic) +
                   Phrase(is_network ? " in " : " read ", theme::kRead) + speed(&Traffic::in) +
                   Phrase(is_network ? "  out " : "  write ", theme::kWrite) + speed(&Traffic::out);
  if (const auto calls = view.resources->io_calls)
    gauge.lines[1] = figure(amount_text(*calls)) + per_second(*calls, "read/write call");
  return gauge;
}

// Each column shows the highest of its readings, so that no spike is lost.
void draw_chart(Canvas& canvas, const Box& plot, const TimeAxis& axis, const Gauge& gauge) {
  std::vector<const Reading*> columns(static_cast<std::size_t>(canvas.columns(plot)));
  for (const Reading& reading : gauge.readings) {
    const int last = std::max(0, axis.x_of(reading.time.until) - plot.x - 1) / canvas.cell;
    for (int i = std::min(last, (axis.x_of(reading.time.after) - plot.x) / canvas.cell); i <= last; ++i) {
      if (columns[i] == nullptr || reading.value > columns[i]->value) columns[i] = &reading;
    }
  }
  const int all_eighths = 8 * canvas.rows(plot);
  for (int i = 0; i < std::ssize(columns) && gauge.top > 0; ++i) {
    if (columns[i] == nullptr) continue;
    const double share = std::min(1.0, columns[i]->value / gauge.top);
    Box place{plot.x + i * canvas.cell, plot.y, canvas.cell, plot.height};
    for (int left = std::max(1, static_cast<int>(std::lround(share * all_eighths))); left > 0; left -= 8) {
      canvas.write(place.take_bottom(canvas.row()),
                   {encode_utf8(block_from_below(left)), columns[i]->colour});
    }
  }
}

void draw_gauge(Canvas& canvas, Box box, const View& view, const Gauge& gauge, const Box& axis_row) {
  const bool has_chart = canvas.columns(box) >= kGaugeTextColumns + kLeastChartColumns;
  Box text = box.take_left(has_chart ? kGaugeTextColumns * canvas.cell : box.width);
  if (canvas.rows(text) > 1) {
    canvas.write_line(text, gauge.lines[0]);
    canvas.write_line(text, label("        ") + gauge.lines[1]);
  } else {
    const bool has_more = !gauge.lines[1].spans.empty();
    canvas.write(text, gauge.lines[0] + optional_part(1, label(has_more ? " · " : "") + gauge.lines[1]));
  }
  if (!has_chart) return;
  if (canvas.columns(box) >= kLeastScaledColumns) {
    Box scale = box.take_left(kGaugeScaleColumns * canvas.cell);
    if (!gauge.readings.empty()) canvas.write_right(scale.take_top(canvas.row()), faint(gauge.top_text));
  }
  box.take_left(canvas.cell);
  const TimeAxis axis(box, view);
  axis.draw(
      canvas, axis_row, [&] { draw_chart(canvas, box, axis, gauge); },
      [](const TimeRange&) { return Phrase(); });
}

}  // namespace

int gauges_height(const Metrics& metrics, int width, const View& view, int rows_each) {
  const int rows = (view.resources->requests ? 4 : 3) * rows_each + (rows_each > 1 ? 1 : 0);
  return rows * metrics.row() + io_messages(metrics, width, view).height();
}

void draw_gauges(Canvas& canvas, Box box, const View& view, int rows_each) {
  canvas.begin_panel(box);
  io_messages(canvas, box.width, view).draw(canvas, box);
  box = box.inset(canvas.cell);
  const int height = rows_each * canvas.row();
  if (view.resources->requests) {
    draw_gauge(canvas, box.take_top(height), view, latency_gauge(view), {});
    draw_gauge(canvas, box.take_top(height), view, request_rate_gauge(view), {});
  } else {
    draw_gauge(canvas, box.take_top(height), view,
               view.snapshot->frames.source ? frame_gauge(view) : cpu_gauge(view), {});
  }
  draw_gauge(canvas, box.take_top(height), view, memory_gauge(view), {});
  const Box last = box.take_top(height);
  draw_gauge(canvas, last, view, traffic_gauge(view), box);
}

}  // namespace rsvp::ui
