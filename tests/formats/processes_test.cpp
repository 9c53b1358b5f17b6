#include <gmock/gmock.h>
#include <libdeflate.h>
#include <nlohmann/json.hpp>
#include <protozero/pbf_reader.hpp>

#include "formats/made_up_run.h"
#include "formats/recording/recent_recording.h"
#include "support/every_report.h"
#include "support/process_tree.h"

namespace rsvp::test {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::Pair;

// The samples for each value of a label, and the file of the first mapping.
struct ReadPprof {
  std::map<std::string, std::int64_t> samples;
  std::string executable;
};

ReadPprof read_pprof(const std::string& packed, const std::string& label) {
  std::string bytes(1U << 20U, '\0');
  std::size_t size = 0;
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> unpacker(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  libdeflate_gzip_decompress(unpacker.get(), packed.data(), packed.size(), bytes.data(), bytes.size(), &size);
  std::vector<std::string> strings;
  for (protozero::pbf_reader profile(bytes.data(), size); profile.next(6);)
    strings.push_back(profile.get_string());
  const auto text_in = [&](protozero::pbf_reader message, protozero::pbf_tag_type field) {
    return message.next(field) ? strings.at(message.get_int64()) : "";
  };
  ReadPprof read;
  if (protozero::pbf_reader profile(bytes.data(), size); profile.next(3))
    read.executable = text_in(profile.get_message(), 5);
  for (protozero::pbf_reader profile(bytes.data(), size); profile.next(2);) {
    protozero::pbf_reader sample = profile.get_message();
    const std::int64_t count = sample.next(2) ? sample.get_packed_int64().front() : 0;
    while (sample.next(3)) {
      const protozero::pbf_reader pair = sample.get_message();
      if (text_in(pair, 1) == label) read.samples[text_in(pair, 2)] += count;
    }
  }
  return read;
}

class ProcessReports : public testing::Test {
 protected:
  Report report(const Query& query = {}) const { return report_on(story.snapshot(), query); }
  nlohmann::json json(const Query& query = {}) const {
    return nlohmann::json::parse(json_report(report(query)));
  }

  Story story{kTraceLimits};
  ProcessTree tree{story};
};

TEST_F(ProcessReports, JsonListsEachWithItsFigures) {
  tree.build();
  const nlohmann::json all = json();
  ASSERT_EQ(all["processes"].size(), 4U);
  EXPECT_EQ(all["processes"][1], nlohmann::json::parse(R"({
    "pid": 5001, "parent": 4242, "name": "cc1", "path": "/opt/cc1", "command_line": null, "count": 1,
    "samples": 40, "start_ms": 5, "end_ms": 45, "exit": {"code": 0, "signal": null}, "cpu_ms": 40,
    "resident_bytes": null, "peak_resident_bytes": 41943040, "disk_read_bytes": 0, "disk_written_bytes": 0,
    "read_bytes": 40960, "written_bytes": 81920, "counters_estimated": false})"));
  EXPECT_TRUE(all["processes"][0]["parent"].is_null() && all["processes"][3]["exit"].is_null());
  EXPECT_EQ(all["threads"][0]["pid"], 5001);
  EXPECT_EQ(all["threads"][0]["process"], "cc1");
  EXPECT_EQ(all["target"]["pid"], 4242);

  const nlohmann::json linker = json({.processes = {"ld"}});
  EXPECT_EQ(linker["processes"].size(), 1U);
  EXPECT_EQ(linker["threads"].size(), 1U);
  EXPECT_EQ(linker["sampling"]["samples"], 35);
  EXPECT_EQ(linker["resources"]["cpu_ms"], 100);
}

TEST_F(ProcessReports, AChildsCrashIsNotTheTargets) {
  const ProcessId child = tree.start("cc1");
  tree.samples(child, 3, "cc1!main");
  story.add(ThreadFailed{ProcessTree::thread_of(child), story.stack("cc1!main;cc1!parse")});
  story.add(ProcessExited{{.signal = 11, .signal_name = "SIGSEGV"}, child});
  story.wait(1ms).finish().add(ProcessExited{{2}});
  const nlohmann::json all = json();
  EXPECT_EQ(all["exit"]["code"], 2);
  EXPECT_TRUE(all["exit"]["stack"].empty());
  EXPECT_EQ(all["processes"][1]["exit"]["signal"], 11);
  EXPECT_EQ(all["processes"][1]["exit"]["stack"], nlohmann::json({"main", "parse"}));
  EXPECT_THAT(text_report(report()), AllOf(HasSubstr("The target exited with code 2."),
                                           HasSubstr("SIGSEGV in parse, on thread cc1 of cc1 (PID 5001).")));
}

TEST_F(ProcessReports, FoldedStacksStartWithTheNameOnlyIfSeveralHaveSamples) {
  tree.build("c;c");
  EXPECT_EQ(folded_report(report()),
            "c,c;main;emit;write 20\nc,c;main;parse 40\ngame;main;plan 5\nld;main;link 35\n");
  EXPECT_EQ(folded_report(report({.processes = {"c;c"}, .merged_names = {"write"}})),
            "c,c;main;emit 20\nc,c;main;parse 40\n");
  EXPECT_EQ(folded_report(report({.processes = {"ld"}})), "main;link 35\n");
}

TEST_F(ProcessReports, TextAndHtmlGroupThemByName) {
  tree.build();
  story.add(ProcessExited{{1}, {3}, false});
  EXPECT_THAT(
      text_report(report()),
      AllOf(ContainsRegex(R"(60 +60.0% +cc1 \(2 processes\) +60 ms +40 MB +60 KB +120 KB +all ended)"),
            ContainsRegex("35.0% +5003 +ld +~35 ms +64 MB +~35 KB +~70 KB +exited with code 1"),
            HasSubstr("A figure with ~ is an estimate"), HasSubstr("Resources of all 4 processes"),
            ContainsRegex(R"(cc1 \(2 threads\) +cc1 +ended)"), ContainsRegex("main +game 4242"),
            HasSubstr("├ main (ld)")));
  EXPECT_THAT(text_report(report({.processes = {"5002"}})),
              AllOf(HasSubstr("Only process: cc1 (PID 5002)"), HasSubstr("are the totals of all processes"),
                    Not(HasSubstr("5003"))));
  EXPECT_THAT(html_report(report()),
              AllOf(HasSubstr("<summary class='process'><span class='who'>cc1 (2 processes)"),
                    HasSubstr(">5002<"), HasSubstr(">game 4242<")));
}

TEST_F(ProcessReports, OneProcessGetsNoTableAndNoLabels) {
  story.samples(5, "main");
  EXPECT_THAT(text_report(report()), Not(HasSubstr("rocess")));
  EXPECT_THAT(html_report(report()), Not(HasSubstr("id='processes'")));
  EXPECT_THAT(read_pprof(pprof_report(report()), "process").samples, ElementsAre());
}

TEST_F(ProcessReports, PprofLabelsThemAndPutsTheBusiestExecutableFirst) {
  tree.build();
  const std::string all = pprof_report(report());
  EXPECT_THAT(read_pprof(all, "process").samples,
              ElementsAre(Pair("cc1", 60), Pair("game", 5), Pair("ld", 35)));
  EXPECT_EQ(read_pprof(all, "pid").samples.at("5002"), 20);
  EXPECT_EQ(read_pprof(all, "pid").executable, "/opt/cc1");
  EXPECT_EQ(read_pprof(pprof_report(report({.processes = {"ld"}})), "pid").executable, "/opt/ld");
}

TEST_F(ProcessReports, ATraceGivesEachItsPidAndAReusedOneAnother) {
  tree.build();
  story.add(ProcessFound{{.pid = {5001}}, {4}, {}, "again"})
      .add(ThreadFound{{2000}, {5001}, "again", true, {4}});
  story.wait(1ms).add(Sample{{2000}, 1ms, story.stack("late")});
  const auto events = nlohmann::json::parse(trace_report(report()).json)["traceEvents"];
  std::map<int, std::string> names;
  std::map<std::string, int> pid_of_slice;
  for (const nlohmann::json& event : events) {
    if (event["name"] == "process_name") names[event["pid"]] = event["args"]["name"];
    if (event["ph"] == "X") pid_of_slice[event["name"]] = event["pid"];
  }
  EXPECT_THAT(pid_of_slice, testing::IsSupersetOf({Pair("plan", 4242), Pair("parse", 5001),
                                                   Pair("emit", 5002), Pair("link", 5003)}));
  EXPECT_EQ(names[5001], "cc1");
  EXPECT_EQ(names[pid_of_slice["late"]], "again (PID 5001)");
}

TEST_F(ProcessReports, HaveCommandLinesOnlyIfAsked) {
  tree.build();
  const Report with(story.snapshot(), {}, report().read_source, nullptr, CommandLines::Include);
  const Report without = report();
  for (const auto write : {text_report, json_report, html_report}) {
    EXPECT_THAT(write(with), HasSubstr("cc1 --token=hunter2 big.c"));
    EXPECT_THAT(write(without), Not(HasSubstr("hunter2")));
  }
  EXPECT_THAT(trace_report(with).json, HasSubstr("hunter2"));
  for (const ProcessRecord& process : without.snapshot.processes) EXPECT_EQ(process.command_line, "");
}

// A root that starts a daemon and exits, after which the daemon starts short-lived workers.
class ProcessRecordings : public testing::Test {
 protected:
  static constexpr ProcessId kDaemon{2};

  ProcessRecordings() {
    add(ProcessFound{{.pid = {100}, .path = "/opt/launcher"}});
    add(ThreadFound{{0}, {100}, "launcher"});
    start({1}, kRootProcess, "forker");
    add(ProcessExited{{3}});
    start(kDaemon, {1}, "daemon");
    add(ProcessExited{{0}, {1}});
    add(ResourcesRead{{.cpu_time = 5s, .resident_bytes = 99}, kDaemon});
  }

  void add(EventKinds::Variant what) { events.push_back({now += 1ms, std::move(what)}); }

  void start(ProcessId id, ProcessId parent, const std::string& name) {
    add(ProcessFound{
        {.pid = Pid::at(100 + id.value), .path = "/opt/launcher"}, id, parent, "launcher", true});
    add(CommandLineRead{id, {"launcher"}});
    add(ProcessFound{{.pid = Pid::at(100 + id.value), .path = "/opt/" + name}, id, parent, name, true});
    add(CommandLineRead{id, {name, "hunter2"}});
    add(ThreadFound{{id.value}, Tid::at(100 + id.value), name, true, id});
  }

  void run_worker(ProcessId id) {
    start(id, kDaemon, "worker");
    add(Sample{{id.value}, 1ms, {kNoStackLocation}});
    add(ResourcesRead{{.cpu_time = 1ms}, id});
    add(ProcessExited{{0}, id});
  }

  Timestamp now{100s};
  Events events;
};

TEST_F(ProcessRecordings, HaveCommandLinesOnlyIfAsked) {
  RecordingWriter writer;
  writer.begin({});
  writer.add(events);
  writer.end();
  RecentRecording recent({});
  recent.add(events);
  for (const std::string& bytes : {writer.take(), recent.copy().bytes})
    EXPECT_THAT(describe(open_recording(bytes).events),
                AllOf(HasSubstr("daemon"), Not(HasSubstr("hunter2"))));
  EXPECT_THAT(describe(open_recording(recording_of(events)).events), HasSubstr("hunter2"));
}

TEST_F(ProcessRecordings, OpenWithMoreProcessesThanMayLiveAtOnce) {
  for (std::uint32_t id = 3; id < 70'000; ++id) {
    add(ProcessFound{{}, {id}});
    add(ProcessExited{{0}, {id}});
  }
  const Opened opened = open_recording(recording_of(events));
  EXPECT_TRUE(opened.is_whole) << opened.warnings;
  EXPECT_LT(snapshot_of(opened).processes.size(), 5100U);
}

TEST_F(ProcessRecordings, ThatLackTheirStartKeepTheLivingAndForgetTheEnded) {
  RecentRecording recent({}, {.bytes = 4000, .part_bytes = 1000}, CommandLines::Include);
  // Blocks close when they are full, which only a copy hastens.
  for (std::uint32_t id = 3; id < 3000; ++id) {
    run_worker({id});
    recent.add(std::exchange(events, {}));
    if (id % 20 == 0) recent.copy();
  }
  add(ResourcesRead{{.cpu_time = 7s, .resident_bytes = 50}, kDaemon});
  recent.add(events);

  const Opened opened = open_recording(recent.copy().bytes);
  ASSERT_TRUE(opened.is_whole) << opened.warnings;
  EXPECT_LT(opened.events.size(), 3000U);
  const Snapshot snapshot = snapshot_of(opened);
  EXPECT_FALSE(snapshot.exit);
  EXPECT_EQ(snapshot.now, now);
  EXPECT_EQ(snapshot.root().exit.value().code, 3);
  const ProcessRecord& daemon = snapshot.processes[1];
  EXPECT_EQ(daemon.command_line, "daemon hunter2");
  EXPECT_EQ(daemon.usage.cpu_time, 2s);
  EXPECT_EQ(snapshot.processes.back().parent, daemon.target.pid);
  EXPECT_EQ(folded_report(report_on(snapshot)),
            fmt::format("worker;[no stack] {}\n", snapshot.cpu.total.samples));
}

TEST(ProcessCompaction, LeavesARecordingThatOpensWhateverTheEvents) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    RecentRecording recent({}, {.bytes = 1, .part_bytes = 1}, CommandLines::Include);
    int count = 0;
    for (const Event& event : made_up_run(seed, 3000)) {
      recent.add({event});
      if (++count % 200 == 0) recent.copy();
    }
    const Opened opened = open_recording(recent.copy().bytes);
    EXPECT_TRUE(opened.is_whole) << seed << opened.warnings;
  }
}

}  // namespace
}  // namespace rsvp::test
