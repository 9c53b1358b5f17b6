#include "ui/panels/resources.h"

#include <array>

#include "analysis/wording.h"
#include "ui/panels/graph.h"

namespace rsvp::ui {
namespace {

constexpr int kLegendColumns = 16;
constexpr Colour kReadColour = theme::kAccent;
constexpr Colour kWriteColour = theme::kHot;

struct LegendRow {
  Phrase name;
  std::string value = kUnknownFigure;
};
using Legend = std::array<LegendRow, 4>;

Messages io_messages(const Metrics& metrics, int width, const View& view) {
  return Messages(metrics, width).add(view.profile->warnings, Topic::Io);
}

// Returns the room that is left for the graph.
Box draw_legend(Canvas& canvas, const Box& box, const Legend& legend) {
  Box body = box.inset(canvas.cell, canvas.gap());
  Box column = body.take_left(kLegendColumns * canvas.cell);
  const int pitch = std::clamp(column.height / static_cast<int>(legend.size()), canvas.row(), canvas.strip());
  for (const LegendRow& row : legend) canvas.spread(column.take_top(pitch), row.name, figure(row.value));
  body.take_left(3 * canvas.cell);
  return body;
}

void draw_memory(Canvas& canvas, Box box, const View& view) {
  canvas.begin_panel(box);
  const ResourceView& resources = *view.resources;
  Legend legend{{{{"resident", theme::kAccent}}, {label("of RAM")}, {label("faults")}, {label("page-ins")}}};
  Phrase peak;
  if (resources.totals) {
    const auto resident = static_cast<double>(resources.totals->resident_bytes);
    const auto ram = static_cast<double>(view.snapshot->target.ram_bytes);
    legend[0].value = bytes_text(resident);
    if (ram > 0) legend[1].value = percent_text(resident / ram);
    peak = label("peak ") + figure(bytes_text(static_cast<double>(view.snapshot->peak_resident_bytes)));
  }
  if (resources.recent) {
    legend[2].value = amount_text(resources.recent->minor_faults) + "/s";
    legend[3].value = amount_text(resources.recent->page_ins) + "/s";
  }
  draw_strip(canvas, box, heading("MEMORY"), peak);
  const std::array curves{Curve{theme::kAccent, [](const Rates& rates) { return rates.resident_bytes; }}};
  draw_graph(canvas, draw_legend(canvas, box, legend), view, curves, "");
}

void draw_io(Canvas& canvas, Box box, const View& view) {
  canvas.begin_panel(box);
  const bool all = view.state.all_traffic;
  const auto read = all ? &IoRates::read_bytes : &IoRates::disk_read_bytes;
  const auto written = all ? &IoRates::written_bytes : &IoRates::disk_written_bytes;
  const ResourceView& resources = *view.resources;
  Legend legend{{{{"read", kReadColour}}, {{"write", kWriteColour}}, {label("total")}, {label("calls")}}};
  if (resources.recent && resources.recent->io) {
    const IoRates& io = *resources.recent->io;
    legend[0].value = bytes_text(io.*read) + "/s";
    legend[1].value = bytes_text(io.*written) + "/s";
    legend[2].value = bytes_text(io.*read + io.*written) + "/s";
    legend[3].value = amount_text(io.calls) + "/s";
  }
  draw_strip(canvas, box, heading("I/O  ") + label(all ? "all reads and writes" : "disk"),
             hint_within(Command::ToggleTraffic, all ? "disk only" : "all traffic"));
  io_messages(canvas, box.width, view).draw(canvas, box);

  const auto curve_of = [](Colour colour, double IoRates::* field) {
    return Curve{colour, [field](const Rates& rates) {
                   return rates.io ? std::optional((*rates.io).*field) : std::nullopt;
                 }};
  };
  const std::array curves{curve_of(kWriteColour, written), curve_of(kReadColour, read)};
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
