#include <gmock/gmock.h>

#include <random>

#include "formats/format_1_run.h"
#include "formats/made_up_run.h"
#include "formats/recording/first_part.h"
#include "formats/recording/recent_recording.h"
#include "support/every_report.h"

namespace rsvp::test {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

// The damage, or the error if nothing opens.
std::string complaint_about(std::string_view bytes) {
  try {
    return open_recording(bytes).damage;
  } catch (const Error& error) {
    return error.what();
  }
}

// Up to its first frame, with the locations 4 to 8 and the threads 0 and 1.
Events start_of_a_run() {
  Events events = format_1_events();
  events.erase(std::ranges::find_if(
                   events, [](const Event& event) { return std::holds_alternative<Sample>(event.what); }),
               events.end());
  return events;
}

std::string recording_that_ends_with(const wire::What& what) {
  Events events = start_of_a_run();
  events.push_back({events.back().time, what});
  return recording_of(events);
}

// A sound start, and then a block of these bytes.
std::string recording_with_records(std::string_view records, std::uint64_t weight = 10'000) {
  RecordingWriter writer;
  writer.begin({});
  writer.add(start_of_a_run());
  writer.seal();
  std::string bytes = writer.take();
  wire::BlockPacker().pack(records, weight, true, bytes);
  return bytes;
}

std::string record_of(std::uint64_t tag, std::initializer_list<std::uint64_t> numbers) {
  std::string payload;
  for (const std::uint64_t number : numbers) wire::put_number(payload, number);
  std::string record;
  wire::put_number(record, tag);
  wire::put_number(record, payload.size());
  return record + payload;
}

constexpr std::uint64_t kRecordTime = wire::zigzag(Duration(1001s).count());

TEST(Recording, GivesBackEveryEventInPiecesOfAnySize) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    const Events events = made_up_run(seed, 300);
    const Opened opened = open_recording(recording_of(events, format_1_rules()), 1 + seed * seed);
    ASSERT_EQ(describe(opened.events), describe(events)) << "seed " << seed;
    EXPECT_EQ(opened.rules, format_1_rules());
    EXPECT_TRUE(opened.is_whole && opened.conclusion.empty()) << opened.warnings;
  }
}

TEST(Recording, ItsBlocksCarryEvenValuesThatMakeNoSense) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    const Events events = made_up_run(seed, 200, true);
    const std::string bytes = recording_of(events);
    std::string_view blocks = std::string_view(bytes).substr(wire::kFileHeaderBytes);
    Events read;
    for (wire::BlockReader reader; auto event = reader.next(blocks);) read.push_back(*event);
    ASSERT_EQ(describe(read), describe(events)) << "seed " << seed;
  }
}

TEST(Recording, CutAnywhereItOpensUpToItsLastWholeBlock) {
  RecordingWriter writer(CommandLines::Include);
  writer.begin({});
  std::string bytes;
  std::map<std::size_t, std::size_t> events_by_end{{0, 0}};
  const Events events = made_up_run(7, 40);
  for (std::size_t i = 0; i < events.size(); ++i) {
    writer.add(events[i]);
    if (i % 10 != 9) continue;
    writer.seal();
    events_by_end[(bytes += writer.take()).size()] = i + 1;
  }
  for (std::size_t size = 1; size <= bytes.size(); ++size) {
    const std::string_view cut = std::string_view(bytes).substr(0, size);
    const auto count = static_cast<std::ptrdiff_t>(std::prev(events_by_end.upper_bound(size))->second);
    if (count == 0) {
      ASSERT_THAT(complaint_about(cut), HasSubstr("ends before its first event"));
      continue;
    }
    const Opened opened = open_recording(cut);
    ASSERT_EQ(std::ssize(opened.events), count);
    ASSERT_EQ(describe(opened.events.back()), describe(events[count - 1]));
    ASSERT_THAT(opened.warnings, StartsWith("run.rsvp is cut short after"));
  }
}

