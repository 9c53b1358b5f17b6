#include <nlohmann/json.hpp>

#include <csignal>

#include "app/runs/runs.h"
#include "base/error.h"
#include "macos/simulation/mac_test.h"
#include "macos/whole/marking_game.h"

// For rsvp.h.
extern "C" std::uint64_t clock_gettime_nsec_np(int /*clock*/) {
  return rsvp::monotonic_now().time_since_epoch().count();
}

extern "C" int pthread_threadid_np(void* /*thread*/, std::uint64_t* id) {
  *id = rsvp::simulation::mac().threads.at(0).id;
  return 0;
}

namespace rsvp::simulation {
namespace {

using namespace testing;
using Doing = MacThread::Doing;
using Json = nlohmann::json;

constexpr long kConditionWait = 305;

// All of rsvp, from its command line to its reports, on a game with a main thread, a worker and an idler.
class MacRun : public MacTest {
 protected:
  MacRun() {
    load_images(mac(), {game, threads_library, dyld});
    add_thread(Doing::Running, game.inside(1), {game.inside(0), dyld.inside(0)});
    add_worker();
    add_thread(Doing::Waiting, threads_library.in_call(1), {game.inside(3), threads_library.inside(0)});
    mac().threads[1].name = "worker";
    mac().threads[2].name = "idler";
    set_system_call(mac().threads[2].registers, kConditionWait);
  }

  void add_worker() const { add_thread(Doing::Running, game.inside(2), {threads_library.inside(0)}); }

  void load_marking_game() const {
    Image marking = game;
    marking.has_markers = true;
    write_file("game", marking.bytes());
    load_images(mac(), {marking, threads_library, dyld});
  }

  static void wait_for_calls(std::string_view call, int count) {
    const int goal = calls_of(call) + count;
    EXPECT_TRUE(eventually([&] { return calls_of(call) >= goal; })) << call;
  }
  static void wait_for_readings() { wait_for_calls("TASK_EVENTS_INFO", 3); }
  static void let_it_be_sampled() {
    wait_for_calls("thread_resume", 100);
    wait_for_readings();
  }

  // An exit during a sample would leave that one stack incomplete.
  static bool exit_between_samples(int wait_status) {
    return change([&](Mac& mac) {
      bool is_held = mac.shared->task_suspensions > 0;
      for (std::size_t i = 0; i < mac.threads.size(); ++i)
        is_held |= mac.lives(mac.threads[i]) && mac.shared->suspensions.at(i) > 0;
      if (!is_held) mac.exit(wait_status);
      return !is_held;
    });
  }

  Options options_for(std::vector<std::string> arguments) const {
    for (const char* name : {"run.json", "run.txt", "run.folded"})
      arguments.insert(arguments.begin(), {"-o", path_of(name)});
    return std::get<Options>(parse_command_line(arguments));
  }

  // The game exits after `life`.
  Json profile(const std::function<void()>& life = let_it_be_sampled, std::vector<std::string> arguments = {},
               int wait_status = 0) const {
    arguments.push_back(std::to_string(kTargetPid.value));
    const Options options = options_for(arguments);
    ChosenTarget target(options);
    const std::jthread game_thread([&] {
      life();
      EXPECT_TRUE(eventually([&] { return exit_between_samples(wait_status); }));
    });
    EXPECT_EQ(run_for_reports(target, options), Outcome::Done);
    return Json::parse(read_file("run.json"));
  }

  std::string read_file(const std::string& name) const {
    std::ifstream file(path_of(name));
    return {std::istreambuf_iterator<char>(file), {}};
  }

  // As one line, since the report wraps its warnings.
  std::string text() const {
    std::istringstream words(read_file("run.txt"));
    std::string line;
    for (std::string word; words >> word;) line += word + ' ';
    return line;
  }

  std::set<std::string> stacks() const {
    std::istringstream lines(read_file("run.folded"));
    std::set<std::string> found;
    for (std::string line; std::getline(lines, line);) found.insert(line.substr(0, line.rfind(' ')));
    return found;
  }

