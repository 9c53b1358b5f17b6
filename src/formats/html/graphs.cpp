#include <algorithm>

#include "analysis/process/rates.h"
#include "analysis/wording/wording.h"
#include "formats/html/graph.h"
#include "formats/html/parts.h"

namespace rsvp::html {
namespace {

constexpr std::size_t kMostColumns = 500;
constexpr double kLeastBytes = 64 * 1024;

double seconds_in(const Snapshot& snapshot, Timestamp time) {
  return to_seconds(time - snapshot.start);
}

// Neighbouring counter samples that share a column.
struct Interval {
  double from = 0;
  double to = 0;
  Rates rates;
  double most_resident = 0;

  Column column(double first, double second, const std::string& text) const {
    return {from, to, {first, second}, fmt::format("{:.1f} to {:.1f} s\n{}", from, to, text)};
  }
};

std::vector<Interval> intervals_of(const Snapshot& snapshot) {
  const auto& readings = snapshot.totals.readings;
  const std::size_t step = readings.size() / kMostColumns + 1;
  std::vector<Interval> intervals;
  for (std::size_t first = 0; first + 1 < readings.size(); first += step) {
    const std::size_t last = std::min(first + step, readings.size() - 1);
    std::uint64_t resident = 0;
    for (std::size_t i = first + 1; i <= last; ++i)
      resident = std::max(resident, readings[i].resources.resident_bytes);
    intervals.push_back({seconds_in(snapshot, readings[first].time),
                         seconds_in(snapshot, readings[last].time),
                         rates_between(readings[first], readings[last]), static_cast<double>(resident)});
  }
  return intervals;
}

std::string traffic_text(const Traffic& traffic) {
  return fmt::format("read {}/s, written {}/s{}", bytes_text(traffic.in), bytes_text(traffic.out),
                     traffic.is_estimated ? " (estimated)" : "");
}

std::optional<Traffic> disk_traffic(const Rates& rates) {
  if (!rates.io) return std::nullopt;
  return Traffic{rates.io->disk_read_bytes, rates.io->disk_written_bytes};
}

Graph traffic_graph(std::string_view title, std::optional<Traffic> (*traffic_of)(const Rates&),
                    const Rates& whole, const std::vector<Interval>& intervals) {
  Graph graph{.title = title,
              .unit = Unit::BytesPerSecond,
              .least_top = kLeastBytes,
              .series = {{"read", "read"}, {"written", "written"}}};
  if (const auto traffic = traffic_of(whole)) graph.remark = "on average, " + traffic_text(*traffic);
  for (const Interval& interval : intervals) {
    const auto traffic = traffic_of(interval.rates);
    graph.columns.push_back(traffic ? interval.column(traffic->in, traffic->out, traffic_text(*traffic))
                                    : interval.column(0, 0, "not available"));
  }
  return graph;
}

std::vector<Graph> resource_graphs(const Snapshot& snapshot, const Rates& whole) {
  const Resources& first = snapshot.totals.first_reading->resources;
  const Resources& last = snapshot.totals.readings.back().resources;
  Graph cpu{.title = "CPU",
            .remark = fmt::format("on average, {:.0f}% of one core; {} in user code, {} in the kernel",
                                  whole.cpu_load * 100, duration_text(last.user_time - first.user_time),
                                  duration_text(last.system_time - first.system_time)),
            .least_top = 100,
            .series = {{"cpu"}}};
  Graph memory{.title = "Memory",
               .remark = "resident size; on average, " + faults_text(whole),
               .unit = Unit::Bytes,
               .least_top = kLeastBytes,
               .series = {{"memory"}}};
  const std::vector<Interval> intervals = intervals_of(snapshot);
  for (const Interval& interval : intervals) {
    const double load = interval.rates.cpu_load * 100;
    cpu.columns.push_back(interval.column(load, 0, fmt::format("{:.0f}% of one core", load)));
    memory.columns.push_back(interval.column(
        interval.most_resident, 0,
        fmt::format("{} resident\n{}", bytes_text(interval.most_resident), faults_text(interval.rates))));
  }
  std::vector<Graph> graphs{std::move(cpu), std::move(memory)};
  if (disk_traffic(whole)) graphs.push_back(traffic_graph("Disk", disk_traffic, whole, intervals));
  if (all_traffic(whole)) graphs.push_back(traffic_graph("All I/O", all_traffic, whole, intervals));
  return graphs;
}

std::string all_io_text(const Rates& rates) {
  if (!rates.io && !rates.network) return "The figures of I/O are not available.";
  if (rates.io && rates.io->is_disk_only) return fmt::format("All I/O is {}.", all_traffic_note(rates));
  return fmt::format("All I/O shows the bytes of {}.", all_traffic_note(rates));
}

Column frame_column(const Snapshot& snapshot, const ClassifiedFrame& worst, std::size_t count) {
  const FrameRules& rules = snapshot.frames.rules;
  Column column{.text = fmt::format("at {:.2f} s\n{} (expected {})",
                                    seconds_in(snapshot, worst.end - worst.length), length_text(worst.length),
                                    milliseconds_text(worst.expected))};
  if (worst.dropped > 0) column.text += fmt::format(", {} dropped", counted(worst.dropped, "frame"));
  if (worst.is_doubtful) column.text += "\nit may have waited on purpose";
  if (count > 1) column.text += fmt::format("\nthe longest of {} frames", count_text(count));
  const std::size_t series = worst.dropped == 0 ? 0 : (worst.dropped < rules.large_drop ? 1 : 2);
  column.values.at(series) = to_milliseconds(worst.length);
  return column;
}

// Frames that share a column are drawn as the longest, so that no hitch is averaged away.
Graph frame_graph(const Snapshot& snapshot) {
  const auto& frames = snapshot.frames.recent;
  const Duration expected = std::max<Duration>(frames.back().expected, std::chrono::microseconds(100));
  Graph graph{.title = "Frame times",
              .remark = length_text(frames.back().expected) + " expected",
              .unit = Unit::Milliseconds,
              .least_top = 2 * to_milliseconds(expected),
              .most_top = 12 * to_milliseconds(expected),
              .has_bars = true,
              .series = {{"on-time", "on time"}, {"small-drop", "late"}, {"large-drop", "large drop"}}};
  const Duration width = (frames.back().end - frames[0].end) / static_cast<int>(kMostColumns);
  for (std::size_t first = 0, end = 0; first < frames.size(); first = end) {
    std::size_t worst = first;
    for (end = first + 1; end < frames.size() && frames[end].end - frames[first].end < width; ++end) {
      if (frames[end].length > frames[worst].length) worst = end;
    }
    Column& column = graph.columns.emplace_back(frame_column(snapshot, frames[worst], end - first));
    column.from = seconds_in(snapshot, frames[first].end - frames[first].length);
    column.to = seconds_in(snapshot, frames[end - 1].end);
  }
  return graph;
}

}  // namespace

Section graphs_section(const Report& report) {
  const Snapshot& snapshot = report.snapshot;
  const double end = seconds_in(snapshot, snapshot.now);
  Markup figures;
  Markup notes;
  const auto add = [&](const Graph& graph, bool is_whole) {
    const double from = is_whole ? 0 : graph.columns.front().from;
    figures += draw(graph, from, end);
  };
  if (!snapshot.frames.recent.empty()) {
    const bool is_whole = snapshot.frames.recent.size() >= whole_run_figures(snapshot.frames).measured;
    add(frame_graph(snapshot), is_whole);
    if (!is_whole)
      notes += note(fmt::format("The graph of frame times shows only the last {}.",
                                counted(snapshot.frames.recent.size(), "frame")));
  }
  if (const auto rates = whole_run_rates(snapshot)) {
    const bool is_whole = snapshot.totals.readings[0].time == snapshot.totals.first_reading->time;
    for (const Graph& graph : resource_graphs(snapshot, *rates)) add(graph, is_whole);
    notes += note(all_io_text(*rates));
    if (!is_whole) {
      notes += note(fmt::format(
          "The graphs of resources show only the last {}. Their captions cover the whole run.",
          duration_text(snapshot.totals.readings.back().time - snapshot.totals.readings[0].time)));
    }
  }
  if (figures.empty()) return {};
  return {"graphs", "Graphs",
          snapshot.has_several_processes()
              ? "the totals" + of_all_processes_text(snapshot) + ", in seconds from the start of the run"
              : "in seconds from the start of the run",
          Markup("<div class='graphs'>\n{}</div>\n{}", figures, notes)};
}

}  // namespace rsvp::html
