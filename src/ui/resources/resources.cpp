#include "ui/resources/resources.h"

#include <array>

#include "analysis/wording/warnings.h"
#include "analysis/wording/wording.h"
#include "ui/toolkit/graph.h"
#include "ui/warnings/dismissal.h"

namespace rsvp::ui {
namespace {

constexpr int kLegendColumns = 17;
constexpr int kQuietIoColumns = 26;
constexpr int kByteLabelColumns = 6;

struct LegendRow {
  Phrase name;
  std::string value = kUnknownFigure;
};

// What either panel shows, whatever its shape.
struct ResourcePanel {
  Phrase title;
  Phrase summary;                   // with the keys
  std::array<LegendRow, 4> legend;  // the curves' rows first
  Phrase headline;                  // in place of the legend
  Graph graph;
};

std::string traffic_name(TrafficKind kind) {
  return std::array{"disk", "network", "all"}.at(static_cast<std::size_t>(kind));
}

// Returns the space that is left for the graph.
Box draw_legend(Canvas& canvas, const Box& box, const ResourcePanel& panel) {
  const auto& legend = panel.legend;
  const std::vector<Curve>& curves = panel.graph.curves;
  Box body = box.inset(canvas.cell, canvas.gap());
  Box column = body.take_left(kLegendColumns * canvas.cell);
  const int pitch = std::clamp(column.height / static_cast<int>(legend.size()), canvas.row(), canvas.strip());
  const int name_columns = std::max(legend[0].name.columns(), legend[1].name.columns());
  for (std::size_t i = 0; i < legend.size(); ++i) {
    const Box line = column.take_top(pitch);
    if (curves.size() > 1 && i < curves.size() && line.height == pitch) {
      Box sample{line.x + name_columns * canvas.cell + canvas.gap(), line.middle(), canvas.cell,
                 canvas.gap() + canvas.hairline()};
      if (curves[i].is_filled) sample = {sample.x, sample.y - canvas.gap(), sample.width, canvas.cell};
      canvas.fill(sample.take_top(canvas.hairline()), curves[i].colour);
      if (curves[i].is_filled) canvas.fill(sample, curves[i].colour.faded(90));
    }
    canvas.spread(line, legend.at(i).name, figure(legend.at(i).value));
  }
  body.take_left(2 * canvas.cell);
  return body;
}

Phrase memory_summary(const View& view) {
  const ResourceView& resources = *view.resources;
  const TimelineState& timeline = view.state.timeline;
  if (const std::optional<Usage>& range = resources.chosen; range && timeline.range)
    return optional_part(3, label("change ")) + figure(growth_text(*range)) + counted_time_label(view) +
           optional_part(2, label(" · peak ") + figure(bytes_text(range->peak_bytes)));
  if (!resources.totals || timeline.range) return {};
  Phrase keys;
  if (!timeline.is_default()) {
    keys = hint_before(Command::Back, view.is_recording ? "whole run" : "back to now") + label("  ");
  } else if (view.state.list_has_focus()) {
    keys = hint_before(Command::Left, "look back") + label("  ");
  }
  return optional_part(3, keys) +
         optional_part(
             2, label("peak ") +
                    figure(bytes_text(static_cast<double>(view.snapshot->totals.peak_resident_bytes))));
}

ResourcePanel memory_panel(const View& view) {
  const std::optional<Rates>& rates = view.resources->shown;
  ResourcePanel panel{
      .title =
          heading("MEMORY  ") + optional_part(1, totals_label(view)) + optional_part(4, time_label(view)),
      .summary = memory_summary(view),
      .legend = {{{{"resident", theme::kAccent}}, {label("of RAM")}, {label("faults")}, {label("page-ins")}}},
      .graph = memory_graph(view)};
  auto& legend = panel.legend;
  if (const std::optional<double> resident = view.resources->resident_bytes) {
    const auto ram = static_cast<double>(view.snapshot->root().target.ram_bytes);
    legend[0].value = bytes_text(*resident);
    if (ram > 0) legend[1].value = percent_text(*resident / ram);
  }
  if (rates) {
    legend[2].value = amount_text(rates->minor_faults) + "/s";
    legend[3].value = amount_text(rates->page_ins) + "/s";
    if (const auto copies = rates->copy_on_write_faults)
      panel.title += optional_part(6, figure(amount_text(*copies)) + label(" copy-on-write/s  "));
  }
  if (const std::optional<double> live = view.resources->live_bytes)
    legend[1] = {{"heap", theme::kWrite}, bytes_text(*live)};
  panel.headline = figure(legend[0].value) + optional_part(2, label(" · faults ") + figure(legend[2].value));
  return panel;
}

ResourcePanel io_panel(const View& view) {
  const TrafficKind kind = view.state.timeline.traffic;
  const bool is_network = kind == TrafficKind::Network;
  const Graph graph = io_graph(kind);
  const Curve& in = graph.curves[0];
  const Curve& out = graph.curves[1];
  ResourcePanel panel{
      .title = heading("I/O  ") + label(traffic_name(kind) + "  ") + optional_part(1, totals_label(view)) +
               optional_part(4, time_label(view)),
      .summary =
          hint(Command::ToggleTraffic) +
          optional_part(3, acting(Command::ToggleTraffic, plain(" " + traffic_name(next_traffic(kind))))),
      .legend = {{{{in.name, in.colour}}, {{out.name, out.colour}}, {label("total")}, {label("calls")}}},
      .graph = graph};
  auto& legend = panel.legend;

  if (const std::optional<Traffic>& flow = view.resources->traffic) {
    legend[0].value = traffic_text(*flow, flow->in);
    legend[1].value = traffic_text(*flow, flow->out);
    legend[2].value = traffic_text(*flow, flow->in + flow->out);
  }
  if (is_network) legend[3] = {{}, ""};
  if (const auto calls = view.resources->io_calls) legend[3].value = amount_text(*calls) + "/s";
  if (const std::optional<Rates>& rates = view.resources->shown; kind == TrafficKind::All && rates)
    panel.title += optional_part(6, faint(std::string(all_traffic_note(*rates)) + " "));
  panel.headline = figure(legend[2].value) +
                   optional_part(2, label(" · ") + legend[0].name + figure(" " + legend[0].value + " ") +
                                        legend[1].name + figure(" " + legend[1].value));
  return panel;
}

void draw_with_legend(Canvas& canvas, Box box, const View& view, const ResourcePanel& panel) {
  draw_strip(canvas, box, panel.title, panel.summary);
  const Box plot = draw_legend(canvas, box, panel);
  if (canvas.columns(box) <= kQuietIoColumns) return;
  draw_graph(canvas, plot, view, panel.graph,
             panel.graph.unit == GraphUnit::Bytes ? kByteLabelColumns : kGraphLabelColumns);
}

void draw_with_headline(Canvas& canvas, Box box, const View& view, const ResourcePanel& panel) {
  if (canvas.rows(box) >= 3) {
    draw_strip(canvas, box, panel.title + panel.headline, panel.summary);
    return draw_graph(canvas, box.inset(canvas.cell), view, panel.graph);
  }
  Box line = Box(box).take_top(canvas.strip()).inset(canvas.cell);
  draw_strip(canvas, box, {});
  const Box plot =
      line.take_right(canvas.columns(line) * (view.resources->is_quiet() ? 1 : 2) / 5 * canvas.cell)
          .inset(0, canvas.gap() * 3 / 4);
  line.take_right(canvas.cell);
  const Phrase pointed_at = draw_sparkline(canvas, plot, view, panel.graph);
  if (!pointed_at.spans.empty()) return canvas.write_right(line, pointed_at);
  canvas.spread(line, panel.title + panel.headline, panel.summary);
}

}  // namespace

Graph cpu_graph() {
  return {{{"CPU", theme::kRunning, true, [](const GraphPoint& point) { return point.cpu_load; }}},
          GraphUnit::Cores};
}

Graph memory_graph(const View& view) {
  Graph graph{
      {{"resident", theme::kAccent, true, [](const GraphPoint& point) { return point.resident_bytes; }}}};
  if (view.snapshot->heap.watch.knows_live_bytes())
    graph.curves.push_back(
        {"heap", theme::kWrite, false, [](const GraphPoint& point) { return point.live_bytes; }});
  return graph;
}

Graph io_graph(TrafficKind kind) {
  const bool is_network = kind == TrafficKind::Network;
  const auto bytes_of = [](double Traffic::* way) {
    return [way](const GraphPoint& point) {
      return point.traffic ? std::optional((*point.traffic).*way) : std::nullopt;
    };
  };
  const Curve in{is_network ? "in" : "read", theme::kRead, false, bytes_of(&Traffic::in)};
  const Curve out{is_network ? "out" : "write", theme::kWrite, true, bytes_of(&Traffic::out)};
  return {{in, out}, GraphUnit::BytesPerSecond};
}

std::string traffic_text(const Traffic& traffic, double bytes) {
  return (traffic.is_estimated ? "~" : "") + bytes_text(bytes) + "/s";
}

Phrase per_second(double rate, const std::string& noun) {
  return label(" " + noun + (amount_text(rate) == "1" ? "/s" : "s/s"));
}

Messages io_messages(const Metrics& metrics, int width, const View& view) {
  Messages messages(metrics, width);
  const std::optional<Rates>& recent = view.resources->recent;
  if (view.state.timeline.traffic != TrafficKind::Network)
    return messages.add(view.profile->warnings, Topic::Io);
  if (!recent || recent->network) return messages;
  return messages.add(undismissed({no_network_figures(view.sampling, view.is_recording)}, view.state),
                      Topic::Io);
}

int resources_height(const Metrics& metrics, int width, const View& view, int body_rows) {
  const int body = view.resources->is_quiet() ? 0 : body_rows * metrics.row() + 2 * metrics.gap();
  return metrics.strip() + body + io_messages(metrics, width, view).height();
}

void draw_resources(Canvas& canvas, Box box, const View& view) {
  canvas.begin_panel(box);
  io_messages(canvas, box.width, view).draw(canvas, box);
  const ResourceView& resources = *view.resources;
  const bool has_only_memory = resources.memory_moves && !resources.has_traffic;
  const Box io = box.take_right(has_only_memory ? kQuietIoColumns * canvas.cell : box.width / 2);
  const auto draw = resources.is_quiet() ? draw_with_headline : draw_with_legend;
  draw(canvas, box, view, memory_panel(view));
  draw(canvas, io, view, io_panel(view));
  canvas.fill(box.take_right(canvas.hairline()), theme::kRule);
}

int stacked_resources_height(const Metrics& metrics, int width, const View& view, int graph_rows) {
  return 2 * (metrics.strip() + graph_rows * metrics.row()) + io_messages(metrics, width, view).height();
}

void draw_stacked_resources(Canvas& canvas, Box box, const View& view) {
  canvas.begin_panel(box);
  io_messages(canvas, box.width, view).draw(canvas, box);
  draw_with_headline(canvas, box.take_top(box.height / 2), view, memory_panel(view));
  draw_with_headline(canvas, box, view, io_panel(view));
}

void draw_cpu_graph(Canvas& canvas, const Box& box, const View& view) {
  canvas.begin_panel(box);
  draw_graph(canvas, box.inset(canvas.cell), view, cpu_graph());
}

}  // namespace rsvp::ui
