#include <fmt/core.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <cstring>

#include "capture/markers/mark_translator.h"
#include "capture/markers/ring_reader.h"

namespace rsvp {
namespace {

using marker_ring::kSlots;
using testing::ElementsAre;
using testing::IsEmpty;

constexpr Timestamp ring_time(std::int64_t nanoseconds) {
  return Timestamp(Duration(nanoseconds));
}

// The frame lane of a ring, with writers that stop where a test wants them to.
struct FakeMarkerRing {
  explicit FakeMarkerRing(std::int64_t run_began = 0, Duration clock_lead = {})
      : reader([this](std::uint64_t offset, std::span<std::byte> into) { return copy(offset, into); },
               {{0}, header, clock_lead, ring_time(run_began)}) {}

  bool copy(std::uint64_t offset, std::span<std::byte> into) {
    if (offset > 0 && during_copy) std::exchange(during_copy, nullptr)();
    std::memcpy(bytes.data(), &header, sizeof header);
    if (offset + into.size() > bytes.size()) return false;
    std::memcpy(into.data(), &bytes[offset], into.size());
    return true;
  }

  std::uint64_t take_slot() { return header.heads[marker_ring::Frames][0]++; }
  void fill(std::uint64_t number, std::uint64_t time) {
    marker_ring::Slot slot{.stamp = 0x01000007, .time = time, .value = number};
    slot.stamp = marker_ring::stamp_of(slot, number);
    std::memcpy(&bytes[marker_ring::offset_of(marker_ring::Frames, number)], &slot, sizeof slot);
  }
  void mark(std::uint64_t time, std::uint64_t count = 1) {
    for (; count > 0; --count) fill(take_slot(), time);
  }

  // A run of frames with one time is one line.
  std::vector<std::string> read(std::int64_t now) {
    marks.clear();
    findings = reader.read(ring_time(now), marks);
    std::vector<std::string> lines;
    for (auto mark = marks.begin(); mark != marks.end();) {
      const auto time = mark->time.time_since_epoch().count();
      const auto end = std::find_if(mark + 1, marks.end(), [&](const Mark& next) {
        return next.kind != mark->kind || next.time != mark->time;
      });
      lines.push_back(
          mark->kind == Mark::Kind::Frame
              ? fmt::format("{} at {}", end - mark, time)
              : fmt::format("{} of {} at {}", mark->is_damage ? "damage" : "gap", mark->value, time));
      mark = end;
    }
    return lines;
  }

