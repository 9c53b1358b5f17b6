#include <fmt/core.h>

#include "analysis/summary/hot_code.h"
#include "analysis/wording/heap_wording.h"
#include "analysis/wording/wording.h"
#include "formats/report_findings.h"
#include "formats/report_wording.h"

namespace rsvp {
namespace {

constexpr std::size_t kListedSites = 3;
constexpr std::size_t kKindsWithAllocations = 5;
constexpr double kNotableChurn = 0.25;

ReportFinding allocated_finding(const Report& report) {
  const Snapshot& snapshot = report.snapshot;
  ReportFinding finding{"Allocated", "functions", allocated_text(snapshot)};
  // The profile that was asked for is empty, and this is what is known instead.
  if (report.query.mode == Mode::Heap && !snapshot.heap.watch.knows_live_bytes()) {
    Query query = report.query;
    query.mode = Mode::Allocations;
    const Profile profile = make_profile(snapshot, query);
    for (const HotCode& hot : hot_code(snapshot, profile, kListedSites))
      finding.rows.push_back({percent_text(hot.tally.share_of(profile.total)), snapshot[hot.function].name});
  }
  if (const AllocatedInSpans frames = allocated_in_frames(snapshot); frames.spans > 0)
    finding.rows.push_back({"each frame", mean_allocation_text(frames)});
  for (const TransactionKind& kind : at_most(kKindsWithAllocations, snapshot.transactions)) {
    if (kind.allocated.spans > 0 && kind.source != TransactionSource::Startup)
      finding.rows.push_back({"each call", fmt::format("of {}: {}, on its own thread", kind.name,
                                                       mean_allocation_text(kind.allocated))});
  }
  if (const auto churn = heap_churn(snapshot); churn && churn->share_of_blocks >= kNotableChurn)
    finding.rows.push_back({"churn", churn_text(snapshot, *churn)});
  return finding;
}

}  // namespace

std::vector<ReportFinding> heap_findings(const Report& report) {
  const Snapshot& snapshot = report.snapshot;
  if (!snapshot.heap.watch.is_on()) return {};
  std::vector<ReportFinding> findings;
  const std::vector<HeapGrowth> growths = heap_growth(snapshot, report.query);
  for (const HeapGrowth& growth : at_most(kListedSites, growths)) {
    ReportFinding& finding =
        findings.emplace_back(ReportFinding{"Growth", "functions", growth_text(snapshot, growth)});
    if (const std::string place = growth_place_text(snapshot, growth); !place.empty())
      finding.rows.push_back({"allocated at", place});
  }
  findings.push_back({"Heap", "functions", held_text(snapshot)});
  findings.push_back(allocated_finding(report));
  return findings;
}

}  // namespace rsvp