TEST(Recording, CutShortItStillJudgesFramesAndTransactions) {
  RecordingWriter writer;
  writer.begin({});
  int frames = 0;
  for (const Event& event : format_1_events()) {
    writer.add(event);
    if (std::holds_alternative<FrameEnded>(event.what) && ++frames == 42) break;
  }
  writer.seal();
  const Snapshot snapshot = snapshot_of(open_recording(writer.take()));
  EXPECT_EQ(snapshot.frames.hitches.size(), 1U);
  ASSERT_EQ(snapshot.transactions.size(), 1U);
  EXPECT_THAT(text_report(report_on(snapshot)), AllOf(HasSubstr("load level"), HasSubstr("is cut short")));
  EXPECT_EQ(snapshot.warnings.back().topic, Topic::Recording);
}

TEST(Recording, NoFlippedBitGoesUnnoticed) {
  const std::string bytes = recording_of(made_up_run(3, 40));
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    std::string changed = bytes;
    changed[i] = static_cast<char>(changed[i] ^ (1 << (i % 8)));
    ASSERT_THAT(complaint_about(changed), HasSubstr(i < wire::kMagic.size()      ? "is not an rsvp recording"
                                                    : i < wire::kFileHeaderBytes ? "format"
                                                                                 : "fails its checksum"))
        << i;
  }
}

TEST(Recording, AMissingBlockIsNoticed) {
  RecordingWriter writer;
  writer.begin({});
  std::vector<std::string> blocks;
  for (const Event& event : start_of_a_run()) {
    writer.add(event);
    writer.seal();
    blocks.push_back(writer.take());
  }
  EXPECT_THAT(complaint_about(blocks[0] + blocks[2]), HasSubstr("fails its checksum"));
}

TEST(Recording, NamesWhyAFileCannotBeOpened) {
  const std::string sound = recording_of(start_of_a_run());
  std::string newer = sound;
  newer[wire::kMagic.size()] = 2;
  for (const auto& [bytes, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "is empty"},
           {"\177ELF\2\1", "it is a program"},
           {"PERFILE2", "written by perf"},
           {"Welcome\n", R"(it starts with 'Welcome\x0a')"},
           {"\x89RSVP\r\r\n", "leave -t out of ssh"},
           {"Welcome\n" + sound, "skip to that with tail -c +9"},
           {"\xff\xfe\xeb", "recoded as text"},
           {newer, "of format 2, and this rsvp reads up to format 1"},
           {sound + sound, "something follows its end"}}) {
    EXPECT_THAT(complaint_about(bytes), HasSubstr(cause));
  }
}

TEST(Recording, RefusesIdsThatWereNotIntroducedOrWouldGrowATable) {
  constexpr std::uint32_t kHuge = 4'000'000'000;
  for (const auto& [what, cause] : std::vector<std::pair<wire::What, std::string>>{
           {Sample{{0}, 1ms, {{9}}}, "a location is used before"},
           {Sample{{0}, 1ms, {{4}}, StackEnd::Entry, {{9}}}, "a location is used before"},
           {Sample{{2}, 1ms, {{4}}}, "a thread is used before"},
           {Sample{{0}, 1ms, {}}, "lacks its thread or its stack"},
           {LocationNamed{{4}, {{{11}}}}, "a function is used before"},
           {LocationNamed{{4}, {{{5}, {1}}}}, "a source file is used before"},
           {LocationNamed{kIncompleteLocation, {{{5}}}}, "stand-in"},
           {FunctionFound{{11}, {"f", "f", {}}}, "a module is used before"},
           {ThreadsSwitched{{{Timestamp(1000s), {0}, Activity::Runnable, {Waker::Kind::ExternalProcess}}}},
            "lacks its process"},
           {FunctionFound{{kHuge}, {"f", "f", {0}}}, "out of turn"},
           {ModuleFound{{kHuge}, {}}, "out of turn"},
           {FileFound{{kHuge}, "f"}, "out of turn"},
           {LocationFound{{kHuge}, {0}, {}}, "out of turn"},
           {ExternalProcessFound{{kHuge}, {}, "f"}, "out of turn"},
           {ThreadFound{{1}, {}, "again"}, "out of turn"},
           {ThreadFound{{2}, {}, "stray", true, {1}}, "a process is used before"},
           {ProcessFound{{}, {}}, "out of turn"},
           {ProcessFound{{}, {1}, {2}}, "a process is used before"},
           {CommandLineRead{{1}}, "a process is used before"}}) {
    EXPECT_THAT(complaint_about(recording_that_ends_with(what)), HasSubstr(cause));
  }
}

