#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <functional>

#include "formats/html/markup.h"
#include "formats/report_findings.h"
#include "html/runs.h"

namespace rsvp::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

// Its sentences, and then each of its rows. Empty if the report has no such finding.
std::vector<std::string> finding_in(const Story& story, std::string_view label, const Query& query = {}) {
  std::vector<std::string> lines;
  for (const ReportFinding& finding : findings_of(report_on(story.snapshot(), query))) {
    if (finding.label != label) continue;
    lines.push_back(finding.text);
    for (const auto& [figure, text] : finding.rows) lines.push_back(fmt::format("{} {}", figure, text));
  }
  return lines;
}

TEST(Findings, OpenBothReportsInTheSameWordsWithTheCrashFirst) {
  const Report report = report_on(eventful_run("bake").snapshot());
  const std::string text = text_report(report);
  const std::string page = html_report(report);
  std::vector<std::string_view> labels;
  for (const ReportFinding& finding : findings_of(report)) {
    labels.push_back(finding.label);
    EXPECT_LT(text.find(finding.text), text.find("296 samples"));
    EXPECT_LT(page.find(html::escaped(finding.text)), page.find("class='tiles'"));
    EXPECT_THAT(page, HasSubstr(fmt::format("<section id='{}'>", finding.section)));
  }
  EXPECT_THAT(labels, ElementsAre("Crash", "Hitches", "Calls", "Functions", "Memory"));
}

TEST(Findings, GiveTheTimeInLibrariesToTheProgramsOwnFunctions) {
  Story story;
  story.samples(45, "main;copy_level;libc.so!memcpy").samples(5, "main;copy_level");
  story.samples(30, "main;save;libz.so!deflate;libz.so!?1a40");
  story.samples(12, "main;think").samples(8, "main;think+std::sqrt");
  EXPECT_THAT(finding_in(story, "Functions"),
              ElementsAre(StartsWith("Ranked by CPU time"), "50.0% copy_level, mostly in memcpy (libc.so)",
                          "30.0% save, mostly in deflate (libz.so)", "20.0% think"));
}

TEST(Findings, ACallbackCountsForItselfAndNotForItsLibrary) {
  EXPECT_THAT(finding_in(Story().samples(20, "main;sort_all;libsort.so!sort;compare"), "Functions"),
              ElementsAre(testing::_, "100.0% compare"));
}

TEST(Findings, SayWhereTheTimeIsWhenTheProgramIsStrippedOrOnlyStartsALibrary) {
  Story story;
  story.samples(30, "?10;?20;liblzma.so!lzma_code;liblzma.so!?30")
      .samples(20, "?10;liblzma.so!lzma_code;liblzma.so!?40");
  story.samples(14, "?10;libc.so!read").samples(13, "?20;libc.so!write").samples(3, "?10");
  story.samples(20, "main;libpython.so!run;libpython.so!evaluate");
  EXPECT_THAT(finding_in(story, "Functions"),
              ElementsAre(testing::_, "50.0% unnamed code in liblzma.so, mostly called through lzma_code",
                          "30.0% unnamed code in game, mostly in read (libc.so) and write (libc.so)",
                          "20.0% evaluate (libpython.so)"));
}

TEST(Findings, GiveTheTimeInARuntimesExecutableToTheScriptThatCalledIt) {
  Story story;
  story.add(ProcessFound{{.pid = {4242}, .path = "/opt/node"}});
  story.samples(20, "node!main;node!Start;[jit]!parse;node!StringAdd");
  EXPECT_THAT(finding_in(story, "Functions"), ElementsAre(testing::_, "100.0% parse, mostly in StringAdd"));
}

TEST(Findings, RankNothingOnAFewSamples) {
  EXPECT_THAT(finding_in(Story().samples(1, "main;parse"), "Functions"),
              ElementsAre("None stands out, with only 1 sample."));
  EXPECT_THAT(finding_in(Story(), "Functions"), ElementsAre(StartsWith("No samples")));
}

