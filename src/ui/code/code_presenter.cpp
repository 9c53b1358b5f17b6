#include "ui/code/code_presenter.h"

#include <algorithm>

namespace rsvp::ui {
namespace {

constexpr std::size_t kLongestCodeTrail = 200;
constexpr int kCodeColumnsPerStep = 8;
constexpr std::size_t kLeastVisibleColumns = 24;
// Hysteresis, so that the cursor does not jump between two rows of similar cost.
constexpr double kClearlyHotter = 1.3;

double code_heat_of(const CodeRow& row) {
  const bool is_place = row.kind == CodeRow::Kind::Line || row.kind == CodeRow::Kind::Instruction ||
                        row.kind == CodeRow::Kind::Address;
  return is_place ? static_cast<double>(row.cost.total().weight) : 0;
}

std::optional<std::size_t> code_row_with(const CodeListing& listing, std::optional<RowKey> key) {
  for (std::size_t index = 0; key && index < listing.rows.size(); ++index) {
    if (listing.key_of(listing.rows[index]) == *key) return index;
  }
  return std::nullopt;
}

std::optional<std::size_t> jump_goal_of(const CodeListing& listing, const CodeRow& row) {
  if (row.kind != CodeRow::Kind::Instruction) return std::nullopt;
  const Instruction& jump = listing.decoded->code->instructions[row.instruction.value];
  if (jump.kind != Instruction::Kind::Jump || !jump.target) return std::nullopt;
  return code_row_with(listing,
                       listing.key_of({.kind = CodeRow::Kind::Instruction, .address = *jump.target}));
}

// Scrolling sideways stops while the end of the longest line is still visible.
int last_first_column(const CodeListing& listing) {
  std::size_t longest = 0;
  for (const CodeRow& row : listing.rows) {
    if (const SourceFile* source = listing.source_of(row)) {
      const std::string& line = source->text->lines[row.line - 1];
      longest = std::max(longest, line.size() - std::min({line.size(), std::size_t{row.indent},
                                                          line.find_first_not_of(' ')}));
    } else if (row.kind == CodeRow::Kind::Instruction) {
      const Instruction& instruction = listing.decoded->code->instructions[row.instruction.value];
      longest = std::max(longest, kCodeColumnsPerStep +
                                      std::max(instruction.operands.size(), instruction.target_name.size()));
    }
  }
  return static_cast<int>(longest - std::min(longest, kLeastVisibleColumns));
}

// The next row with samples, or the last one that way.
std::size_t next_sampled(const CodeListing& listing, std::size_t from, bool downwards) {
  for (std::size_t row = from; downwards ? ++row < listing.rows.size() : row-- > 0;) {
    if (listing.rows[row].cost.total() != Tally{}) return row;
  }
  return from;
}

}  // namespace

CodePresenter::CodePresenter(const ViewServices& services, BackgroundRunner run_in_background)
    : store_(services.read_source, services.code,
             followed_by(std::move(run_in_background), [this] { listing_.reset(); })) {}

Reply CodePresenter::control(const Input& input, const View& view, ViewState& state) {
  if (Reply reply = switch_view(input, state)) return reply;
  if (!view.code) return std::nullopt;
  const bool is_last_step =
      state.list_has_focus() || (state.code_has_focus() && state.code.came_with_focus && history_.empty());
  if (input.is(Command::Back) && is_last_step) {
    state.code.close();
    return Outcome{Renew::Detail};
  }
  if (const Pointed* pointed = input.at(Part::Code)) {
    state.focus = Focus::Detail;
    const auto row = code_row_with(*view.code->listing, pointed->spot.id);
    if (!row) return Outcome{};
    return pointed->gesture == Gesture::DoubleClick ? enter(view, *row, state) : choose(view, *row, state);
  }
  return state.code_has_focus() ? move(input, view, state) : std::nullopt;
}

Reply CodePresenter::switch_view(const Input& input, ViewState& state) {
  using Shown = CodeState::Shown;
  CodeState& code = state.code;
  const bool was_open = code.is_open();
  if (input.is(Command::ToggleSource) || input.is(Command::ToggleInstructions)) {
    const Shown wanted = input.is(Command::ToggleSource) ? Shown::Source : Shown::Instructions;
    // Read again, in case a file has been edited or put in place.
    if (!code.is_open()) store_.forget();
    code.shown = code.shown == wanted ? Shown::Nothing : wanted;
  } else if (input.is(Command::SourceLayout)) {
    if (!code.is_open()) store_.forget();
    code.layout = static_cast<SourceLayout>((static_cast<int>(code.layout) + 1) % 3);
    code.shown = Shown::Source;
    ++recentrings_;
  } else {
    return std::nullopt;
  }
  if (!was_open) code.came_with_focus = state.focus == Focus::Detail;
  code.first_column = 0;
  listing_.reset();
  return Outcome{Renew::Detail};
}

Reply CodePresenter::move(const Input& input, const View& view, ViewState& state) {
  const CodeListing& listing = *view.code->listing;
  const std::size_t cursor = view.code->cursor;
  if ((input.is(Command::Return) || input.is(Command::Back)) && !history_.empty()) {
    place_ = history_.back();
    history_.pop_back();
    state.selected = place_.function;
    state.code.shown = place_.shown;
    ++recentrings_;
    listing_.reset();
    return Outcome{Renew::Profile};
  }
  if (input.is(Command::Left) || input.is(Command::Right)) {
    const int step = input.is(Command::Left) ? -kCodeColumnsPerStep : kCodeColumnsPerStep;
    state.code.first_column = std::clamp(state.code.first_column + step, 0, last_first_column(listing));
    return Outcome{};
  }
  const auto rows = rows_moved(input, state.viewport.detail_rows);
  const bool seeks = input.is(Command::FarLeft) || input.is(Command::FarRight);
  if (!rows && !seeks && !input.is(Command::Enter)) return std::nullopt;
  if (listing.rows.empty()) return Outcome{};
  if (seeks) return choose(view, next_sampled(listing, cursor, input.is(Command::FarRight)), state);
  if (!rows) return enter(view, cursor, state);
  return choose(view, moved_row(cursor, *rows, listing.rows.size()), state);
}

// Moving the cursor pins the function, even if another becomes the hottest.
Outcome CodePresenter::choose(const View& view, std::size_t row, ViewState& state) {
  place_.row = view.code->listing->key_of(view.code->listing->rows[row]);
  place_.is_chosen = true;
  state.selected = place_.function;
  return {Renew::Detail};
}

Outcome CodePresenter::enter(const View& view, std::size_t row, ViewState& state) {
  const CodeListing& listing = *view.code->listing;
  const FunctionId callee = listing.rows[row].cost.callee;
  const auto goal = jump_goal_of(listing, listing.rows[row]);
  choose(view, row, state);
  if (!goal && !callee) return {Renew::Detail, "no call was sampled here"};
  if (!goal && view.profile->profile.merges.has(callee))
    return {Renew::Detail, (*view.profile->snapshot)[callee].name + " is merged into its callers"};

  if (history_.size() == kLongestCodeTrail) history_.erase(history_.begin());
  history_.push_back(place_);
  if (goal) return choose(view, *goal, state);
  state.selected = callee;
  state.code.first_column = 0;
  return {Renew::Profile};
}

std::size_t CodePresenter::place_cursor(const CodeListing& listing) {
  if (listing.rows.empty()) return 0;
  const auto current = code_row_with(listing, place_.row);
  const auto hottest = std::ranges::max_element(listing.rows, {}, code_heat_of);
  if (current &&
      (place_.is_chosen || code_heat_of(*hottest) <= kClearlyHotter * code_heat_of(listing.rows[*current])))
    return *current;
  // The chosen row may be among those that are still being read.
  if (!place_.is_chosen || !listing.is_reading)
    place_ = {place_.function, place_.shown, listing.key_of(*hottest)};
  ++recentrings_;
  return static_cast<std::size_t>(hottest - listing.rows.begin());
}

std::shared_ptr<const CodeView> CodePresenter::make_view(const View& view) {
  const CodeState& state = view.state.code;
  const FunctionId function = view.detail->function;
  if (function != place_.function || state.shown != place_.shown) {
    if (!state.is_open() || !view.state.code_has_focus()) history_.clear();
    place_ = {function, state.shown};
    listing_.reset();
  }
  if (!state.is_open()) return nullptr;
  if (!function) return std::make_shared<const CodeView>();

  if (!listing_ || listed_profile_.lock() != view.profile) {
    const ProfileView& list = *view.profile;
    listed_profile_ = view.profile;
    const bool had_all = listing_ && !listing_->is_reading;
    listing_ = std::make_shared<const CodeListing>(
        state.shown == CodeState::Shown::Source
            ? make_source_listing(*list.snapshot, list.profile, function, state.layout, store_)
            : make_instruction_listing(*list.snapshot, list.profile, function, store_));
    if (!had_all && !place_.is_chosen) ++recentrings_;
  }
  const std::size_t cursor = place_cursor(*listing_);
  return std::make_shared<const CodeView>(CodeView{listing_, cursor, recentrings_});
}

}  // namespace rsvp::ui
