#include "capture/session/session.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include "scripted_system.h"

namespace rsvp::test {
namespace {

using namespace std::chrono_literals;
using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::SizeIs;

RawStack stack_at(std::uint64_t instruction) {
  RawStack stack;
  stack.registers.set(kInstructionPointer, instruction);
  stack.registers.set(kStackPointer, 0x7000);
  return stack;
}

class ScriptedSession : public testing::Test {
 protected:
  void record(ScriptedProcess& process, Duration at, decltype(Record::what) what) {
    system.records.push_back({kScriptStart + at, process.pid(), process.main_thread(), std::move(what)});
  }

  void sample(ScriptedProcess& process, Duration at, std::uint64_t instruction = 0x1100) {
    record(process, at, Record::Sampled{stack_at(instruction), 1ms});
  }

  ScriptedProcess& fork(ScriptedProcess& parent, Duration at, Duration exit_at) {
    ScriptedProcess& child = system.add_process();
    child.parent = parent.pid();
    child.starts_at = kScriptStart + at;
    child.exits_at = kScriptStart + exit_at;
    record(child, at, Record::Created{parent.main_thread(), parent.pid()});
    return child;
  }

  std::vector<std::string> sampled_modules() const {
    const auto modules = sent<ModuleFound>();
    const auto locations = sent<LocationFound>();
    std::vector<std::string> sampled;
    for (const Sample& taken : sent<Sample>()) {
      const ModuleId module = locations.at(taken.stack.back().value - kFirstLocation.value).module;
      sampled.push_back(modules.at(module.value).module.name);
    }
    return sampled;
  }

  void run(const std::vector<const Process*>& processes) {
    Namer namer([](const Events&) {});
    for (const Process* process : std::span(processes).subspan(1))
      options.other_targets.push_back(process->pid());
    Session session(system, namer, *processes.front(), options,
                    [this](Events batch) { events.insert(events.end(), batch.begin(), batch.end()); });
    session.run([this] { return requests(); });
  }

  template <class What>
  std::vector<What> sent() const {
    std::vector<What> found;
    for (const Event& event : events) {
      if (const auto* what = std::get_if<What>(&event.what)) found.push_back(*what);
    }
    return found;
  }

  ScriptedSystem system;
  ScriptedProcess& game = system.add_process();
  CaptureOptions options{.duration = 1s};
  std::function<CaptureRequests()> requests = [] { return CaptureRequests{}; };
  Events events;
};

// They take a fixed share of the time, after a busy first moment.
class CostlyProbes final : public HeapProbes {
 public:
  void set_python(Pid /*pid*/, const std::optional<PythonRuntime>& /*runtime*/) override {}
  ScriptStack take_script(const HeapRecord& /*record*/) override { return {}; }
  CostlyProbes(const Clock& clock, int percent) : clock_(clock), percent_(percent) {}

  void set_pace(HeapPace /*pace*/) override {}
  std::uint64_t take(std::vector<HeapRecord>& /*into*/) override { return 0; }
  void add(const Process& /*process*/, const CodeMapping& /*mapping*/,
           std::vector<AllocatorSite> /*sites*/) override {}
  void remove(Pid /*pid*/) override {}
  Duration cost() const override { return 80ms + (clock_.now() - kScriptStart) * percent_ / 100; }
  void keep_to_bursts() override {}

