#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/comparison.h"

namespace rsvp::ui {

// 10% and up, 1% and up, and below.
enum class Band : std::uint8_t { Hot, Warm, Cool };

Band band_of(double share);

// At most kTimeColumns wide, and with three figures where they matter: "85 µs", "4.2 ms", "16.7 ms", "4.7 s".
std::string time_text(Duration time);
inline constexpr int kTimeColumns = 7;

struct ListRow {
  FunctionId function;  // none for the rule between two bands
  Tally tally;
  double share = 0;  // for a rule, of all the rows above it
};

struct ProfileView {
  std::shared_ptr<const Snapshot> snapshot;
  Query query;
  Profile profile;
  std::shared_ptr<const Comparison> comparison;  // null without a baseline
  std::vector<ListRow> rows;                     // the first and the last are functions
  std::vector<Warning> warnings;
  std::optional<double> idle;
  bool is_timed = false;  // it has waits, which are not counted in samples

  std::string text_of(const Tally& tally) const;

  std::optional<std::size_t> row_of(FunctionId function) const;
};

// Each word of `search` is in the name or the module, whatever its case. An empty search matches all.
bool matches_search(const Snapshot& snapshot, FunctionId function, std::string_view search);

// `kept` has a row even without samples, so that a selection outlasts a lull.
ProfileView make_profile_view(std::shared_ptr<const Snapshot> snapshot, const Query& query, FunctionId kept,
                              const PinnedProfile* baseline);

// The function so many rows further down, stopping at either end. None if the list is empty.
FunctionId function_after(const ProfileView& view, FunctionId from, std::ptrdiff_t rows);

// The caller that gains most when `function` is merged. None for a root.
FunctionId heaviest_caller(const Profile& profile, FunctionId function);

}  // namespace rsvp::ui
