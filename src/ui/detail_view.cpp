#include "ui/detail_view.h"

#include <algorithm>

#include "analysis/warnings.h"

namespace rsvp::ui {
namespace {

constexpr double kLeastTreeShare = 0.001;

}  // namespace

DetailView make_detail_view(const ProfileView& view, const ViewState& state,
                            const SourceLookup& find_source) {
  DetailView detail{.function = function_after(view, state.selected, 0)};
  if (!detail.function) return detail;
  const Snapshot& snapshot = *view.snapshot;
  const Profile& profile = view.profile;
  const auto row = std::ranges::find(profile.functions, detail.function, &FunctionTally::function);
  if (row != profile.functions.end()) {
    detail.self = row->self;
    detail.total = row->total;
  }

  if (!state.source) {
    const CallTree tree = (state.outgoing ? outgoing_tree : incoming_tree)(profile.tree, detail.function);
    detail.tree = outline(tree, {.min_share = kLeastTreeShare, .max_rows = state.room.detail_rows});
    return detail;
  }

  const std::vector<HotLine> lines = lines_with_inlined(snapshot, profile, detail.function);
  detail.source = make_source_listing(snapshot, lines, find_source, state.room.detail_rows);
  const bool is_code = detail.function >= kFirstFunction;
  if (is_code && !lines.empty() && std::ranges::none_of(lines, [](const HotLine& line) { return bool(line.file); })) {
    detail.warnings.push_back(no_line_information(snapshot, detail.function));
  }
  for (const std::string& text : detail.source.warnings) detail.warnings.push_back({Topic::Source, text});
  return detail;
}

}  // namespace rsvp::ui
