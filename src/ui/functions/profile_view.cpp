#include "ui/functions/profile_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/process/rates.h"
#include "analysis/wording/warnings.h"
#include "analysis/wording/wording.h"
#include "ui/functions/search.h"
#include "ui/warnings/dismissal.h"

namespace rsvp::ui {

Band band_of(double share) {
  // By the figure that is shown, to a tenth of a percent.
  constexpr double kRoundingError = 0.0005;
  if (share + kRoundingError >= 0.1) return Band::Hot;
  return share + kRoundingError >= 0.01 ? Band::Warm : Band::Cool;
}

std::string time_text(Duration time) {
  const double milliseconds = to_milliseconds(time);
  if (time > Duration{} && milliseconds < 0.9995) return fmt::format("{:.0f} µs", milliseconds * 1000);
  return time > Duration{} && milliseconds < 99.95 ? fmt::format("{:.1f} ms", milliseconds)
                                                   : duration_text(time);
}

std::string ProfileView::heading() const {
  return is_timed ? "time" : fmt::format("{}s", unit());
}

std::string ProfileView::text_of(const Tally& tally) const {
  return is_timed ? time_text(tally.time()) : count_text(query.measure(), tally.samples);
}

bool matches_search(const Snapshot& snapshot, FunctionId function, std::string_view search) {
  return has_words(snapshot[function].name, snapshot.module_name_of(function), search);
}

ProfileView make_profile_view(std::shared_ptr<const Snapshot> snapshot, const Query& query,
                              const ViewState& state, const ProfileView* before) {
  const bool has_samples =
      before != nullptr && before->snapshot == snapshot && select_alike(before->query, query);
  const bool is_known = has_samples && before->query == query;
  ProfileView view{.query = query,
                   .profile = is_known      ? before->profile
                              : has_samples ? reshape_profile(*snapshot, query, before->profile)
                                            : make_profile(*snapshot, query),
                   .baseline = state.baseline};
  const auto earlier = before != nullptr && before->baseline == view.baseline ? before->comparison : nullptr;
  if (is_known && earlier) {
    view.comparison = earlier;
  } else if (view.baseline) {
    view.comparison = std::make_shared<const Comparison>(
        compare(*snapshot, query, view.profile, *view.baseline, earlier.get()));
  }
  if (view.comparison) view.change_notes = comparison_notes(*view.comparison);
  view.is_timed =
      query.measure().has_waits || (query.measure().is_time() && query.scope.kind == Scope::Kind::Step);
  view.warnings = undismissed(warnings_for(*snapshot, view.profile), state);
  view.notes = has_samples ? before->notes : profile_notes(*snapshot, query);
  view.idle = idle_share(*snapshot, view.profile.oldest.value_or(query.after.value_or(snapshot->start)));
  view.snapshot = std::move(snapshot);
  list_rows(view, state);
  return view;
}

FunctionId heaviest_caller(const Profile& profile, FunctionId function) {
  // A function without samples of its own still hands over its callees.
  std::map<FunctionId, std::pair<std::int64_t, std::int64_t>> gains;
  for (const CallNode& node : profile.tree.nodes) {
    if (node.function != function || !node.parent) continue;
    const FunctionId caller = profile.tree[node.parent].function;
    if (!caller || caller < kFirstFunction || caller == function) continue;
    gains[caller].first += node.self.weight;
    gains[caller].second += node.total.weight;
  }
  const auto most = std::ranges::max_element(gains, {}, [](const auto& gain) { return gain.second; });
  return most == gains.end() ? FunctionId{} : most->first;
}

}  // namespace rsvp::ui
