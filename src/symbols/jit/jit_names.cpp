#include "symbols/jit/jit_names.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "symbols/jit/jit_name.h"

namespace rsvp {
namespace {

constexpr std::size_t kMaxLiveJitBytes = std::size_t{64} << 20U;
constexpr std::size_t kBytesPerJitListing = 240;
// Replaced code is kept only for samples that are still on their way.
constexpr Duration kReplacedCodeLifetime = std::chrono::seconds(5);
constexpr std::size_t kMaxReplacedCodes = 16'384;
constexpr std::size_t kMaxCodesOfSpan = 64;

std::size_t bytes_kept_for(const JitListing& listing) {
  std::size_t bytes =
      kBytesPerJitListing + listing.name.size() + (listing.lines.rows.size() * sizeof(JitLines::Row));
  for (const std::string& file : listing.lines.files) bytes += sizeof(std::string) + file.size();
  return bytes;
}

// Whether two listings were written out together, after the sample. Then it may have been in either.
bool came_late_together(TimeBounds first, TimeBounds second, Timestamp sampled) {
  return sampled < first.earliest && first.latest == second.latest;
}

NamedFrame frame_in_listing(const JitListing& listing, ModuleAddress address) {
  NamedFrame frame = frame_of_jit_name(listing.name);
  const auto& [rows, files] = listing.lines;
  const auto after = std::ranges::upper_bound(rows, address - listing.code.begin, {}, &JitLines::Row::offset);
  if (after != rows.begin() && std::prev(after)->line != 0) {
    frame.file = files[std::prev(after)->file];
    frame.line = std::prev(after)->line;
  }
  return frame;
}

// One frame for all, with no more than they agree on.
NamedFrame frame_for_any_of(std::vector<NamedFrame> frames) {
  const auto is_like_first = [&](const NamedFrame& frame) {
    return frame.file == frames.front().file && frame.line == frames.front().line;
  };
  const bool has_one_line = std::ranges::all_of(frames, is_like_first);
  std::ranges::sort(frames, {}, &NamedFrame::identity);
  const auto repeats = std::ranges::unique(frames, {}, &NamedFrame::identity);
  frames.erase(repeats.begin(), repeats.end());
  if (frames.size() == 1 && has_one_line) return frames.front();

  std::string identity;
  std::vector<FunctionName> names;
  for (const NamedFrame& frame : frames) {
    identity += (identity.empty() ? "" : "\n") + frame.identity;
    names.push_back({frame.name, frame.full_name});
  }
  return frame_named(std::move(identity), name_for_any_of(names));
}

}  // namespace

JitNames::LiveCodes::iterator JitNames::first_ending_after(ModuleAddress address) {
  const auto after = live_.upper_bound(address);
  const bool is_in_last = after != live_.begin() && std::prev(after)->second->listing.code.end > address;
  return is_in_last ? std::prev(after) : after;
}

void JitNames::add(JitListing listing) {
  if (listing.code.end <= listing.code.begin) return;
  if (const auto moved = listing.moved_from ? live_.find(*listing.moved_from) : live_.end();
      moved != live_.end()) {
    listing.name = moved->second->listing.name;
    listing.lines = moved->second->listing.lines;
    replace({.code = moved->second->listing.code, .time = listing.time});
  }

  // A runtime may write both a perf map and a jitdump, so a listing can be known already, or be out of date.
  for (auto live = first_ending_after(listing.code.begin);
       live != live_.end() && live->first < listing.code.end; ++live) {
    JitListing& known = live->second->listing;
    if (known.code == listing.code && known.name == listing.name &&
        (known.lines.rows.empty() || listing.lines.rows.empty())) {
      if (listing.lines.rows.empty()) return;
      live_bytes_ += bytes_kept_for(listing) - bytes_kept_for(known);
      known.lines = std::move(listing.lines);
      update_spans(known.code, known.time, live->second);
      return;
    }
    if (known.time.latest > listing.time.latest) return;
  }
  replace(std::move(listing));
}

// New code means that the code it overlaps was freed, all of it.
void JitNames::replace(JitListing listing) {
  const TimeBounds time = listing.time;
  CodeRange changed = listing.code;
  for (auto old = first_ending_after(changed.begin); old != live_.end() && old->first < listing.code.end;) {
    changed = {std::min(changed.begin, old->first), std::max(changed.end, old->second->listing.code.end)};
    old->second->gone_by = time.latest;
    replaced_.push_back(old->second);
    old = forget(old);
  }
  std::shared_ptr<Code> added;
  if (!listing.name.empty()) {
    live_bytes_ += bytes_kept_for(listing);
    added = std::make_shared<Code>(Code{std::move(listing), ++listing_count_});
    live_.emplace(added->listing.code.begin, added);
  }
  update_spans(changed, time, added);
  forget_old_code(time.latest);
}

JitNames::LiveCodes::iterator JitNames::forget(LiveCodes::iterator code) {
  live_bytes_ -= bytes_kept_for(code->second->listing);
  return live_.erase(code);
}

void JitNames::forget_old_code(Timestamp now) {
  while (!replaced_.empty() &&
         (replaced_.size() > kMaxReplacedCodes || now - replaced_.front()->gone_by > kReplacedCodeLifetime)) {
    replaced_.pop_front();
  }
  if (live_bytes_ <= kMaxLiveJitBytes) return;
  const std::uint64_t first_kept = listing_count_ - (live_.size() / 2);
  for (auto code = live_.begin(); code != live_.end();)
    code = code->second->serial < first_kept ? forget(code) : std::next(code);
}

void JitNames::update_spans(CodeRange range, TimeBounds time, const std::shared_ptr<Code>& added) {
  for (auto at = spans_.lower_bound(range.begin); at != spans_.end() && at->first < range.end;) {
    auto& [address, spans] = *at;
    // Listings come in order, so no later one can change these.
    std::erase_if(spans, [&](const Span& span) {
      return span.last < time.earliest && !span.codes.empty() &&
             !came_late_together(span.codes.back()->listing.time, time, span.last);
    });
    for (Span& span : spans) {
      std::erase_if(span.codes,
                    [&](const auto& code) { return code == added || code->gone_by <= span.first; });
      if (added && added->listing.code.contains(address)) {
        if (span.codes.size() == kMaxCodesOfSpan) span.codes.pop_back();
        span.codes.push_back(added);
      }
      changes_[span.id] = {address, span.codes};
    }
    at = spans.empty() ? spans_.erase(at) : std::next(at);
  }
}

void JitNames::find_codes(ModuleAddress address, Timestamp time) {
  found_.clear();
  const auto consider = [&](const std::shared_ptr<Code>& code) {
    if (!code->listing.code.contains(address) || found_.size() == kMaxCodesOfSpan) return;
    const TimeBounds listed = code->listing.time;
    if (found_.empty() || listed.earliest <= time ||
        came_late_together(found_.back()->listing.time, listed, time))
      found_.push_back(code);
  };
  auto first = replaced_.end();
  while (first != replaced_.begin() && (*std::prev(first))->gone_by > time) --first;
  std::for_each(first, replaced_.end(), consider);
  if (const auto live = first_ending_after(address); live != live_.end()) consider(live->second);
}

JitNames::Found JitNames::location_at(ModuleAddress address, Timestamp time, Timestamp since,
                                      const std::function<LocationId()>& new_location) {
  find_codes(address, time);
  std::vector<Span>& spans = spans_[address];
  if (spans.empty() || spans.back().codes != found_ || spans.back().first <= since) {
    spans.push_back({new_location(), time, time, found_});
    if (!found_.empty()) changes_[spans.back().id] = {address, found_};
  }
  Span& span = spans.back();
  span.first = std::min(span.first, time);
  span.last = std::max(span.last, time);
  return {span.id, found_.size()};
}

bool JitNames::awaits_listing(ModuleAddress address) const {
  const auto spans = spans_.find(address);
  return spans != spans_.end() && spans->second.back().codes.empty();
}

void JitNames::leave_unnamed(ModuleAddress address) {
  const auto spans = spans_.find(address);
  if (spans == spans_.end()) return;
  std::erase_if(spans->second, [](const Span& span) { return span.codes.empty(); });
  if (spans->second.empty()) spans_.erase(spans);
}

std::vector<JitNames::Named> JitNames::take_changes() {
  std::vector<Named> named;
  for (const auto& [id, change] : std::exchange(changes_, {})) {
    std::vector<NamedFrame> frames;
    frames.reserve(change.codes.size());
    for (const auto& code : change.codes) frames.push_back(frame_in_listing(code->listing, change.address));
    if (frames.size() > 1) frames = {frame_for_any_of(std::move(frames))};
    named.push_back({id, std::move(frames)});
  }
  return named;
}

}  // namespace rsvp
