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
  static void record(ScriptedProcess& process, Duration at, decltype(Record::what) what) {
    process.records.push_back({kScriptStart + at, process.pid(), process.main_thread(), std::move(what)});
  }

  static void sample(ScriptedProcess& process, Duration at, std::uint64_t instruction = 0x1100) {
    record(process, at, Record::Sampled{stack_at(instruction), 1ms});
  }

  void run(const std::vector<const Process*>& processes) {
    Namer namer([](const Events&) {});
    Session session(system, namer, options,
                    [this](Events batch) { events.insert(events.end(), batch.begin(), batch.end()); });
    for (const Process* process : processes) session.add(*process);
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
  const auto modules = sent<ModuleFound>();
  const auto locations = sent<LocationFound>();
  std::vector<std::string> sampled;
  for (const Sample& taken : sent<Sample>()) {
    const ModuleId module = locations.at(taken.stack.back().value - kFirstLocation.value).module;
    sampled.push_back(modules.at(module.value).module.name);
  }
  EXPECT_THAT(sampled, ElementsAre("game", "tool"));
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
  game.switches = {{kScriptStart + 100ms, main, Blocked},
                   {kScriptStart + 160ms, main, Woken, {77}, {77}},
                   {kScriptStart + 161ms, main, Ran}};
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

TEST_F(ScriptedSession, GivesPageFaultsThatNoSampleStandsForNoStack) {
  game.faults = 1000;
  game.fault_samples = {{kScriptStart + 1ms, game.main_thread(), FaultGrade::Fine, stack_at(0x1100)}};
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
  game.status = {.signal = SIGFPE};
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

}  // namespace
}  // namespace rsvp::test
