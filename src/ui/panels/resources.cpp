#include "ui/panels/resources.h"

#include <array>
#include <cmath>

#include "analysis/warnings.h"
#include "analysis/wording.h"
#include "ui/panels/graph.h"

namespace rsvp::ui {
namespace {

constexpr int kLegendColumns = 17;

struct LegendRow {
  Phrase name;
  std::string value = kUnknownFigure;
  const Curve* curve = nullptr;  // of which a sample is shown
};
using Legend = std::array<LegendRow, 4>;

std::string traffic_name(TrafficKind kind) {
  return std::array{"disk", "network", "all"}.at(static_cast<std::size_t>(kind));
}

// Those of the range, or else of the last second.
std::optional<Rates> shown_rates(const View& view) {
  const ResourceView& resources = *view.resources;
  if (!view.state.timeline.range) return resources.recent;
  return resources.in_range ? std::optional(resources.in_range->rates) : std::nullopt;
}

Messages io_messages(const Metrics& metrics, int width, const View& view) {
  Messages messages(metrics, width);
  const std::optional<Rates>& recent = view.resources->recent;
  if (view.state.timeline.traffic != TrafficKind::Network)
    return messages.add(view.profile->warnings, Topic::Io);
  if (!recent || recent->network) return messages;
  return messages.add(
      view.is_recording ? "network traffic is unknown: it was not recorded" : no_network_figures().text,
      theme::kWarning);
}

// Returns the room that is left for the graph.
Box draw_legend(Canvas& canvas, const Box& box, const Legend& legend) {
  Box body = box.inset(canvas.cell, canvas.gap());
  Box column = body.take_left(kLegendColumns * canvas.cell);
  const int pitch = std::clamp(column.height / static_cast<int>(legend.size()), canvas.row(), canvas.strip());
  for (const LegendRow& row : legend) {
    Box line = column.take_top(pitch);
    if (row.curve != nullptr && line.height == pitch) {
      Box sample{line.x + 5 * canvas.cell + canvas.gap(), line.middle(), canvas.cell,
                 canvas.gap() + canvas.hairline()};
      if (row.curve->is_filled) sample = {sample.x, sample.y - canvas.gap(), sample.width, canvas.cell};
      canvas.fill(sample.take_top(canvas.hairline()), row.curve->colour);
      if (row.curve->is_filled) canvas.fill(sample, row.curve->colour.faded(90));
    }
    canvas.spread(line, row.name, figure(row.value));
  }
  body.take_left(2 * canvas.cell);
  return body;
}

Phrase memory_summary(const View& view) {
  const ResourceView& resources = *view.resources;
  const TimelineState& timeline = view.state.timeline;
  if (const std::optional<RangeFigures>& range = resources.in_range) {
    return figure((range->grown_bytes < 0 ? "-" : "+") + bytes_text(std::abs(range->grown_bytes))) +
           label(" · peak ") + figure(bytes_text(range->peak_bytes));
  }
  if (!resources.totals || timeline.range) return {};
  Phrase keys;
  if (!timeline.is_at_rest()) {
    keys = hint_before(Command::Back, view.is_recording ? "all" : "now") + label("  ");
  } else if (view.state.list_has_focus()) {
    keys = hint_before(Command::Left, "past") + label("  ");
  }
  return spare(1, keys) + label("peak ") +
         figure(bytes_text(static_cast<double>(view.snapshot->peak_resident_bytes)));
}

Phrase in_range_label(const View& view) {
  return view.state.timeline.range ? Phrase("in range", theme::kAccent) : Phrase();
}

void draw_memory(Canvas& canvas, Box box, const View& view) {
  canvas.begin_panel(box);
  const std::optional<Rates> rates = shown_rates(view);
  Legend legend{{{{"resident", theme::kAccent}}, {label("of RAM")}, {label("faults")}, {label("page-ins")}}};
  if (rates || (view.resources->totals && !view.state.timeline.range)) {
    const double resident =
        rates ? rates->resident_bytes : static_cast<double>(view.resources->totals->resident_bytes);
    const auto ram = static_cast<double>(view.snapshot->target.ram_bytes);
    legend[0].value = bytes_text(resident);
    if (ram > 0) legend[1].value = percent_text(resident / ram);
  }
  if (rates) {
    legend[2].value = amount_text(rates->minor_faults) + "/s";
    legend[3].value = amount_text(rates->page_ins) + "/s";
  }
  draw_strip(canvas, box, heading("MEMORY  ") + in_range_label(view), memory_summary(view));
  const std::array curves{
      Curve{"resident", theme::kAccent, true, [](const GraphPoint& point) { return point.resident_bytes; }}};
  draw_graph(canvas, draw_legend(canvas, box, legend), view, curves, "");
}

void draw_io(Canvas& canvas, Box box, const View& view) {
  canvas.begin_panel(box);
  const TrafficKind kind = view.state.timeline.traffic;
  const bool is_network = kind == TrafficKind::Network;
  const auto bytes_of = [](double Traffic::* way) {
    return [way](const GraphPoint& point) {
      return point.traffic ? std::optional((*point.traffic).*way) : std::nullopt;
    };
  };
  const std::array curves{Curve{is_network ? "in" : "read", theme::kRead, false, bytes_of(&Traffic::in)},
                          Curve{is_network ? "out" : "write", theme::kWrite, true, bytes_of(&Traffic::out)}};
  Legend legend{{{}, {}, {label("total")}, {label("calls")}}};
  for (std::size_t i = 0; i < curves.size(); ++i)
    legend.at(i) = {.name = {curves.at(i).name, curves.at(i).colour}, .curve = &curves.at(i)};

  const std::optional<Rates> rates = shown_rates(view);
  if (const std::optional<Traffic> flow = rates ? traffic_of(*rates, kind) : std::nullopt) {
    const auto text = [&](double bytes) {
      return (flow->is_estimated ? "~" : "") + bytes_text(bytes) + "/s";
    };
    legend[0].value = text(flow->in);
    legend[1].value = text(flow->out);
    legend[2].value = text(flow->in + flow->out);
  }
  if (is_network) {
    legend[3] = {{}, ""};
  } else if (rates && rates->io) {
    legend[3].value = amount_text(rates->io->calls) + "/s";
  }
  Phrase title = heading("I/O  ") + label(traffic_name(kind) + " ") + in_range_label(view);
  if (kind == TrafficKind::All && rates)
    title += spare(1, faint(" " + std::string(all_traffic_note(*rates))));
  draw_strip(canvas, box, title, hint_before(Command::ToggleTraffic, traffic_name(next_traffic(kind))));
  io_messages(canvas, box.width, view).draw(canvas, box);
  draw_graph(canvas, draw_legend(canvas, box, legend), view, curves, "/s");
}

}  // namespace

int resources_height(const Metrics& metrics, int width, const View& view, int body_rows) {
  return metrics.strip() + body_rows * metrics.row() + 2 * metrics.gap() +
         io_messages(metrics, width / 2, view).height();
}

void draw_resources(Canvas& canvas, Box box, const View& view) {
  const Box io = box.take_right(box.width / 2);
  draw_memory(canvas, box, view);
  draw_io(canvas, io, view);
  canvas.fill(box.take_right(canvas.hairline()), theme::kRule);
}

}  // namespace rsvp::ui
