#include "analysis/wording/heap_wording.h"

#include <fmt/core.h>

#include "analysis/wording/wording.h"
#include "base/text.h"

namespace rsvp {
namespace {

constexpr std::size_t kSiteNameLength = 80;
constexpr std::size_t kNamedCallers = 3;
constexpr double kNotableUnseen = 0.05;

std::string site_name(const Snapshot& snapshot, AllocationSite site) {
  return keep_end(snapshot[frame_of(snapshot, site).function].name, kSiteNameLength);
}

// Its figure is an estimate, so more digits would mean nothing.
std::string blocks_text(double blocks) {
  const std::string figure =
      blocks < 9.95 && blocks != std::round(blocks) ? fmt::format("{:.2g}", blocks) : amount_text(blocks);
  return figure + (figure == "1" ? " block" : " blocks");
}

std::string rest_of_resident_text(const Snapshot& snapshot) {
  const HeapHistory& heap = snapshot.heap;
  if (snapshot.exit || snapshot.totals.readings.empty()) return {};
  const auto resident = static_cast<double>(snapshot.totals.readings.back().resources.resident_bytes);
  const double rest = resident - static_cast<double>(heap.bytes_at_end());
  if (rest <= 0) {
    return fmt::format(" The resident size is only {}, so some of that is untouched or swapped out.",
                       bytes_text(resident));
  }
  return fmt::format(
      " The resident size is {}. The other {} may be {}{}code, stacks, other mappings, and memory that the "
      "allocator keeps for reuse{}.",
      bytes_text(resident), bytes_text(rest), heap.watch.began_late ? "earlier blocks, " : "",
      heap.watch.has_gaps ? "what rsvp cannot see, " : "",
      heap.watch.sampler_bytes > 0
          ? fmt::format(". About {} is rsvp's sampler",
                        bytes_text(std::min(rest, static_cast<double>(heap.watch.sampler_bytes))))
          : "");
}

}  // namespace

std::string margin_text(const HeapWatch& watch, double bytes, const BlockSums& sums) {
  if (watch.is_in_bursts || bytes <= 0) return {};
  return fmt::format("±{:.0f}%", std::max(1.0, std::ceil(100 * sums.margin() / bytes)));
}

std::string sized_text(const HeapWatch& watch, std::uint64_t bytes, const BlockSums& sums) {
  const auto size = static_cast<double>(bytes);
  const std::string margin = margin_text(watch, size, sums);
  return fmt::format("{}{} in {}{}", bytes_text(size), margin.empty() ? "" : " (" + margin + ")",
                     sums.variance > 0 ? "about " : "", blocks_text(sums.blocks));
}

std::string growth_text(const Snapshot& snapshot, const HeapGrowth& growth) {
  const bool is_recent =
      growth.span < std::min(snapshot.caught_up_at, snapshot.heap.end()) - snapshot.heap.since;
  std::string text = fmt::format("{} holds {}, growing by {}/s{}, ", site_name(snapshot, growth.site),
                                 bytes_text(growth.live_bytes), bytes_text(growth.bytes_per_second),
                                 is_recent ? " for the last " + duration_text(growth.span) : "");
  if (growth.freed_share == 0)
    return text + (is_recent ? "in which none of it was freed." : "and none of it has been freed.");
  if (growth.freed_share < 0.01) return text + "and under 1% of what it allocates is freed.";
  if (growth.freed_share > 0.99) return text + "although over 99% of what it allocates is freed.";
  return text + fmt::format("and {:.0f}% of what it allocates is freed.", 100 * growth.freed_share);
}

std::string growth_place_text(const Snapshot& snapshot, const HeapGrowth& growth) {
  const SourceFrame& frame = frame_of(snapshot, growth.site);
  std::string text =
      frame.file ? fmt::format("{}:{}", printable(file_name_of(snapshot[frame.file])), frame.line) : "";
  const std::vector<FunctionId> callers = callers_of(snapshot, growth.stack, growth.site);
  for (std::size_t i = 0; i < std::min(callers.size(), kNamedCallers); ++i) {
    text += i > 0 ? " < " : text.empty() ? "called by " : ", called by ";
    text += keep_end(snapshot[callers[i]].name, kSiteNameLength);
  }
  return text;
}

std::string held_text(const Snapshot& snapshot) {
  const HeapHistory& heap = snapshot.heap;
  if (!heap.watch.knows_live_bytes())
    return "What is still held is unknown, since the probes run only in bursts.";
  const std::string held =
      heap.bytes_at_end() > 0 ? sized_text(heap.watch, heap.bytes_at_end(), live_sums(heap)) : "0 B";
  const std::string_view when = snapshot.exit ? "was still held at the exit" : "is still held";
  const std::string first =
      heap.watch.began_late ? fmt::format("Of what was allocated since the probes began, {} {}.", held, when)
                            : fmt::format("{} {}.", held, when);
  const bool may_lack_much = heap.unseen_bytes() > kNotableUnseen * static_cast<double>(heap.bytes_at_end());
  return first +
         (may_lack_much
              ? fmt::format(" Code that holds under {} may be missing.", bytes_text(heap.unseen_bytes()))
              : "") +
         rest_of_resident_text(snapshot);
}

std::string allocated_text(const Snapshot& snapshot) {
  const HeapHistory& heap = snapshot.heap;
  const Duration span = std::max(snapshot.now - heap.since, Duration(1));
  return fmt::format("{}{} was allocated in {}, which is {}/s.", heap.watch.is_in_bursts ? "At least " : "",
                     sized_text(heap.watch, heap.allocated_bytes, heap.allocated), duration_text(span),
                     bytes_text(static_cast<double>(heap.allocated_bytes) / to_seconds(span)));
}

std::string churn_text(const Snapshot& snapshot, const HeapChurn& churn) {
  return fmt::format(
      "{:.0f}% of the blocks are freed within {}, which is {} a second. {} makes {:.0f}% of those.",
      100 * churn.share_of_blocks, duration_text(kShortLife), blocks_text(churn.blocks_per_second),
      site_name(snapshot, churn.site), 100 * churn.share_of_site);
}

std::string mean_allocation_text(const AllocatedInSpans& allocated) {
  const auto spans = static_cast<double>(allocated.spans);
  return fmt::format("{} in {}", bytes_text(allocated.bytes / spans), blocks_text(allocated.blocks / spans));
}

std::string probe_cost_text(const HeapWatch& watch) {
  return percent_text(
      std::min(1.0, to_seconds(watch.probe_cost) / to_seconds(std::max(watch.target_time, Duration(1)))));
}

std::string heap_method_text(const HeapWatch& watch) {
  if (!watch.has_probes) return "with the preloaded sampler";
  return fmt::format("with {}probes{}, which took about {} of the target's time",
                     watch.has_sampler ? "the preloaded sampler, and " : "",
                     watch.is_in_bursts ? " in bursts" : "", probe_cost_text(watch));
}

}  // namespace rsvp