  marker_ring::Header header{.magic = marker_ring::kMagic, .version = marker_ring::kVersion, .created = 5};
  std::vector<std::byte> bytes{marker_ring::offset_of(marker_ring::Work, kSlots - 1) +
                               sizeof(marker_ring::Slot)};
  std::function<void()> during_copy;
  MarkerRingReader reader;
  std::vector<Mark> marks;
  MarkerRingReader::Findings findings;
};

// As version 1 of the header wrote it. Programs that were built with that must stay readable.
constexpr marker_ring::Slot kThirdWorkMark{
    0x862604e20400438a,
    0x0000016d5d7427d0,
    0xabcdef,
    {0x6568742064616f6c, 0x74206c6576656c20, 0x6c6c6f6620746168, 0x206568742073776f, 0x656e6f207473616c}};

TEST(MarkerFormat, DecodesVersion1) {
  const auto mark = marker_ring::decode(kThirdWorkMark, 2);
  ASSERT_TRUE(mark);
  EXPECT_EQ(mark->kind, Mark::Kind::TransactionBegin);
  EXPECT_EQ(mark->time, ring_time(1569230956496));
  EXPECT_EQ(mark->tid, Tid{17290});
  EXPECT_EQ(mark->value, 0xabcdefU);
  EXPECT_EQ(mark->name, "load the level that follows the last one");
}

TEST(MarkerFormat, RefusesAMarkFromAnotherLapOrWithAnyBitChanged) {
  EXPECT_FALSE(marker_ring::decode(kThirdWorkMark, 2 + kSlots));
  EXPECT_FALSE(marker_ring::decode({}, 0));
  for (unsigned bit = 0; bit < 8 * sizeof(marker_ring::Slot); ++bit) {
    marker_ring::Slot slot = kThirdWorkMark;
    std::as_writable_bytes(std::span(&slot, 1))[bit / 8] ^= std::byte{1} << (bit % 8);
    EXPECT_FALSE(marker_ring::decode(slot, 2)) << bit;
  }
}

TEST(MarkerRingReader, ReadsEachMarkOnceAcrossTheWrap) {
  FakeMarkerRing ring;
  ring.mark(10, kSlots - 2);
  EXPECT_THAT(ring.read(20), ElementsAre("4094 at 10"));
  EXPECT_THAT(ring.read(25), IsEmpty());
  ring.mark(30, kSlots);
  EXPECT_THAT(ring.read(40), ElementsAre("4096 at 30"));
  ring.mark(50, kSlots + 3);
  EXPECT_THAT(ring.read(60), ElementsAre("gap of 3 at 50", "4096 at 50"));
}

TEST(MarkerRingReader, CountsWhatIsOverwrittenDuringTheCopy) {
  FakeMarkerRing ring;
  ring.mark(10, 5);
  ring.during_copy = [&] { ring.mark(21, kSlots - 3); };
  EXPECT_THAT(ring.read(20), ElementsAre("gap of 2 at 10", "3 at 10"));
  EXPECT_THAT(ring.read(30), ElementsAre("4093 at 21"));
}

TEST(MarkerRingReader, GivesNoCountForAGapThatMayReachBeforeTheRun) {
  FakeMarkerRing ring(8);
  ring.mark(10, kSlots + 3);
  EXPECT_THAT(ring.read(20), ElementsAre("gap of 0 at 10", "4096 at 10"));
}

TEST(MarkerRingReader, APreemptedWriterHoldsUpNobodyAndComesAfterWhatWasSent) {
  FakeMarkerRing ring;
  const std::uint64_t slow = ring.take_slot();
  ring.mark(12);
  EXPECT_THAT(ring.read(20), ElementsAre("1 at 12"));
  EXPECT_THAT(ring.read(30), IsEmpty());
  ring.fill(slow, 11);
  EXPECT_THAT(ring.read(40), ElementsAre("1 at 31"));
}

TEST(MarkerRingReader, AMarkThatIsNeverFinishedIsReported) {
  FakeMarkerRing ring;
  ring.take_slot();
  EXPECT_THAT(ring.read(20), IsEmpty());
  EXPECT_THAT(ring.read(3'000'000'000), ElementsAre("damage of 0 at 20"));
}

TEST(MarkerRingReader, CarriesOnAfterItsCounterWentBack) {
  FakeMarkerRing ring;
  ring.mark(10, 5);
  ring.read(20);
  ring.header.heads[marker_ring::Frames][0] = 1;
  EXPECT_THAT(ring.read(30), ElementsAre("damage of 0 at 20"));
  ring.mark(35);
  EXPECT_THAT(ring.read(40), ElementsAre("1 at 35"));
}

TEST(MarkerRingReader, AllowsForAContainersClockAndNoticesAFakeOne) {
  FakeMarkerRing ring(0, Duration(1000));
  ring.mark(1010);
  EXPECT_THAT(ring.read(20), ElementsAre("1 at 10"));
  ring.mark(1015);
  EXPECT_THAT(ring.read(30), IsEmpty());
  EXPECT_TRUE(ring.findings.has_wrong_clock);
}

TEST(MarkerRingReader, NoticesAnotherRingInItsPlace) {
  FakeMarkerRing ring;
  ring.mark(10);
  ++ring.header.created;
  EXPECT_THAT(ring.read(20), IsEmpty());
  EXPECT_TRUE(ring.findings.is_gone);
}

RC_GTEST_PROP(MarkerRingReader, FindsNoMarkInRubbishWhateverTheCountersSay, (std::uint8_t rubbish)) {
  FakeMarkerRing ring;
  std::memset(ring.bytes.data(), rubbish, ring.bytes.size());
  for (const int now : {10, 20}) {
    for (auto& head : ring.header.heads)
      head[0] = *rc::gen::element<std::uint64_t>(0, 1, 300, 1ULL << 63U, UINT64_MAX);
    ring.read(now);
    RC_ASSERT(ring.marks.size() <= marker_ring::kLanes);
    for (const Mark& mark : ring.marks) RC_ASSERT(mark.kind >= Mark::Kind::FrameGap);
  }
}

// The run begins at 100.
std::vector<std::string> translated(const std::vector<Mark>& marks) {
  EventBuffer events;
  FramePresenter presenter(events);
  const ProcessFound process;
  FrameSourceSelector frames(events, presenter, process);
  MarkTranslator(events, frames, [](const Mark&) { return ThreadId{0}; }, ring_time(100)).translate(marks);
  std::vector<std::string> lines;
  for (const Event& event : events.take()) {
    const auto add = [&](const std::string& text) {
      lines.push_back(fmt::format("{} {}", event.time.time_since_epoch().count(), text));
    };
    if (const auto* scene = std::get_if<SceneBegan>(&event.what)) add("+" + scene->name);
    if (const auto* scene = std::get_if<SceneEnded>(&event.what)) add("-" + scene->name);
    if (std::holds_alternative<TransactionEnded>(event.what)) add("ended");
    if (std::holds_alternative<TransactionsLost>(event.what)) add("lost");
    if (std::holds_alternative<Warning>(event.what)) add("warning");
  }
  return lines;
}

Mark scene_mark(Mark::Kind kind, std::int64_t time, const std::string& name, unsigned ring = 0) {
  return {.kind = kind, .time = ring_time(time), .ring = {ring}, .name = name};
}

TEST(MarkTranslator, PassesOnTheProgramsMistakes) {
  using enum Mark::Kind;
  EXPECT_THAT(translated({scene_mark(SceneEnd, 50, "early"),
                          scene_mark(SceneEnd, 110, "a"),
                          scene_mark(SceneBegin, 120, "b"),
                          scene_mark(SceneBegin, 130, "b"),
                          {.kind = TransactionEnd, .time = ring_time(140)}}),
              ElementsAre("110 -a", "120 +b", "130 +b", "140 ended"));
}

TEST(MarkTranslator, AGapInScenesIsBridgedByThoseOpenInItsOwnRing) {
  using enum Mark::Kind;
  const Mark gap{.kind = SceneGap, .time = ring_time(200), .ring = {0}, .open_scenes = {"stays", "new"}};
  EXPECT_THAT(
      translated({scene_mark(SceneBegin, 50, "stays"), scene_mark(SceneBegin, 110, "ends"),
                  scene_mark(SceneBegin, 120, "elsewhere", 1), gap,
                  scene_mark(SceneEnd, 210, "began unseen")}),
      ElementsAre("100 +stays", "110 +ends", "120 +elsewhere", "200 -ends", "200 +new", "200 warning"));
}

TEST(MarkTranslator, AfterAGapOnlyTransactionsThatBeganSinceCanEnd) {
  using enum Mark::Kind;
  const auto work = [](Mark::Kind kind, std::int64_t time, std::uint64_t id) {
    return Mark{.kind = kind, .time = ring_time(time), .value = id};
  };
  EXPECT_THAT(
      translated({work(TransactionBegin, 110, 1), work(WorkGap, 120, 0), work(TransactionBegin, 130, 2),
                  work(TransactionEnd, 140, 1), work(TransactionEnd, 150, 2), work(WorkGap, 160, 0)}),
      ElementsAre("120 lost", "120 warning", "150 ended", "160 lost"));
}

}  // namespace
}  // namespace rsvp