 private:
  const Clock& clock_;
  int percent_;
};

TEST_F(ScriptedSession, KeepsHeapProbesThatCostUnderATenth) {
  system.allocator_probes = std::make_unique<CostlyProbes>(system, 9);
  options = {.duration = 10s, .watches_heap = true};
  run({&game});
  const HeapWatch watch = sent<HeapWatchChanged>().back().watch;
  EXPECT_TRUE(watch.knows_live_bytes());
  EXPECT_EQ(watch.probe_cost, 980ms);
}

TEST_F(ScriptedSession, KeepsHeapProbesThatCostMoreToBursts) {
  system.allocator_probes = std::make_unique<CostlyProbes>(system, 12);
  options = {.duration = 10s, .watches_heap = true};
  run({&game});
  EXPECT_TRUE(sent<HeapWatchChanged>().back().watch.is_in_bursts);
  EXPECT_THAT(sent<Warning>(), Contains(Field(&Warning::code, "heap_in_bursts")));
}

TEST_F(ScriptedSession, GoesOnWhenTheHeapIsAskedForAndRefused) {
  requests = [] { return CaptureRequests{.watches_heap = true}; };
  run({&game});
  EXPECT_THAT(sent<Warning>(), Contains(Field(&Warning::code, "heap_refused")));
  EXPECT_THAT(sent<HeapWatchChanged>(), SizeIs(0));
}

TEST_F(ScriptedSession, BeginsWithItsProcessAndEndsOnTime) {
  run({&game});
  EXPECT_EQ(std::get<ProcessFound>(events.front().what).target.pid, game.pid());
  EXPECT_TRUE(std::get<CaughtUp>(events.back().what).is_last);
  EXPECT_EQ(events.back().time, kScriptStart + 1s);
  EXPECT_THAT(sent<ResourcesRead>(), SizeIs(11));
  EXPECT_THAT(sent<ProcessExited>(), SizeIs(0));
}

TEST_F(ScriptedSession, SendsNoSampleAfterItHasCaughtUpWithItsTime) {
  for (Duration at = 1ms; at < 1s; at += 7ms) sample(game, at);
  run({&game});
  Timestamp caught_up;
  for (const Event& event : events) {
    if (std::holds_alternative<CaughtUp>(event.what)) caught_up = event.time;
    EXPECT_FALSE(std::holds_alternative<Sample>(event.what) && event.time <= caught_up);
  }
  EXPECT_THAT(sent<Sample>(), SizeIs(143));
}

TEST_F(ScriptedSession, CountsCpuTimeThatNoRecordAccountsForAsLost) {
  game.uses_cpu = true;
  record(game, 500ms, Record::Lost{200});
  run({&game});
  std::map<LossReason, std::uint64_t> lost;
  for (const SamplesLost& loss : sent<SamplesLost>()) lost[loss.reason] += loss.count;
  EXPECT_EQ(lost[LossReason::KernelBuffer], 200U);
  EXPECT_NEAR(lost[LossReason::Missed], 800, 100);
}

TEST_F(ScriptedSession, NamesASampleByTheCodeThatWasMappedAtItsTime) {
  CodeMapping other = kScriptedCode;
  other.inode = 8;
  other.path = "/nonexistent/tool";
  sample(game, 10ms);
  record(game, 11ms, Record::Renamed{"tool", true});
  record(game, 12ms, Record::Mapped{other});
  sample(game, 13ms);
  run({&game});
  EXPECT_EQ(sent<ProcessFound>().back().target.path, "/nonexistent/tool");
  EXPECT_THAT(sampled_modules(), ElementsAre("game", "tool"));
}

TEST_F(ScriptedSession, TakesAChangeOfRateOnce) {
  requests = [this] { return CaptureRequests{system.now() > kScriptStart + 300ms ? 4999 : kDefaultRateHz}; };
  run({&game});
  ASSERT_THAT(sent<SamplingChanged>(), SizeIs(2));
  EXPECT_EQ(sent<SamplingChanged>()[1].sampling.rate_hz, 4999U);
}

TEST_F(ScriptedSession, FollowsAWaitToTheOtherProcessThatEndsIt) {
  using enum SwitchRecord::Kind;
  const Tid main = game.main_thread();
  system.switch_records = {{kScriptStart + 100ms, main, Blocked, {}, {}, game.pid()},
                           {kScriptStart + 160ms, main, Woken, {77}, {77}, game.pid()},
                           {kScriptStart + 161ms, main, Ran, {}, {}, game.pid()}};
  run({&game});
  std::vector<Switch> switches;
  for (const ThreadsSwitched& batch : sent<ThreadsSwitched>())
    switches.insert(switches.end(), batch.switches.begin(), batch.switches.end());
  ASSERT_THAT(switches,
              ElementsAre(Field(&Switch::to, Activity::Running), Field(&Switch::to, Activity::Waiting),
                          Field(&Switch::to, Activity::Runnable), Field(&Switch::to, Activity::Running)));
  EXPECT_EQ(switches[2].time - switches[1].time, 60ms);
  EXPECT_EQ(sent<ExternalProcessFound>().at(switches[2].waker.external.value).name, "database");
}

TEST_F(ScriptedSession, TakesAChildsExitForTheWakerWhenItComesThroughRsvp) {
  using enum SwitchRecord::Kind;
  const ScriptedProcess& child = fork(game, 50ms, 160ms);
  const Tid main = game.main_thread();
  system.switch_records = {{kScriptStart + 100ms, main, Blocked, {}, {}, game.pid()},
                           {kScriptStart + 101ms, child.main_thread(), Ran, {}, {}, child.pid()},
                           {kScriptStart + 160ms, main, Woken, {getpid()}, {getpid()}, game.pid()}};
  run({&game});
  std::vector<ThreadId> wakers;
  for (const ThreadsSwitched& batch : sent<ThreadsSwitched>()) {
    for (const Switch& change : batch.switches) {
      if (change.waker.kind == Waker::Kind::Thread) wakers.push_back(change.waker.thread);
    }
  }
  EXPECT_THAT(wakers, ElementsAre(sent<ThreadFound>().at(1).id));
}

TEST_F(ScriptedSession, GivesPageFaultsThatNoSampleStandsForNoStack) {
  game.faults = 1000;
  system.fault_samples = {
      {kScriptStart + 1ms, game.main_thread(), FaultGrade::Fine, stack_at(0x1100), false, game.pid()}};
  run({&game});
  std::map<bool, std::uint64_t> by_having_a_stack;
  for (const StackCounted& faulted : sent<StackCounted>())
    by_having_a_stack[faulted.stack.back() != kNoStackLocation] += faulted.amount;
  EXPECT_EQ(by_having_a_stack[true], faults_per_sample(FaultGrade::Fine));
  EXPECT_EQ(by_having_a_stack[false], 1000 - faults_per_sample(FaultGrade::Fine));
}

TEST_F(ScriptedSession, GoesOnWithoutWhatIsRefusedAndSaysSo) {
  system.refuses_tracing = true;
  sample(game, 10ms);
  run({&game});
  EXPECT_THAT(sent<Warning>(), testing::IsSupersetOf({Field(&Warning::code, "waits_polled"),
                                                      Field(&Warning::code, "faults_lack_stacks")}));
  EXPECT_EQ(sent<WaitTracingChanged>().at(0).tracing.source, WaitTracing::Source::Polling);
  EXPECT_THAT(sent<Sample>(), SizeIs(1));
}

TEST_F(ScriptedSession, TakesTheLastSampleOfALoneThreadForWhereItCrashed) {
  game.exits_at = kScriptStart + 300ms;
  game.exit = {.signal = SIGFPE};
  sample(game, 299ms);
  run({&game});
  ASSERT_THAT(sent<ThreadFailed>(), SizeIs(1));
  EXPECT_TRUE(sent<ThreadFailed>()[0].inferred);
  EXPECT_EQ(sent<ThreadFailed>()[0].stack, sent<Sample>().at(0).stack);
  EXPECT_EQ(std::get<ProcessExited>(events.back().what).status.signal, SIGFPE);
}

TEST_F(ScriptedSession, WithdrawsTheWarningsOfAFrameFunctionWithItsChoice) {
  game.code = Process(Pid{getpid()}).memory_layout().code.at(0);  // a binary to look for it in
  int round = 0;
  requests = [&round] {
    return CaptureRequests{.frame_function = ++round == 3 ? "no_such_tick"
                                             : round == 5 ? ""
                                                          : std::optional<std::string>()};
  };
  run({&game});
  ASSERT_THAT(sent<WarningWithdrawn>(), SizeIs(1));
  EXPECT_EQ(sent<WarningWithdrawn>()[0].warning.code, "function_not_found");
  EXPECT_THAT(sent<Warning>(), Contains(sent<WarningWithdrawn>()[0].warning));
}

TEST_F(ScriptedSession, SharesIdsAndBinariesAmongProcessesAndOutlivesTheFirst) {
  ScriptedProcess& child = system.add_process();
  game.exits_at = kScriptStart + 200ms;
  child.exits_at = kScriptStart + 600ms;
  sample(game, 100ms);
  sample(child, 500ms);
  run({&game, &child});

  const auto threads = sent<ThreadFound>();
  ASSERT_THAT(threads, ElementsAre(Field(&ThreadFound::process, kRootProcess),
                                   Field(&ThreadFound::process, ProcessId{1})));
  const auto samples = sent<Sample>();
  ASSERT_THAT(samples,
              ElementsAre(Field(&Sample::thread, threads[0].id), Field(&Sample::thread, threads[1].id)));
  EXPECT_NE(threads[0].id, threads[1].id);
  EXPECT_EQ(samples[0].stack, samples[1].stack);
  EXPECT_THAT(sent<ModuleFound>(), SizeIs(1));
  EXPECT_THAT(sent<ProcessExited>(), ElementsAre(Field(&ProcessExited::process, kRootProcess),
                                                 Field(&ProcessExited::process, ProcessId{1})));
  EXPECT_LT(events.back().time, kScriptStart + 700ms);
}

TEST_F(ScriptedSession, NamesTheSamplesOfAChildThatIsGoneBeforeItIsHeardOf) {
  CodeMapping tool = kScriptedCode;
  tool.inode = 8;
  tool.path = "/nonexistent/tool";
  ScriptedProcess& child = fork(game, 300ms, 304ms);
  sample(child, 301ms);
  record(child, 302ms, Record::Renamed{"tool", true});
  record(child, 302ms, Record::Mapped{tool});
  sample(child, 303ms);
  record(child, 304ms, Record::Ended{});
  sample(game, 305ms);
  run({&game});
  EXPECT_THAT(sampled_modules(), ElementsAre("game", "tool", "game"));
  EXPECT_THAT(sent<ProcessFound>().back(),
              testing::FieldsAre(testing::_, ProcessId{1}, kRootProcess, "tool", true));
  const auto exit = std::ranges::find_if(
      events, [](const Event& event) { return std::holds_alternative<ProcessExited>(event.what); });
  ASSERT_NE(exit, events.end());
  EXPECT_EQ(exit->time, kScriptStart + 304ms);
}

TEST_F(ScriptedSession, FollowsADaemonWhoseParentsAreGone) {
  game.exits_at = kScriptStart + 102ms;
  ScriptedProcess& daemon = fork(fork(game, 100ms, 102ms), 101ms, 700ms);
  daemon.parent = {1};
  sample(daemon, 600ms);
  run({&game});
  EXPECT_THAT(sent<Sample>(), SizeIs(1));
  EXPECT_THAT(sent<ProcessExited>(), SizeIs(3));
  EXPECT_EQ(sent<ProcessExited>().back().process, ProcessId{2});
}

TEST_F(ScriptedSession, FindsTheChildrenThatWereThereAndNoOtherProcess) {
  ScriptedProcess& grandchild = system.add_process();
  ScriptedProcess& child = system.add_process();
  ScriptedProcess& stranger = system.add_process();
  grandchild.parent = child.pid();
  child.parent = game.pid();
  sample(stranger, 10ms);
  fork(stranger, 20ms, 1h);
  run({&game});
  EXPECT_THAT(sent<ProcessFound>(), ElementsAre(Field(&ProcessFound::parent, ProcessId{}),
                                                Field(&ProcessFound::parent, kRootProcess),
                                                Field(&ProcessFound::parent, ProcessId{1})));
  EXPECT_THAT(sent<Sample>(), SizeIs(0));
  EXPECT_THAT(sent<CommandLineRead>(), SizeIs(0));
}

TEST_F(ScriptedSession, LeavesChildrenOutWhenAsked) {
  options.follows_children = false;
  system.add_process().parent = game.pid();
  sample(fork(game, 10ms, 1h), 20ms);
  run({&game});
  EXPECT_THAT(sent<ProcessFound>(), SizeIs(1));
  EXPECT_THAT(sent<Sample>(), SizeIs(0));
  EXPECT_THAT(sent<TotalsRead>(), SizeIs(0));
}

TEST_F(ScriptedSession, TakesInAProcessThatEntersItsCgroup) {
  options.cgroup = "unit";
  ScriptedProcess& newcomer = system.add_process();
  newcomer.starts_at = kScriptStart + 300ms;
  sample(newcomer, 500ms);
  run({&game});
  EXPECT_THAT(sent<ProcessFound>(), SizeIs(2));
  EXPECT_THAT(sent<Sample>(), SizeIs(1));
}

TEST_F(ScriptedSession, NamesAThreadOfAnotherOfItsProcessesAsTheWaker) {
  using enum SwitchRecord::Kind;
  const ScriptedProcess& child = fork(game, 110ms, 1h);
  const Tid main = game.main_thread();
  system.switch_records = {{kScriptStart + 100ms, main, Blocked, {}, {}, game.pid()},
                           {kScriptStart + 111ms, main, Woken, child.main_thread(), child.pid(), game.pid()}};
  run({&game});
  EXPECT_EQ(sent<ThreadsSwitched>().back().switches.back().waker,
            (Waker{Waker::Kind::Thread, sent<ThreadFound>().at(1).id}));
}

}  // namespace
}  // namespace rsvp::test
