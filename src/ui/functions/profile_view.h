#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/comparison/comparison.h"
#include "ui/functions/list_rows.h"
#include "ui/functions/profile_notes.h"
#include "ui/presenter/view_state.h"

namespace rsvp::ui {

// 10% and up, 1% and up, and below.
enum class Band : std::uint8_t { Hot, Warm, Cool };

Band band_of(double share);

// At most kTimeColumns wide, and with three figures where they matter: "85 µs", "4.2 ms", "16.7 ms", "4.7 s".
std::string time_text(Duration time);
inline constexpr int kTimeColumns = 7;

struct ProfileView {
  std::shared_ptr<const Snapshot> snapshot;
  Query query;
  Profile profile;
  std::shared_ptr<const Comparison> comparison;  // null without a baseline
  std::shared_ptr<const PinnedProfile> baseline;
  std::vector<ListRow> rows;  // neither the first nor the last is a rule
  Order order = Order::Own;
  std::size_t matches = 0;  // of the search
  Tally matched;            // their own samples
  std::vector<Warning> warnings;
  std::vector<ProfileNote> notes;
  std::vector<ProfileNote> change_notes;
  std::optional<double> idle;
  bool is_timed = false;  // it has waits, which are not counted in samples

  std::string text_of(const Tally& tally) const;
  std::string_view unit() const { return query.measure().short_noun; }
  // Above a column of text_of().
  std::string heading() const;
};

// Each word of `search` is in the name or the module, whatever its case. An empty search matches all.
bool matches_search(const Snapshot& snapshot, FunctionId function, std::string_view search);

// Reuses the profile of `before`, which may be null, as far as the snapshot and the query are the same.
ProfileView make_profile_view(std::shared_ptr<const Snapshot> snapshot, const Query& query,
                              const ViewState& state, const ProfileView* before);

// The caller that gains most when `function` is merged. None for a root.
FunctionId heaviest_caller(const Profile& profile, FunctionId function);

}  // namespace rsvp::ui