// One second, in which the thread `worker` uses `cpu_ms`.
Story second_with(int cpu_ms, const std::string& worker, const std::function<void(Story&)>& fill) {
  Story story;
  story.add(WaitTracingChanged{{WaitTracing::Source::Stacks, true}}).add(ResourcesRead{});
  story.switches("main", Activity::Running);
  fill(story);
  story.add(ThreadRead{story.thread(worker), ThreadState::Sleeping, from_ms(cpu_ms)});
  return story.add(ResourcesRead{{.cpu_time = from_ms(cpu_ms)}}).finish();
}

TEST(Findings, SayWhatAnIdleProgramWaitsFor) {
  const Story story = second_with(50, "main", [](Story& run) {
    run.samples(50, "main;serve").blocks("main", WaitKind::Event, "main;serve;libc.so!poll");
    run.wait(from_ms(950));
  });
  EXPECT_THAT(
      finding_in(story, "Waiting"),
      ElementsAre("The program used 5% of one core. Thread main spent 95% of its time waiting, mostly "
                  "for events such as input or requests.",
                  "mostly in poll, called by serve"));
}

TEST(Findings, DoNotCallAProgramIdleWhileItsMainThreadJoinsTheOneThatWorks) {
  const auto join = [](Story& run) { run.blocks("main", WaitKind::Lock, "main;libc.so!pthread_join"); };
  const Story busy = second_with(1000, "worker", [&](Story& run) {
    join(run);
    run.samples(1000, "work", "worker");
  });
  EXPECT_THAT(finding_in(busy, "Waiting"), IsEmpty());

  const Story reading = second_with(100, "worker", [&](Story& run) {
    join(run);
    run.switches("worker", Activity::Running).samples(100, "work", "worker");
    run.blocks("worker", WaitKind::Disk, "work;libc.so!read").wait(from_ms(900));
  });
  EXPECT_THAT(finding_in(reading, "Waiting"),
              ElementsAre(HasSubstr("Thread worker spent 90% of its time waiting, mostly for the disk."),
                          "mostly in read, called by work"));
}

TEST(Findings, TellAStarvedProgramFromOneThatWaits) {
  const Story story = second_with(300, "main", [](Story& run) {
    run.samples(300, "main;work").switches("main", Activity::Runnable).wait(from_ms(700));
    run.switches("main", Activity::Running);
  });
  EXPECT_THAT(finding_in(story, "Waiting"),
              ElementsAre(HasSubstr("70% of its time ready to run but without a CPU")));
}

TEST(Findings, NameTheCauseOfHitchesWithTheWorstOfThem) {
  EXPECT_THAT(finding_in(FrameStory().play(40).finish(), "Frames"),
              ElementsAre("No hitch was found in 41 frames."));
  FrameStory story;
  story.play(40);
  for (const int ms : {60, 90}) story.usual_work().work(ms, "main;run;autosave").end_frame().play(20);
  story.usual_work().work(40, "main;run;spawn").end_frame().play(20).finish();
  EXPECT_THAT(
      finding_in(story, "Hitches"),
      ElementsAre(
          "3 of 104 frames were late. The most time was lost to autosave: 126 ms in 2 of them. The worst:",
          AllOf(StartsWith("at 1.02 s 94 ms"), HasSubstr("in autosave"))));
}

TEST(Findings, CountTheFramesOfASlowStretch) {
  FrameStory story;
  story.play(80);
  for (int i = 0; i < 25; ++i) story.usual_work().work(60, "main;run;explosion").end_frame();
  EXPECT_THAT(finding_in(story.play(20).finish(), "Hitches"),
              ElementsAre("25 of 126 frames were late. They lost 1.2 s to explosion:",
                          HasSubstr("25 frames of 64 ms each (expected 16)")));
}