  const Image game = program({"_main", "__ZN4game4drawEv", "_work", "_idle"});
  const Image threads_library{"/usr/lib/system/libsystem_pthread.dylib",
                              {0x7ff8'1000'0000},
                              {"_thread_start", "___psynch_cvwait"},
                              2,
                              MH_DYLIB,
                              true};
  const Image dyld{"/usr/lib/dyld", {0x7ff8'2000'0000}, {"start"}, 3, MH_DYLINKER, true};
};

TEST_F(MacRun, NamesWholeStacksOfRunningThreads) {
  const Json report = profile();
  EXPECT_EQ(report["sampling"]["sampler"], "mach");
  EXPECT_GT(report["sampling"]["samples"], 50);
  EXPECT_EQ(report["sampling"]["incomplete"], 0);
  EXPECT_EQ(report["exit"]["code"], 0);
  EXPECT_THAT(stacks(), ElementsAre("start;main;game::draw", "thread_start;work"));
}

// Its clock moves only once the burst is over.
TEST_F(MacRun, SamplesAThreadThatWorksInBurstsShorterThanAQuantum) {
  mac().threads[1].doing = Doing::Waiting;
  std::atomic<bool> was_held = false;
  mac().around_call = [&](std::string_view call, bool) {
    if (call == "thread_resume" && mac().shared->suspensions[1] > 0) was_held = true;
  };
  profile([&] {
    EXPECT_TRUE(eventually([&] {
      wait_for_calls("thread_resume", 10);  // of the main thread, so the worker has been seen waiting
      change([](Mac& mac) {
        mac.threads[1].waits_at_cpu_time = mac.threads[1].cpu_time + std::chrono::milliseconds(5);
        mac.threads[1].doing = Doing::Running;
      });
      EXPECT_TRUE(
          eventually([] { return change([](Mac& mac) { return mac.threads[1].doing == Doing::Waiting; }); }));
      return was_held.load();
    }));
  });
  EXPECT_THAT(stacks(), Contains("thread_start;work"));
}

TEST_F(MacRun, FindsWhereAThreadWaitsWithoutSuspendingIt) {
  mac().around_call = [](std::string_view, bool) { EXPECT_EQ(mac().shared->suspensions[2], 0); };
  profile(let_it_be_sampled, {"--mode", "wait", "--thread", "idler"});
  EXPECT_THAT(stacks(), Contains(StartsWith("thread_start;idle;__psynch_cvwait")));
}

TEST_F(MacRun, ReportsMachsCountersAndLeavesOthersUnknown) {
  const Json resources = profile([] {
    let_it_be_sampled();
    change([](Mac& mac) {
      mac.events = {.faults = 100, .cow_faults = 30, .syscalls_mach = 7, .syscalls_unix = 11};
      mac.target().usage = {.ri_pageins = 8, .ri_resident_size = 1 << 20, .ri_diskio_byteswritten = 512};
    });
    let_it_be_sampled();
  })["resources"];
  for (const auto& [key, count] : std::map<std::string, int>{{"minor_faults", 92},
                                                             {"page_ins", 8},
                                                             {"copy_on_write_faults", 30},
                                                             {"mach_calls", 7},
                                                             {"system_calls", 18},
                                                             {"disk_written_bytes", 512},
                                                             {"peak_resident_bytes", 1 << 20}})
    EXPECT_EQ(resources.at(key), count) << key;
  for (const char* key : {"read_bytes", "write_calls", "network_sent_bytes"})
    EXPECT_TRUE(resources.at(key).is_null()) << key;
  EXPECT_THAT(text(), AllOf(HasSubstr("copy-on-write"), HasSubstr("Mach,"), HasSubstr("only disk I/O")));
}

TEST_F(MacRun, ARecordingGivesTheSameReport) {
  const Json live = profile(let_it_be_sampled, {"-o", path_of("run.rsvp")});
  ASSERT_EQ(run_on_recording(options_for({"--open", path_of("run.rsvp")})), Outcome::Done);
  const Json replayed = Json::parse(read_file("run.json"));
  for (const char* key : {"sampling", "resources", "threads"}) EXPECT_EQ(replayed.at(key), live.at(key));
}

TEST_F(MacRun, SaysWhatMacOsCannotGiveAndAdvisesNothingOfLinux) {
  const Json report = profile(let_it_be_sampled, {"--frame-function", "work", "--kernel"}, SIGSEGV);
  EXPECT_THAT(text(), AllOf(HasSubstr("cannot be watched on macOS"), HasSubstr("no kernel frames on macOS"),
                            HasSubstr("SIGSEGV")));
  EXPECT_THAT(report["warnings"].dump(), Not(ContainsRegex("perf|ptrace|sudo|/proc|Linux")));
}

TEST_F(MacRun, PageFaultsHaveNoStacks) {
  profile(let_it_be_sampled, {"--mode", "memory"});
  EXPECT_THAT(text(), HasSubstr("page faults have no stacks, because macOS only counts them"));
}

TEST_F(MacRun, RefusesPerf) {
  const Options options = options_for({"--sampler", "perf", std::to_string(kTargetPid.value)});
  ChosenTarget target(options);
  EXPECT_THAT([&] { run_for_reports(target, options); }, ThrowsMessage<Error>(HasSubstr("macOS")));
}

TEST_F(MacRun, OutlastsThreadsThatDieWhileTheyAreHeld) {
  mac().around_call = [](std::string_view call, bool is_done) {
    change([&](Mac& mac) {
      const std::size_t last = mac.threads.size() - 1;
      if (call != "thread_suspend" || !is_done || last < 3 || mac.shared->suspensions.at(last) == 0) return;
      mac.threads[last].doing = Doing::Ended;
    });
  };
  const Json report = profile([this] {
    let_it_be_sampled();
    for (int i = 0; i < 10; ++i) {
      add_worker();
      EXPECT_TRUE(eventually(
          [] { return change([](Mac& mac) { return mac.threads.back().doing == Doing::Ended; }); }));
    }
    let_it_be_sampled();
  });
  EXPECT_EQ(report["sampling"]["incomplete"], 0);
  EXPECT_THAT(stacks(), ElementsAre("start;main;game::draw", "thread_start;work"));
}

TEST_F(MacRun, AStackThatCannotBeReadIsShownAsIncomplete) {
  std::prev(mac().memory.upper_bound({mac().threads[1].registers[kStackPointer]}))->second.protection = 0;
  EXPECT_GT(profile()["sampling"]["incomplete"], 0);
  EXPECT_THAT(stacks(), ElementsAre("[incomplete];work", "start;main;game::draw"));
}

TEST_F(MacRun, TellsOfAnExecIntoAProtectedProgram) {
  profile([] {
    let_it_be_sampled();
    const int attempts = change([](Mac& mac) {
      mac.exec("/bin/sh");
      mac.target().signing_flags = kSignedByApple;
      mac.gives_task = false;
      return mac.calls["task_for_pid"];
    });
    EXPECT_TRUE(eventually([&] { return calls_of("task_for_pid") == attempts + 4; }));
    wait_for_readings();
  });
  EXPECT_THAT(text(), AllOf(HasSubstr("since an exec"), HasSubstr("System Integrity Protection")));
}

TEST_F(MacRun, TellsOfMarkersThatItNeverFound) {
  load_marking_game();
  EXPECT_TRUE(profile()["frames"].is_null());
  EXPECT_THAT(text(),
              AllOf(HasSubstr("markers of game could not be read"), Not(HasSubstr("RSVP_PRIVATE_RING"))));
}

TEST_F(MacRun, ReadsTheMarksOfRsvpH) {
  load_marking_game();
  std::size_t size = 0;
  const char* const ring = game_ring(&size);
  const Address address{reinterpret_cast<std::uintptr_t>(ring)};
  MacRegion& region = mac().memory[address] = {{ring, size}, VM_PROT_READ | VM_PROT_WRITE};
  const auto let_it_be_read = [&] {
    const auto reads = [&] { return change([&](Mac&) { return region.reads; }); };
    const int goal = reads() + 20;
    EXPECT_TRUE(eventually([&] { return reads() >= goal; }));
  };
  poke(mac(), game.ring_pointer(), bytes_of(0x0010'0000'0000'8080));  // as it is before dyld's fix-ups

  const Json report = profile([&] {
    let_it_be_sampled();
    change([&](Mac& mac) { poke(mac, game.ring_pointer(), bytes_of(address)); });
    let_it_be_read();
    change([&](Mac&) {
      game_play_level(25);
      region.bytes.assign(ring, size);
    });
    let_it_be_read();
  });
  EXPECT_EQ(report["frames"]["count"], 25);
  EXPECT_EQ(report["frames"]["scenes"].at(0)["name"], "level");
  EXPECT_EQ(report["transactions"].at(0)["name"], "jump");
  EXPECT_EQ(report["transactions"].at(0)["count"], 1);
  EXPECT_THAT(text(), AllOf(HasSubstr("last marks"), Not(HasSubstr("RSVP_PRIVATE_RING"))));
}

}  // namespace
}  // namespace rsvp::simulation
