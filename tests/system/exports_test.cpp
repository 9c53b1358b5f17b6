#include <set>
#include <sstream>

#include "system/support/profiling.h"

namespace rsvp::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

std::string printed_by_pprof(const Command& arguments) {
  Child pprof(Command{"go", "tool", "pprof"} + arguments);
  EXPECT_EQ(pprof.wait(), 0) << pprof.errors();
  EXPECT_EQ(pprof.errors(), "");
  return pprof.output();
}

using OwnAndTotal = std::map<std::string, std::pair<long, long>>;

OwnAndTotal counts_by_pprof(const std::string& path) {
  std::istringstream lines(printed_by_pprof({"-top", "-nodefraction=0", "-sample_index=0", path}));
  OwnAndTotal counts;
  for (std::string line; std::getline(lines, line);) {
    std::istringstream row(line);
    std::pair<long, long> count;
    std::string share;
    std::string name;
    if (row >> count.first >> share >> share >> count.second >> share >> std::ws && std::getline(row, name))
      counts[name.substr(0, std::min(name.find(" (inline)"), name.find(" (partial-inline)")))] = count;
  }
  return counts;
}

// By name, as pprof counts.
OwnAndTotal counts_in_folded(const Results& results) {
  OwnAndTotal counts;
  for (const auto& [stack, count] : results.stacks) {
    std::istringstream names(stack);
    std::set<std::string> seen;
    std::string leaf;
    for (std::string name; std::getline(names, name, ';');) {
      if (!name.empty() && seen.insert(name).second) counts[name].second += count;
      leaf = name;
    }
    counts[leaf].first += count;
  }
  return counts;
}

TEST(Pprof, CountsAsRsvpDoesInEachModeWithOrWithoutTheBinary) {
  if (Child({"sh", "-c", "go tool -n pprof"}).wait() != 0) GTEST_SKIP() << "needs go, from golang-go";
  const Scratch scratch;
  const std::string program = scratch.copy(target("planted"));
  const std::string path = scratch / "run.pb.gz";
  Profiler profiler({"-o", path, "-o", scratch / "run.rsvp", "--", program, "20"});
  profiler.process().close_input();
  const Results live = profiler.finish();
  ASSERT_GT(live.count(";main;"), 0) << live;
  EXPECT_EQ(counts_by_pprof(path), counts_in_folded(live));

  std::filesystem::remove(program);
  const auto module = std::ranges::find(
      live.json["modules"], program, [](const auto& one) { return one["path"].template get<std::string>(); });
  ASSERT_NE(module, live.json["modules"].end());
  EXPECT_THAT(printed_by_pprof({"-raw", path}),
              AllOf(HasSubstr("samples/count cpu/nanoseconds"), HasSubstr("thread:[planted]"),
                    HasSubstr("planted.c:"), HasSubstr(" lost in the run"),
                    HasSubstr(program + " " + (*module)["build_id"].get<std::string>())));

  for (const Command& options :
       {Command{"--merge", "main", "--kernel"}, Command{"--mode", "wait"},
        Command{"--mode", "wall", "--thread", "planted"}, Command{"--mode", "memory"}}) {
    const Results again = Profiler(options + Command{"--open", scratch / "run.rsvp", "-o", path}).finish();
    ASSERT_EQ(again.status, 0) << again;
    OwnAndTotal counts = counts_by_pprof(path);
    std::erase_if(counts, [](const auto& row) { return row.second.second == 0; });
    EXPECT_EQ(counts, counts_in_folded(again)) << options[1];
  }
}

TEST(Pprof, IsRefusedForATerminal) {
  Child rsvp({RSVP_PROGRAM, "--format", "pprof", "-o", "/dev/ptmx", "--", "true"});
  EXPECT_EQ(rsvp.wait(), 1);
  EXPECT_THAT(rsvp.errors(), HasSubstr("not for a terminal: give -o FILE.pb.gz"));
}

TEST(Trace, IsTheSameFromARecording) {
  const Scratch scratch;
  Child live({RSVP_PROGRAM, "-o", scratch / "live.trace.json", "-o", scratch / "run.rsvp", "--",
              target("planted"), "20"});
  live.close_input();
  ASSERT_EQ(live.wait(), 0) << live.errors();
  ASSERT_EQ(Child({RSVP_PROGRAM, "--open", scratch / "run.rsvp", "-o", scratch / "again.trace.json"}).wait(),
            0);
  const std::string trace = read_file(scratch / "live.trace.json");
  EXPECT_TRUE(nlohmann::json::accept(trace));
  EXPECT_THAT(trace, HasSubstr(R"("cat":"sampled","name":"main")"));
  EXPECT_TRUE(read_file(scratch / "again.trace.json") == trace);
}

}  // namespace
}  // namespace rsvp::test