TEST(Findings, NameACallThatIsStillOpen) {
  FrameStory story;
  story.add(TransactionBegan{TransactionSource::Markers, {1}, story.thread("main"), "get"});
  story.blocks("main", WaitKind::Lock, "main;look_up;libc.so!pthread_mutex_lock").wait(from_ms(3000));
  EXPECT_THAT(finding_in(story.finish(), "Still open"),
              ElementsAre("get has been open for 3.0 s on thread main.",
                          HasSubstr("in look_up > pthread_mutex_lock")));
}

TEST(Findings, NameTheCostliestCauseOfSlowCallsAndNotTheCommonest) {
  Story story;
  story.add(WaitTracingChanged{{WaitTracing::Source::Stacks, true}}).switches("main", Activity::Running);
  std::uint64_t key = 0;
  const auto call = [&](const std::string& name, int extra_ms, const std::string& where) {
    story.add(TransactionBegan{TransactionSource::Markers, {++key}, story.thread("main"), name});
    story.samples(4, "main;answer").samples(extra_ms, "main;" + where);
    story.add(TransactionEnded{TransactionSource::Markers, {key}, story.thread("main")}).add(CaughtUp{});
  };
  call("start", 500, "load");
  for (int i = 0; i < 40; ++i) call("get", 0, "answer");
  for (int i = 0; i < 3; ++i) call("get", 20, "log");
  call("get", 200, "rehash");
  EXPECT_THAT(
      finding_in(story.finish(), "Calls"),
      ElementsAre("get was slow in 4 of 44 calls, whose median is 4 ms. The most time was lost to rehash: "
                  "200 ms in 1 of them.",
                  HasSubstr("in rehash")));
}

std::vector<std::string> memory_finding_for(const std::vector<std::uint64_t>& megabytes) {
  Story story;
  for (const std::uint64_t size : megabytes)
    story.add(ResourcesRead{{.resident_bytes = size << 20U}}).wait(from_ms(1000));
  return finding_in(story, "Memory");
}

TEST(Findings, SayHowTheResidentSizeChanged) {
  EXPECT_THAT(
      memory_finding_for({10, 20, 30, 40, 50}),
      ElementsAre("The resident size grew from 10 MB to 50 MB. It gained 20 MB over the last 2.0 s."));
  EXPECT_THAT(
      memory_finding_for({10, 50, 50, 50, 50}),
      ElementsAre(
          "The resident size grew from 10 MB to 50 MB. It ended no larger than it was 2.0 s earlier."));
  EXPECT_THAT(memory_finding_for({50, 90, 20}),
              ElementsAre("The resident size fell from 50 MB to 20 MB, with a peak of 90 MB."));
  EXPECT_THAT(memory_finding_for({50, 50, 50}),
              ElementsAre("The resident size was 50 MB at the start and at the end."));
  EXPECT_THAT(memory_finding_for({4096, 4100, 4116}),
              ElementsAre(HasSubstr("grew by 20 MB, from 4.0 GB to 4.0 GB")));
  EXPECT_THAT(memory_finding_for({1, 1}), IsEmpty());
}

TEST(Findings, OfARangeAreNotAboutTheRestOfTheRun) {
  const Story story = eventful_run("bake");
  const Timestamp start = story.snapshot().start;
  const auto findings =
      findings_of(report_on(story.snapshot(), {.after = start, .until = start + from_ms(300)}));
  ASSERT_EQ(findings.size(), 1U);
  EXPECT_THAT(findings[0].rows.at(0).text, StartsWith("draw"));
}

Story crash_in(const std::string& stack, bool inferred = false) {
  Story story;
  story.add(ThreadFailed{story.thread("main"), story.stack(stack), StackEnd::Entry, inferred}).finish();
  return story.add(ProcessExited{{.signal = 6, .signal_name = "SIGABRT"}});
}