TEST(Recording, TakesAnUnknownEnumeratorForUnknownOrElseSkipsItsEvent) {
  Events events = start_of_a_run();
  const std::size_t known = events.size();
  const Timestamp time = events.back().time;
  events.push_back({time, SamplesLost{1, static_cast<LossReason>(kLossReasonCount)}});
  events.push_back({time, Warning{"from_a_later_release"}});
  events.push_back({time, WaitSeen{{0}, static_cast<WaitKind>(kWaitKindCount), {{4}}}});
  const Opened opened = open_recording(recording_of(events));
  EXPECT_TRUE(opened.is_whole);
  EXPECT_THAT(opened.warnings, HasSubstr("holds more than this rsvp understands"));
  ASSERT_EQ(opened.events.size(), known + 1);
  EXPECT_EQ(describe(opened.events.back()), describe(Event{time, WaitSeen{{0}, WaitKind::Unknown, {{4}}}}));
}

TEST(Recording, EachProcessExitsOnce) {
  Events events = start_of_a_run();
  const Timestamp time = events.back().time;
  events.push_back({time, ProcessFound{{.pid = {7}, .path = "/bin/child"}, {1}}});
  events.push_back({time, ProcessExited{{0}, {1}}});
  events.push_back({time, ProcessExited{{3}, kRootProcess}});
  EXPECT_EQ(snapshot_of(open_recording(recording_of(events))).exit.value().code, 3);
  events.push_back({time, ProcessExited{{0}, {1}}});
  EXPECT_THAT(complaint_about(recording_of(events)), HasSubstr("exits twice"));
}

