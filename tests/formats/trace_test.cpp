#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "formats/format_1_run.h"
#include "formats/made_up_run.h"
#include "support/every_report.h"
#include "support/story.h"

namespace rsvp::test {
namespace {

using namespace std::chrono_literals;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// Reads a trace as a viewer does, and fails the test where it breaks the format's rules.
class ViewedTrace {
 public:
  explicit ViewedTrace(const Trace& trace) {
    const auto whole = nlohmann::json::parse(trace.json);
    for (const nlohmann::json& event : whole.at("traceEvents")) add(event);
    EXPECT_THAT(begun_, IsEmpty());
    for (const std::string& note : trace.notes)
      EXPECT_THAT(whole.at("otherData").at("notes"), Contains(note));
  }

  // "draw 1000-3000", indented by its depth.
  std::map<std::string, std::vector<std::string>> slices;
  std::vector<std::string> spans;
  std::vector<std::string> flows;  // "main running wakes loader runnable"

 private:
  struct Slice {
    std::string name;
    double begin = 0;
    double end = 0;
  };
  struct Track {
    std::string name;
    std::vector<Slice> all;
    std::vector<Slice> open;
  };

  void add(const nlohmann::json& event) {
    const std::string phase = event.at("ph");
    const std::string name = event.at("name");
    if (name == "thread_name" && phase == "M") {
      EXPECT_TRUE(tracks_.emplace(event.at("tid"), Track{event.at("args").at("name")}).second) << event;
    } else if (phase == "X") {
      const double begin = event.at("ts");
      add_slice(tracks_.at(event.at("tid")), {name, begin, begin + event.at("dur").get<double>()});
    } else if (phase == "b" || phase == "s") {
      EXPECT_TRUE(begun_.emplace(event.contains("id") ? event["id"] : event.at("id2"), event).second)
          << event;
    } else if (phase == "e" || phase == "f") {
      const auto begun = begun_.extract(event.contains("id") ? event["id"] : event.at("id2"));
      ASSERT_TRUE(begun && begun.mapped()["name"] == name && begun.mapped()["ts"] <= event["ts"]) << event;
      if (phase == "f") return flows.push_back(around(begun.mapped()) + ' ' + name + ' ' + around(event));
      spans.push_back(fmt::format("{} {}-{}", name, begun.mapped()["ts"].dump(), event["ts"].dump()));
    }
  }

  void add_slice(Track& track, const Slice& slice) {
    EXPECT_TRUE(track.all.empty() || track.all.back().begin <= slice.begin)
        << track.name << ' ' << slice.name;
    std::erase_if(track.open, [&](const Slice& open) { return open.end <= slice.begin; });
    EXPECT_TRUE(track.open.empty() || slice.end <= track.open.back().end) << track.name << ' ' << slice.name;
    slices[track.name].push_back(fmt::format("{}{} {:.0f}-{:.0f}", std::string(track.open.size(), ' '),
                                             slice.name, slice.begin, slice.end));
    track.open.push_back(slice);
    track.all.push_back(slice);
  }

  std::string around(const nlohmann::json& event) const {
    const Track& track = tracks_.at(event.at("tid"));
    const double time = event.at("ts");
    for (const Slice& slice : track.all) {
      if (slice.begin < time && time < slice.end) return track.name + ' ' + slice.name;
    }
    ADD_FAILURE() << "no slice holds " << event;
    return {};
  }

  std::map<std::int64_t, Track> tracks_;
  std::map<nlohmann::json, nlohmann::json> begun_;
};

class TracedStory {
 public:
  explicit TracedStory(HistoryLimits limits = kTraceLimits) : story(limits) {
    add(WaitTracingChanged{{WaitTracing::Source::Stacks, true}});
  }

  void add(const wire::What& what) { story.add(what); }
  void samples(int count, const std::string& stack, const std::string& thread = "main") {
    story.samples(count, stack, thread);
  }
  void switches(const std::string& thread, Activity to, Waker waker = {}) {
    story.switches(thread, to, waker);
  }

  Trace finish(const Query& query = {}, std::size_t stack_bytes = kMostTraceStackBytes) {
    return trace_report(report_on(story.finish().snapshot(), query), stack_bytes);
  }

