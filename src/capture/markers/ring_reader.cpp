#include "capture/markers/ring_reader.h"

#include <algorithm>

namespace rsvp {
namespace {

// Past these limits, unfinished slots are taken for damage, not for threads preempted inside a mark.
constexpr std::size_t kMaxUnfinishedMarks = 256;
constexpr Duration kLongestMark = std::chrono::seconds(2);

}  // namespace

// One reading of one lane.
struct MarkerRingReader::Pass {
  marker_ring::Lane lane;
  std::uint64_t head;
  Timestamp now;
  std::vector<Mark>& marks;
  Findings& findings;
  std::uint64_t missing = 0;  // since the last mark that was read
  bool is_count_unknown = false;
  bool is_damaged = false;
};

MarkerRingReader::Findings MarkerRingReader::read(Timestamp now, std::vector<Mark>& marks) {
  marker_ring::Header header;
  if (!read_(0, writable_bytes_of(header)) || !header.is_same_ring(setup_.header)) return {.is_gone = true};
  setup_.header = header;
  Findings findings;
  for (const auto lane : {marker_ring::Frames, marker_ring::Scenes, marker_ring::Work}) {
    Pass pass{lane, header.heads.at(lane)[0], now, marks, findings};
    read_lane(pass);
  }
  read_at_ = now;
  return findings;
}

void MarkerRingReader::read_lane(Pass& pass) {
  using marker_ring::kSlots;
  LaneState& lane = lanes_.at(pass.lane);
  if (pass.head < lane.next) {
    lane = {.next = pass.head};
    pass.is_damaged = pass.is_count_unknown = true;
  }
  retry_unfinished(pass);
  if (pass.head - lane.next > kSlots) {
    pass.missing += pass.head - kSlots - lane.next;
    lane.next = pass.head - kSlots;
    // Some of them may be from before the run.
    if (!read_at_ &&
        setup_.header.created <
            static_cast<std::uint64_t>((setup_.run_began + setup_.clock_lead).time_since_epoch().count()))
      pass.is_count_unknown = true;
  }

  std::vector<marker_ring::Slot> slots(pass.head - lane.next);
  const std::size_t before_wrap = std::min<std::size_t>(slots.size(), kSlots - (lane.next % kSlots));
  const auto copy = [&](std::uint64_t first, std::span<marker_ring::Slot> part) {
    return part.empty() || read_(marker_ring::offset_of(pass.lane, first), std::as_writable_bytes(part));
  };
  marker_ring::Header after;
  if (!copy(lane.next, std::span(slots).first(before_wrap)) ||
      !copy(0, std::span(slots).subspan(before_wrap)) ||
      (!slots.empty() && !read_(0, writable_bytes_of(after)))) {
    pass.findings.is_gone = true;
    return;
  }

  Timestamp latest = read_at_.value_or(pass.now);
  for (const marker_ring::Slot& slot : slots) {
    const std::uint64_t number = lane.next++;
    auto mark = decode(slot, number);
    if (mark && read_at_ && mark->time < *read_at_) {
      pass.findings.has_wrong_clock = true;  // its slot was taken after the last read
    } else if (mark) {
      latest = mark->time;
      close_gap(pass, latest);
      pass.marks.push_back(std::move(*mark));
    } else if (after.heads.at(pass.lane)[0] - number > kSlots) {
      ++pass.missing;  // overwritten while it was copied
    } else if (lane.unfinished.size() < kMaxUnfinishedMarks) {
      lane.unfinished.push_back({number, pass.now});
    } else {
      ++pass.missing;
      pass.is_damaged = true;
    }
  }
  close_gap(pass, latest);
}

void MarkerRingReader::retry_unfinished(Pass& pass) {
  std::erase_if(lanes_.at(pass.lane).unfinished, [&](const Unfinished& unfinished) {
    marker_ring::Slot slot;
    read_(marker_ring::offset_of(pass.lane, unfinished.number), writable_bytes_of(slot));
    if (auto mark = decode(slot, unfinished.number)) {
      // Its call had not returned at the last reading, so this time lies within the call too.
      mark->time = std::max(mark->time, *read_at_ + Duration(1));
      pass.marks.push_back(std::move(*mark));
      return true;
    }
    const bool is_overwritten = pass.head - unfinished.number > marker_ring::kSlots;
    if (!is_overwritten && pass.now - unfinished.since < kLongestMark) return false;
    if (!is_overwritten) pass.is_damaged = true;
    ++pass.missing;
    return true;
  });
}

void MarkerRingReader::close_gap(Pass& pass, Timestamp end) {
  if (pass.missing == 0 && !pass.is_count_unknown) return;
  constexpr std::array kGaps{Mark::Kind::FrameGap, Mark::Kind::SceneGap, Mark::Kind::WorkGap};
  Mark gap{.kind = kGaps.at(pass.lane),
           .time = end,
           .ring = setup_.id,
           .value = pass.is_count_unknown || pass.is_damaged ? 0 : pass.missing,
           .is_damage = pass.is_damaged};
  if (pass.lane == marker_ring::Scenes) gap.open_scenes = scenes_open_at(end);
  pass.marks.push_back(std::move(gap));
  pass.missing = 0;
  pass.is_count_unknown = false;
}

std::optional<Mark> MarkerRingReader::decode(const marker_ring::Slot& slot, std::uint64_t number) const {
  auto mark = marker_ring::decode(slot, number);
  if (!mark) return std::nullopt;
  mark->time -= setup_.clock_lead;
  mark->ring = setup_.id;
  return mark;
}

std::vector<std::string> MarkerRingReader::scenes_open_at(Timestamp time) const {
  marker_ring::OpenScenes table;
  if (!read_(sizeof(marker_ring::Header), writable_bytes_of(table))) return {};
  std::vector<Mark> begins;
  for (std::size_t place = 0; place < table.keys.size(); ++place) {
    const marker_ring::Slot& slot = table.slots.at(place);
    auto begin = table.keys.at(place) == marker_ring::key_of(slot) ? decode(slot, slot.value) : std::nullopt;
    if (begin && begin->time < time) begins.push_back(std::move(*begin));
  }
  std::ranges::sort(begins, {}, &Mark::time);
  std::vector<std::string> names(begins.size());
  std::ranges::transform(begins, names.begin(), &Mark::name);
  return names;
}

}  // namespace rsvp