TEST(Recording, CannotTakeUpMemoryWithEndlessProcesses) {
  Events events = start_of_a_run();
  for (std::uint32_t id = 1; id <= 65'536; ++id)
    events.push_back({events.back().time, ProcessFound{{}, {id}}});
  EXPECT_THAT(complaint_about(recording_of(events)), HasSubstr("too many processes"));
  events.pop_back();
  EXPECT_EQ(snapshot_of(open_recording(recording_of(events))).processes.size(), 65'536U);
}

TEST(Recording, BringsFiguresIntoRangeAndSaysSo) {
  Events events = start_of_a_run();
  events.push_back({{}, CaughtUp{}});  // as a run may begin
  events.push_back({Timestamp::max(), SamplingChanged{{.rate_hz = 0, .period = {}}}});
  events.push_back({Timestamp::min(), Sample{{0}, Duration::max(), {{4}}}});
  const Opened opened = open_recording(recording_of(events));
  EXPECT_THAT(opened.warnings, HasSubstr("5 values out of range"));
  EXPECT_GT(snapshot_of(opened).sampling.period, Duration{});
}

TEST(Recording, RefusesBombs) {
  // A few bytes that unpack to megabytes, and a few that stand for a million frames.
  std::string small = wire::file_header();
  wire::BlockPacker().pack(std::string(1U << 20U, '\0'), 0 - (std::uint64_t{1} << 20U), true, small);
  EXPECT_THAT(complaint_about(small), HasSubstr("more than its size allows"));

  std::string deep;
  wire::put_number(deep, wire::kStackTag);
  wire::put_number(deep, 1001);
  deep += '\0' + std::string(1000, '\4');
  for (int i = 0; i < 1000; ++i) deep += record_of(wire::kTagOf<ThreadSeenBlocked>, {0, 1, wire::kNewestRow});
  EXPECT_THAT(complaint_about(recording_with_records(deep, 100'000)), HasSubstr("more than its size allows"));
  EXPECT_EQ(complaint_about(recording_with_records(deep, 2'000'000)), "");
}

TEST(Recording, RefusesStacksThatInliningWouldBlowUp) {
  const Event deep{Timestamp(1001s), Sample{{0}, 1ms, std::vector(10'000, LocationId{4})}};
  const Event inlined{{}, LocationNamed{{4}, std::vector(1000, SourceFrame{{5}})}};
  for (const Events& ending : {Events{deep, inlined}, Events{inlined, deep}}) {
    Events events = start_of_a_run();
    events.insert(events.end(), ending.begin(), ending.end());
    EXPECT_THAT(complaint_about(recording_of(events)), HasSubstr("more inlined functions than any program"));
  }
}

TEST(Recording, ShortensLabelsThatReportsWouldRepeat) {
  const Opened opened =
      open_recording(recording_that_ends_with(ThreadRenamed{{0}, std::string(100'000, 'x')}));
  EXPECT_EQ(snapshot_of(opened).threads[0].name.size(), 4096U);
  EXPECT_THAT(opened.warnings, HasSubstr("1 value out of range"));
}

TEST(Recording, LongNamesInDeepStacksDoNotMakeAHugeReport) {
  Events events = start_of_a_run();
  events.push_back({{}, FunctionFound{{5}, {std::string(100'000, 'x'), "x", {0}}}});
  events.push_back({{}, LocationNamed{{4}, {{{5}}}}});
  const std::vector deep(10'000, LocationId{4});
  events.push_back({Timestamp(1001s), Sample{{0}, 1ms, deep}});
  events.push_back({Timestamp(1002s), Sample{{0}, 1ms, {{4}, {5}}}});
  events.push_back({Timestamp(1003s), ThreadFailed{{0}, deep}});
  events.push_back({Timestamp(1003s), ProcessExited{{.signal = 11}}});
  const Report report = report_on(snapshot_of(open_recording(recording_of(events))));

  const std::optional<Report> for_folded = with_shorter_profile_stacks(report);
  ASSERT_TRUE(for_folded);
  const std::string name = "…" + std::string(199, 'x');
  EXPECT_EQ(folded_report(*for_folded), fmt::format("[trimmed];{0} 1\n{0};draw;clamp 1\n", name));
  const std::optional<Report> for_json = with_shorter_episode_stacks(report);
  ASSERT_TRUE(for_json);
  EXPECT_THAT(json_report(*for_json),
              AllOf(testing::SizeIs(testing::Lt(100'000)), HasSubstr("the stacks would take over 256 MB")));
}

TEST(Recording, ATrueRunThatPacksLikeABombOpensWhole) {
  Events events = start_of_a_run();
  const Timestamp time = events.back().time;
  events.insert(events.end(), 10, {time, Sample{{0}, 1ms, std::vector(65'536, LocationId{4})}});
  events.insert(events.end(), 10'000, {time, FrameEnded{{0}}});
  events.push_back({time, ThreadsSwitched{std::vector(wire::kMaxListItems + 5, Switch{time, {0}})}});
  const Opened opened = open_recording(recording_of(events));
  EXPECT_TRUE(opened.is_whole) << opened.warnings;
  ASSERT_EQ(opened.events.size(), events.size() + 1);
  EXPECT_EQ(std::get<ThreadsSwitched>(opened.events.back().what).switches.size(), 5U);
}

TEST(Recording, StartsItsStackTableAfreshWhenThatIsFull) {
  Events events = start_of_a_run();
  for (std::uint32_t root = 4; root <= 8; ++root)
    events.push_back({events.back().time, Sample{{0}, 1ms, std::vector(65'536, LocationId{root})}});
  const std::string bytes = recording_of(events);
  const Opened opened = open_recording(bytes);
  ASSERT_EQ(opened.events.size(), events.size()) << opened.warnings;
  EXPECT_EQ(opened.events.back().time, events.back().time);
  EXPECT_EQ(std::get<Sample>(opened.events.back().what).stack, std::get<Sample>(events.back().what).stack);
}

TEST(Recording, SkipsWhatANewerWriterAddsAndFillsInWhatAnOlderOneLacks) {
  const Opened opened = open_recording(recording_with_records(
      record_of(999, {kRecordTime, 1, 2, 3}) + record_of(wire::kTagOf<FramesLost>, {wire::zigzag(5), 7, 42}) +
      record_of(wire::kTagOf<SamplesLost>, {0, 9}) + record_of(wire::kEndTag, {})));
  const Events last(opened.events.end() - 2, opened.events.end());
  EXPECT_EQ(describe(last), describe(Events{{Timestamp(1001s + 5ns), FramesLost{7}},
                                            {Timestamp(1001s + 5ns), SamplesLost{9}}}));
  EXPECT_EQ(opened.warnings, "run.rsvp holds more than this rsvp understands: a newer one shows all of it\n");
}

TEST(Recording, WhateverItLetsThroughCanBeReportedOn) {
  for (unsigned seed = 0; seed < 25; ++seed) {
    const Opened opened = open_recording(recording_of(made_up_run(seed, 150, seed % 5 > 0)));
    const std::string reports = every_report(snapshot_of(opened));
    EXPECT_THAT(reports, HasSubstr("\"format\": 1"));
    EXPECT_EQ(reports.find_first_of("\x1b\xff"), std::string::npos) << "seed " << seed;
  }
}

TEST(Recording, GivesTheSameReportsAsTheLiveRun) {
  History live({}, format_1_rules());
  live.add(format_1_events());
  EXPECT_EQ(every_report(snapshot_of(open_recording(recording_of(format_1_events(), format_1_rules())))),
            every_report(live.snapshot()));
}

TEST(FirstPart, EndsTheRunEarlyButTakesLateNames) {
  Events events = start_of_a_run();
  for (Timestamp now{1000s}; now < Timestamp(1010s);) {
    events.push_back({now += 1s, Sample{{0}, 1ms, {{4}}}});
    events.push_back({now, CaughtUp{}});
  }
  events.push_back({events.back().time, FunctionFound{{5}, {"late", "late", {0}}}});
  const Opened opened = open_recording(recording_of(FirstPart(3s).of(events)));
  const Report report = report_on(snapshot_of(opened));
  EXPECT_EQ(folded_report(report), "late 3\n");
  EXPECT_EQ(report.snapshot.now - report.snapshot.start, 3s);
  EXPECT_THAT(text_of(report.warnings.front()), HasSubstr("-d ended it"));
}

TEST(RecentRecording, HoldsAllOfAShortRunAndGoesOnAfterACopy) {
  const Events events = made_up_run(1, 400);
  RecentRecording recent(format_1_rules(), {.part_bytes = 1}, CommandLines::Include);
  for (const Event& event : events) {
    recent.add({event});
    if ((&event - events.data()) % 50 == 0) recent.copy();
  }
  const RecentRecording::Copy copy = recent.copy();
  const Opened opened = open_recording(copy.bytes);
  EXPECT_TRUE(copy.is_whole_run && opened.is_whole);
  EXPECT_EQ(opened.rules, format_1_rules());
  EXPECT_EQ(describe(opened.events), describe(events));
}

TEST(RecentRecording, KeepsTheNamesThreadsAndWaitsOfWhatItDrops) {
  constexpr std::size_t kLimit = 20'000;
  RecentRecording recent({}, {.bytes = kLimit, .part_bytes = 2000});
  recent.add(start_of_a_run());
  std::minstd_rand random(1);
  Timestamp now{1000s};
  for (std::uint32_t round = 0; round < 40; ++round) {
    const ThreadId brief{2 + round};
    Events events{{now, ThreadFound{brief, {5000}, "brief", true}}, {now, ThreadEnded{brief}}};
    for (int i = 0; i < 500; ++i)
      events.push_back({now += 1ms + Duration(random() % 9999), Sample{{0}, 1ms, {{4}, {5}}}});
    events.push_back({now, FrameEnded{{0}}});
    events.push_back({now, CaughtUp{}});
    recent.add(events);
    recent.copy();
  }
  const RecentRecording::Copy copy = recent.copy();
  EXPECT_LT(copy.bytes.size(), kLimit + 5000);
  const Opened opened = open_recording(copy.bytes);
  ASSERT_TRUE(opened.is_whole && opened.warnings.empty()) << opened.warnings;

  const Snapshot snapshot = snapshot_of(opened);
  EXPECT_EQ(snapshot.now - snapshot.start, copy.length);
  EXPECT_TRUE(!copy.is_whole_run && copy.length > 2s && copy.length < 15s);
  EXPECT_LT(snapshot.threads.size(), 30U);
  EXPECT_EQ(snapshot.threads[1].name, "loader");
  EXPECT_EQ(snapshot.frames.scenes.front().name, "level");
  EXPECT_THAT(text_of(snapshot.warnings.front()), HasSubstr("no longer held the first"));
  EXPECT_EQ(folded_report(report_on(snapshot)),
            fmt::format("main;draw;clamp {}\n", snapshot.cpu.total.samples));
  const Report waits = report_on(snapshot, {.mode = Mode::Wait, .with_idle_threads = true});
  EXPECT_THAT(folded_report(waits), StartsWith("wait_for_work "));
  EXPECT_EQ(waits.profile.total.time(), copy.length);
}

}  // namespace
}  // namespace rsvp::test