// The stacks are as gcc 12 with libstdc++, clang 14 with libc++, and rustc 1.95 make them. A plus
// sign means inlining to a Story, so cxx.so stands for either C++ library.
TEST(CrashReason, IsReadFromTheStack) {
  const std::vector<std::pair<std::string, std::string>> crashes{
      {"parse@7;cxx.so!__cxa_throw;cxx.so!std::terminate;cxx.so!?10",
       "An uncaught C++ exception, thrown in parse (parse.cpp:7)"},
      {"pick+std::vector::at;cxx.so!__cxa_throw;cxx.so!?10",
       "An uncaught C++ exception, thrown in std::vector::at, called by pick"},
      {"retry;cxx.so!__cxa_rethrow;cxx.so!?10", "An uncaught C++ exception, rethrown in retry"},
      {"close+std::basic_string::~basic_string;libgcc_s.so!_Unwind_Resume;cxx.so!?10",
       "An uncaught C++ exception, last seen in close"},
      {"strict;__clang_call_terminate;cxx.so!std::terminate",
       "An uncaught C++ exception, last seen in strict"},
      {"stop+std::thread::~thread;cxx.so!std::terminate",
       "A call of std::terminate in std::thread::~thread, called by stop"},
      {"check@3;libc.so!__assert_fail", "A failed assertion in check (check.cpp:3)"},
      {"app::load;core::panicking::panic_fmt;std::process::abort", "A Rust panic in app::load"},
      {"drop;libc.so!free", "SIGABRT in free, called by drop"}};
  for (const auto& [stack, words] : crashes) {
    EXPECT_THAT(finding_in(crash_in("main;" + stack + ";libc.so!abort;libc.so!raise"), "Crash"),
                ElementsAre(words + ", on thread main."));
  }
}

TEST(CrashReason, IsNoMoreCertainThanItsStack) {
  const std::string thrown = "main;parse;cxx.so!__cxa_throw";
  const Story uncaught = crash_in(thrown + ";cxx.so!std::terminate;cxx.so!__cxa_rethrow", true);
  EXPECT_THAT(finding_in(uncaught, "Crash"),
              ElementsAre(StartsWith("Probably an uncaught C++ exception, thrown in parse")));
  EXPECT_EQ(nlohmann::json::parse(json_report(report_on(uncaught.snapshot())))["exit"]["reason"],
            "uncaught_exception");

  EXPECT_THAT(finding_in(crash_in(thrown + ";cxx.so!?10;cxx.so!?20;libc.so!vfprintf", true), "Crash"),
              ElementsAre(StartsWith("Probably an uncaught C++ exception")));

  const Story perhaps_caught = crash_in(thrown + ";libgcc_s.so!_Unwind_RaiseException", true);
  EXPECT_THAT(finding_in(perhaps_caught, "Crash"),
              ElementsAre(StartsWith("SIGABRT, perhaps in __cxa_throw")));
  EXPECT_TRUE(nlohmann::json::parse(json_report(report_on(perhaps_caught.snapshot())))["exit"]
                  .at("reason")
                  .is_null());
}

TEST(ThreadTable, HasOneRowForTheEndedThreadsOfOneName) {
  Story story;
  story.samples(60, "main").new_thread("worker", true);
  story.samples(20, "work", "worker");
  for (int i = 0; i < 40; ++i) {
    const ThreadId thread = story.new_thread("worker", true);
    story.samples(3, "work", "worker").add(ThreadRead{thread, ThreadState::Ended});
  }
  const Report report = report_on(story.snapshot());
  EXPECT_THAT(text_report(report),
              AllOf(ContainsRegex("last seen in\n +120 +60.0% +worker \\(40 threads\\) +ended\n +60 "),
                    ContainsRegex("20 +10.0% +4243 +worker "), Not(HasSubstr("more thread"))));
  EXPECT_THAT(html_report(report), AllOf(HasSubstr("worker (40 threads)"), Not(HasSubstr("more thread"))));
  EXPECT_EQ(nlohmann::json::parse(json_report(report))["threads"].size(), 42U);
}

}  // namespace
}  // namespace rsvp::test