  Story story;
};

TEST(Trace, KeepsACallWholeAcrossASkippedTick) {
  TracedStory run;
  run.switches("main", Activity::Running);
  run.samples(2, "main;draw");
  run.story.wait(900us);
  run.samples(2, "main;draw");
  EXPECT_THAT(ViewedTrace(run.finish()).slices,
              Contains(testing::Pair(testing::_, Contains(HasSubstr("draw 0-4900")))));
}

TEST(Trace, ShowsStatesAndWhoWokeWhom) {
  TracedStory run;
  run.switches("main", Activity::Running);
  run.switches("loader", Activity::Waiting);
  run.add(WaitSeen{run.story.thread("loader"), WaitKind::Lock, run.story.stack("work;take_job")});
  run.story.wait(2ms);
  run.switches("loader", Activity::Runnable, {Waker::Kind::Thread, run.story.thread("main")});
  run.switches("main", Activity::Waiting);
  run.story.wait(1ms);
  run.switches("loader", Activity::Running);
  run.story.wait(1ms);
  const Trace trace = run.finish();
  ViewedTrace viewed(trace);
  EXPECT_THAT(viewed.slices["loader"],
              ElementsAre("waiting (lock or condition) 0-2000", "runnable 2000-3000", "running 3000-4000"));
  EXPECT_THAT(viewed.flows, ElementsAre("main running wakes loader runnable"));
  EXPECT_THAT(trace.json, HasSubstr(R"("in":"take_job","ended by":"main")"));
  EXPECT_THAT(trace.notes, IsEmpty());
}

TEST(Trace, JoinsSamplesIntoCallsButNotAcrossAWait) {
  TracedStory run;
  run.switches("main", Activity::Running);
  run.samples(2, "main;draw+clamp");
  run.samples(1, "main;draw@2;fill");
  run.switches("main", Activity::Waiting);
  run.story.wait(400us);
  run.switches("main", Activity::Running);
  run.story.wait(-900us);
  run.samples(1, "main;draw");
  EXPECT_THAT(ViewedTrace(run.finish()).slices["main 4242, sampled"],
              ElementsAre("main 0-3000", " draw 0-3000", "  clamp 0-2000", "  fill 2000-3000",
                          "main 3400-3500", " draw 3400-3500"));
}

TEST(Trace, ShortensOnlyTheStacksThatAreTooDeepForPerfettoAndSaysSo) {
  const auto stack_of = [](int depth, const std::string& innermost) {
    std::string stack;
    for (int i = 1; i < depth; ++i) stack += fmt::format("f{};", i);
    return stack + innermost;
  };
  TracedStory fitting;
  fitting.samples(1, stack_of(512, "leaf"));
  EXPECT_THAT(fitting.finish().notes, IsEmpty());

  TracedStory run;
  run.samples(1, stack_of(512, "leaf"));
  run.samples(1, stack_of(513, "leaf"));
  run.samples(1, stack_of(2000, "leaf"));
  run.samples(1, stack_of(2000, "other"));
  const Trace trace = run.finish();
  const std::vector<std::string> slices = ViewedTrace(trace).slices["main 4242, sampled"];
  const std::string indent(509, ' ');
  ASSERT_GT(slices.size(), indent.size());
  EXPECT_THAT(std::vector(slices.begin() + 509, slices.end()),
              ElementsAre(indent + "f510 0-4000", indent + " f511 0-1000", indent + "  leaf 0-1000",
                          indent + " [calls left out] 1000-4000", indent + "  leaf 1000-3000",
                          indent + "  other 3000-4000"));
  EXPECT_THAT(trace.notes, ElementsAre(HasSubstr("512 rows")));
}

TEST(Trace, FollowsThreadsAndMergesAndTakesLateNames) {
  TracedStory run;
  run.samples(1, "main;draw;?unnamed");
  run.samples(1, "load", "loader");
  run.add(FunctionFound{run.story.function("?unnamed"), {"\"fill\"", "fill", {0}}});
  ViewedTrace viewed(run.finish({.threads = {"main"}, .merged_names = {"draw"}}));
  EXPECT_THAT(viewed.slices["main 4242, sampled"], ElementsAre("main 0-1000", " \"fill\" 0-1000"));
  EXPECT_EQ(viewed.slices.size(), 2U);  // and the notes
}

TEST(Trace, LetsScenesAndTransactionsOverlap) {
  TracedStory run;
  const ThreadId main = run.story.thread("main");
  const auto markers = TransactionSource::Markers;
  for (const wire::What& what : std::vector<wire::What>{
           SceneBegan{"level"}, SceneBegan{"boss"}, TransactionBegan{markers, {1}, main, "load"},
           TransactionBegan{markers, {2}, main, "load"}, SceneEnded{"level"},
           TransactionEnded{markers, {1}, main}}) {
    run.add(what);
    run.story.wait(1ms);
  }
  EXPECT_THAT(ViewedTrace(run.finish()).spans,
              ElementsAre("level 0-4000", "boss 1000-6000", "load 2000-5000", "load 3000-6000"));
}

TEST(Trace, CountsAnInputThatDrewNothingAsUnfinished) {
  TracedStory run;
  const InputSeen key{run.story.thread("main"), "key press"};
  run.story.switches("main", Activity::Running).add(FrameSourceChanged{}).frame().add(key).wait(1ms);
  run.story.blocks("main", WaitKind::Event, "main;libc.so!poll").wait(999ms).wakes("main");
  run.story.add(key).wait(5ms).frame();
  const Trace trace = run.finish();
  EXPECT_THAT(ViewedTrace(trace).spans, ElementsAre("key press 1000000-1005000"));
  EXPECT_THAT(trace.notes, ElementsAre(HasSubstr("no end was seen of 1 transaction")));
}

TEST(Trace, NamesAHitchByItsCauseWithItsPathInside) {
  ViewedTrace viewed(trace_of(open_recording(recording_of(format_1_events(), format_1_rules()))));
  const std::vector<std::string>& frames = viewed.slices["Frames"];
  EXPECT_GT(frames.size(), 40U);
  const auto hitch =
      std::ranges::find_if(frames, [](const auto& name) { return name.starts_with("hitch: "); });
  ASSERT_LT(hitch + 1, frames.end());
  EXPECT_THAT(hitch[1], testing::StartsWith(" game: running in draw > clamp "));
}

TEST(Trace, KeepsTheLatestAndSaysWhatIsLeftOut) {
  // The history drops samples by the page of 1,024.
  for (const auto& [limits, stack_bytes] :
       {std::pair{HistoryLimits{.samples = 10, .spans = 1}, kMostTraceStackBytes},
        std::pair{HistoryLimits{.stack_rows = 30, .folded_stack_rows = 30, .spans = 1}, kMostTraceStackBytes},
        std::pair{kTraceLimits, std::size_t{2000}}}) {
    TracedStory run(limits);
    for (int i = 0; i < 5000; ++i) run.samples(1, fmt::format("main;f{}", i));
    const Trace trace = run.finish({}, stack_bytes);
    ViewedTrace viewed(trace);
    EXPECT_LE(viewed.slices["main 4242, sampled"].size(), stack_bytes == 2000 ? 30U : 2048U);
    EXPECT_THAT(viewed.slices["main 4242, sampled"], Contains(" f4999 4999000-5000000"));
    EXPECT_THAT(trace.notes, ElementsAre(HasSubstr("sampled stacks before ")));
  }

  TracedStory run({.switches = 12, .spans = 1});
  run.switches("quiet", Activity::Waiting);
  for (int i = 0; i < 100; ++i) {
    run.switches("busy", i % 2 == 0 ? Activity::Running : Activity::Waiting);
    run.story.wait(1ms);
  }
  const Trace trace = run.finish();
  ViewedTrace viewed(trace);
  EXPECT_THAT(viewed.slices["quiet"], ElementsAre("waiting 0-100000"));
  EXPECT_EQ(viewed.slices["busy"].front(), "[left out] 0-94000");
  EXPECT_THAT(trace.notes, ElementsAre(HasSubstr("94 early states")));
}

TEST(Trace, KeepsToTheFormatsRulesWhateverTheEvents) {
  std::size_t flows = 0;
  for (unsigned seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    const Opened opened = open_recording(recording_of(made_up_run(seed, 300, seed % 2 == 0)));
    flows += ViewedTrace(trace_of(opened, seed % 3 == 0)).flows.size();
  }
  EXPECT_GT(flows, 0U);
}

}  // namespace
}  // namespace rsvp::test
