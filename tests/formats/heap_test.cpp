#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "formats/recording/recent_recording.h"
#include "model/warn.h"
#include "support/every_report.h"
#include "support/heap_story.h"

namespace rsvp::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class HeapReports : public testing::Test {
 protected:
  Report report(Mode mode) const { return report_on(story.snapshot(), {.mode = mode}); }
  nlohmann::json json(Mode mode) const { return nlohmann::json::parse(json_report(report(mode))); }

  Story story;
};

TEST_F(HeapReports, CountBytesAndNameTheLeak) {
  HeapStory(story).serve(1000);
  EXPECT_EQ(folded_report(report(Mode::Heap)), "main;handle;remember;xmalloc 2048000\n");
  EXPECT_THAT(folded_report(report(Mode::Allocations)), HasSubstr("main;handle;parse 10240000\n"));
  for (const std::string& text :
       {text_report(report(Mode::Heap)), html_report(report(Mode::Heap)), text_report(report(Mode::Cpu))})
    EXPECT_THAT(text, AllOf(HasSubstr("remember holds 2.0 MB, growing by 200 KB/s"),
                            HasSubstr("2.0 MB (±6%) in about 8.0k blocks")));

  const nlohmann::json whole = json(Mode::Heap);
  const nlohmann::json& heap = whole.at("heap");
  EXPECT_EQ(heap.at("live_bytes"), 2'048'000);
  EXPECT_EQ(heap.at("allocated_bytes"), 12'288'000);
  EXPECT_EQ(heap.at("allocations"), 18'000);
  EXPECT_EQ(heap.at("complete"), true);
  EXPECT_EQ(heap.at("growth").at(0).at("line"), 41);
  EXPECT_EQ(whole.at("functions").at(0).at("self"), 2'048'000);
  EXPECT_EQ(whole.at("functions").at(0).at("self_blocks"), 8000);
}

TEST_F(HeapReports, SayWhatTheHeapLacksInAnyMode) {
  const HeapStory heap(story, {.has_sampler = true, .has_gaps = true});
  story.add(warning("heap_calls_missed"));
  for (const Mode mode : {Mode::Cpu, Mode::Heap})
    EXPECT_EQ(json(mode).at("warning_codes"), nlohmann::json::array({"heap_calls_missed"}));
}

TEST_F(HeapReports, SayNothingOfAHeapThatWasNotWatched) {
  EXPECT_TRUE(json(Mode::Cpu).at("heap").is_null());
  EXPECT_THAT(text_report(report(Mode::Heap)),
              AllOf(HasSubstr("record with --mode heap"), Not(HasSubstr("is still held"))));
}

TEST_F(HeapReports, GiveAllocationsButNoLiveBytesInBursts) {
  const HeapStory heap(story, {.has_probes = true, .began_late = true, .is_in_bursts = true});
  story.add(BlockAllocated{
      .id = {0}, .size = 64, .bytes = 6400, .stack = story.stack("main;parse"), .is_followed = false});
  const nlohmann::json figures = json(Mode::Heap).at("heap");
  EXPECT_TRUE(figures.at("live_bytes").is_null());
  EXPECT_EQ(figures.at("complete"), false);
  EXPECT_THAT(text_report(report(Mode::Heap)),
              AllOf(HasSubstr("What is still held is unknown"), HasSubstr("At least 6.2 KB"),
                    HasSubstr("100.0%  parse")));
}

TEST(HeapRecording, ThatLacksItsStartKeepsTheBlocksThatAreHeld) {
  const Timestamp start{std::chrono::seconds(1)};
  RecentRecording recent({}, {.bytes = 1, .part_bytes = 1});
  recent.add({{start, ProcessFound{}}, {start, HeapWatchChanged{{.has_sampler = true}}}});
  for (std::uint64_t id = 0; id < 100; ++id) {
    const Timestamp now = start + id * std::chrono::seconds(1);
    recent.add({{now, BlockAllocated{.id = {id}, .size = 10, .bytes = 10, .stack = {kNoStackLocation}}}});
    if (id % 2 == 1) recent.add({{now, BlockFreed{{id / 2}}}});
    recent.copy();
  }
  const Opened opened = open_recording(recent.copy().bytes);
  ASSERT_TRUE(opened.is_whole) << opened.warnings;
  const Snapshot snapshot = snapshot_of(opened);
  EXPECT_EQ(snapshot.heap.live_bytes, 500U);
  EXPECT_LT(snapshot.heap.allocated_bytes, 100U);
}

}  // namespace
}  // namespace rsvp::test
