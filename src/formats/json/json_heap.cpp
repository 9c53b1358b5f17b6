#include "analysis/wording/heap_wording.h"
#include "analysis/wording/warnings.h"
#include "base/text.h"
#include "formats/json/json_parts.h"

namespace rsvp {
namespace {

Json growth_json(const Report& report) {
  const Snapshot& snapshot = report.snapshot;
  Json sites = Json::array();
  for (const HeapGrowth& growth : heap_growth(snapshot, report.query)) {
    const SourceFrame& frame = frame_of(snapshot, growth.site);
    Json stack = Json::array();
    for (const FunctionId function : functions_of(snapshot, growth.stack))
      stack.push_back(snapshot[function].name);
    sites.push_back({{"function", snapshot[frame.function].name},
                     {"file", frame.file ? Json(printable(snapshot[frame.file])) : Json()},
                     {"line", frame.file ? Json(frame.line) : Json()},
                     {"stack", std::move(stack)},
                     {"live_bytes", std::llround(growth.live_bytes)},
                     {"bytes_per_second", std::llround(growth.bytes_per_second)},
                     {"over_ms", milliseconds_of(growth.span)},
                     {"freed_share", rounded(growth.freed_share)},
                     {"sentence", growth_text(snapshot, growth)}});
  }
  return sites;
}

Json churn_json(const Snapshot& snapshot) {
  const std::optional<HeapChurn> churn = heap_churn(snapshot);
  if (!churn) return {};
  return {{"share_of_blocks", rounded(churn->share_of_blocks)},
          {"blocks_per_second", rounded(churn->blocks_per_second)},
          {"function", snapshot[frame_of(snapshot, churn->site).function].name}};
}

}  // namespace

Json mean_allocation_json(const AllocatedInSpans& allocated) {
  if (allocated.spans == 0) return {};
  const auto spans = static_cast<double>(allocated.spans);
  return {{"bytes", rounded(allocated.bytes / spans)}, {"blocks", rounded(allocated.blocks / spans)}};
}

Json heap_json(const Report& report) {
  const Snapshot& snapshot = report.snapshot;
  const HeapHistory& heap = snapshot.heap;
  const HeapWatch& watch = heap.watch;
  if (!watch.is_on()) return {};
  const BlockSums live = live_sums(heap);
  const auto if_known = [&](auto value) { return watch.knows_live_bytes() ? Json(value) : Json(); };
  return {
      {"live_bytes", if_known(heap.bytes_at_end())},
      {"allocated_bytes", heap.allocated_bytes},
      {"allocations", std::llround(heap.allocated.blocks)},
      {"complete", watch.is_complete() && !has_warning(snapshot, "heap_calls_missed")},
      {"live_blocks", if_known(std::llround(live.blocks))},
      {"live_bytes_margin", if_known(std::llround(live.margin()))},
      {"allocated_bytes_margin", watch.is_in_bursts ? Json() : Json(std::llround(heap.allocated.margin()))},
      {"method", watch.has_sampler    ? "preload"
                 : watch.is_in_bursts ? "bursts"
                                      : "probes"},
      {"probe_cost_ms", watch.has_probes ? Json(milliseconds_of(watch.probe_cost)) : Json()},
      {"growth", growth_json(report)},
      {"short_lived", churn_json(snapshot)},
      {"per_frame", mean_allocation_json(allocated_in_frames(snapshot))}};
}

}  // namespace rsvp
