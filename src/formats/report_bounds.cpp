
#include <algorithm>
#include <numeric>

#include "analysis/history/shrink.h"
#include "analysis/paths/run_path.h"
#include "analysis/profile/selection.h"
#include "analysis/transactions/transactions.h"
#include "analysis/wording/wording.h"
#include "base/text.h"
#include "formats/report.h"
#include "model/warn.h"

namespace rsvp {
namespace {

constexpr std::uint64_t kMostSpelledBytes = 256U << 20U;
constexpr std::size_t kTrimmedNameLength = 200;

// How a format spells out a stack.
struct Spelling {
  std::uint64_t bytes_per_function = 0;  // besides its name
  bool has_addresses = false;
};

// The written size of each row of the stack table.
std::vector<std::uint64_t> spelled_bytes(const Snapshot& snapshot, const Spelling& spelling) {
  std::vector<std::uint64_t> of_location;
  of_location.reserve(snapshot.locations.size());
  for (const Location& location : snapshot.locations) {
    std::uint64_t bytes = 0;
    if (spelling.has_addresses && location.module)
      bytes = snapshot[location.module].name.size() + spelling.bytes_per_function;
    for (const SourceFrame& frame : location.frames)
      bytes += snapshot[frame.function].name.size() + spelling.bytes_per_function;
    of_location.push_back(bytes);
  }
  std::vector<std::uint64_t> of_row;
  of_row.reserve(snapshot.stacks.size());
  for (const StackRow& row : snapshot.stacks) {
    const std::uint64_t callers = row.parent ? of_row[row.parent.value] : 0;
    of_row.push_back(std::min(kMostSpelledBytes + 1, callers + of_location[row.location.value]));
  }
  return of_row;
}

// The size from which stacks must go so that the others fit. None if all do.
std::optional<std::uint64_t> first_too_long(std::vector<std::uint64_t> sizes) {
  if (std::reduce(sizes.begin(), sizes.end()) <= kMostSpelledBytes) return std::nullopt;
  std::ranges::sort(sizes);
  auto size = sizes.begin();
  for (std::uint64_t sum = *size; sum <= kMostSpelledBytes; sum += *size) ++size;
  return *size;
}

// Rows keep their ids, so all that refers to them stays valid.
void trim_stacks(Snapshot& snapshot, const std::vector<std::uint64_t>& bytes, std::uint64_t too_long) {
  for (std::size_t row = kTrimmedStack.value + 1; row < bytes.size(); ++row) {
    if (bytes[row] < too_long) continue;
    snapshot.stacks.edit(row).parent = kTrimmedStack;
    std::vector<SourceFrame>& frames = snapshot.locations.edit(snapshot.stacks[row].location.value).frames;
    if (frames.size() > 2) frames.erase(frames.begin() + 1, frames.end() - 1);
  }
  for (std::size_t i = 0; i < snapshot.functions.size(); ++i)
    snapshot.functions.edit(i).name = keep_end(snapshot.functions[i].name, kTrimmedNameLength);
}

std::optional<Report> shortened(const Report& report, const Spelling& spelling,
                                const std::vector<StackId>& spelled) {
  const std::vector<std::uint64_t> bytes = spelled_bytes(report.snapshot, spelling);
  std::vector<std::uint64_t> sizes;
  sizes.reserve(spelled.size());
  for (const StackId stack : spelled) sizes.push_back(stack ? bytes[stack.value] : 0);
  const std::optional<std::uint64_t> too_long = first_too_long(std::move(sizes));
  if (!too_long) return std::nullopt;

  Report shorter = report;
  trim_stacks(shorter.snapshot, bytes, *too_long);
  shorter.profile = make_profile(shorter.snapshot, shorter.query);
  shorter.warnings.push_back(warning("stacks_shortened", bytes_text(kMostSpelledBytes)));
  return shorter;
}

}  // namespace

std::optional<Report> with_shorter_profile_stacks(const Report& report) {
  std::vector<StackId> spelled;
  for (const auto& [key, tally] : stacks_by_process_name(report)) spelled.push_back(key.second);
  if (spelled.empty()) {
    for (const StackTally& counted : report.profile.stacks) spelled.push_back(counted.stack);
  }
  return shortened(report, {.bytes_per_function = 1}, spelled);
}

std::optional<Report> with_shorter_episode_stacks(const Report& report) {
  const Snapshot& snapshot = report.snapshot;
  std::vector<StackId> spelled;
  if (snapshot.failure) spelled.push_back(snapshot.failure->stack);
  if (snapshot.whole_run) add_stacks_of(*snapshot.whole_run, snapshot, spelled);
  for (const Cause& cause : report.hitches.causes) spelled.push_back(cause.stack);
  for_each_episode(snapshot, [&](const Episode& episode) {
    for (const PathStep& step : episode.path) spelled.insert(spelled.end(), {step.stack, step.woken_in});
    for (const StackWeight& weight : most_sampled_stacks(episode)) spelled.push_back(weight.stack);
  });
  for (const TransactionKind& kind : snapshot.transactions) {
    for (const OpenTransaction& open : kind.open) spelled.push_back(open.stack);
    for (const PathShape& shape : summarize(kind).shapes) {
      for (const ShapeStep& step : shape.steps) spelled.push_back(step.stack);
    }
  }
  return shortened(report, {.bytes_per_function = 16, .has_addresses = true}, spelled);
}

}  // namespace rsvp
