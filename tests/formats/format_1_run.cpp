#include "formats/format_1_run.h"

namespace rsvp::test {
namespace {

using namespace std::chrono_literals;

class FirstRun {
 public:
  Events events() && {
    introduce();
    for (int frame = 0; frame < 60; ++frame) play_frame(frame);
    add_the_rare();
    add(ThreadFailed{kMain, {kInMain, kInDraw}, StackEnd::Entry, true});
    add(CaughtUp{true});
    add(ProcessExited{{std::nullopt, 11, "SIGSEGV"}});
    return std::move(events_);
  }

 private:
  static constexpr ThreadId kMain{0};
  static constexpr ThreadId kLoader{1};
  static constexpr ThreadId kHelper{2};
  static constexpr LocationId kInMain{4};
  static constexpr LocationId kInDraw{5};
  static constexpr LocationId kInLoad{6};
  static constexpr LocationId kInWait{7};
  static constexpr LocationId kInKernel{8};

  void add(decltype(Event::what) what) { events_.push_back({now_, std::move(what)}); }

  void change(ThreadId thread, Activity to, Waker waker = {}) {
    add(ThreadsSwitched{{{now_, thread, to, waker}}});
  }

  void run(ThreadId thread, int milliseconds, const std::vector<LocationId>& stack,
           const std::vector<LocationId>& kernel = {}) {
    for (int i = 0; i < milliseconds; ++i) {
      now_ += 1ms;
      add(Sample{thread, 1ms, stack, StackEnd::Entry, kernel});
    }
  }

  void block(ThreadId thread, WaitKind kind, const std::vector<LocationId>& stack) {
    change(thread, Activity::Waiting);
    add(WaitSeen{thread, kind, stack});
  }

  void wake(ThreadId thread, Waker waker) {
    change(thread, Activity::Runnable, waker);
    change(thread, Activity::Running);
  }

  void introduce() {
    add(ProcessFound{{Pid{4242}, "/opt/game", "x86-64", 8, 16ULL << 30U}});
    add(SamplingChanged{
        {Sampler::Suspending, 500, 2ms, false, 3, System::Linux, abilities_of_suspending(true)}});
    add(SamplingChanged{{Sampler::Perf, 1000, 1ms, true, 0, System::Linux, abilities_of_perf(true)}});
    add(WaitTracingChanged{{WaitTracing::Source::Polling, false, false}});
    add(WaitTracingChanged{{WaitTracing::Source::Stacks, true, false}});
    add(ModuleFound{{0}, {"game", "/opt/game", "0123abcd", 1'700'000'000, {4}}});
    add(FunctionFound{{4}, {"[game]", "[game]", {0}, true}});
    add(FileFound{{0}, "/src/game.cpp"});
    std::uint32_t number = 0;
    for (const std::string name : {"main", "draw", "load", "wait_for_work", "clear_page"}) {
      const FunctionId function{5 + number};
      const LocationId location{4 + number++};
      add(LocationFound{location, {0}, {0x1000ULL * number}});
      events_.push_back({{}, FunctionFound{function, {name, name + "(int)", {0}, false}}});
      events_.push_back({{}, LocationNamed{location, {{function, {0}, 10 * number}}}});
    }
    add(FunctionFound{{10}, {"clamp", "clamp<float>(float)", {0}, false}});
    add(LocationNamed{kInDraw, {{{6}, {0}, 20}, {{10}, {}, 0}}});
    add(ThreadFound{kMain, {4242}, "game", false});
    add(ThreadFound{kLoader, {4243}, "game", false});
    add(ThreadRenamed{kLoader, "loader"});
    add(FrameSourceChanged{{FrameSource::Kind::WindowSystem, "xcb_put_image", "breakpoint"}, true});
    add(FrameSourceChanged{{FrameSource::Kind::Presentation, "glXSwapBuffers", "uprobe"}, false});
    add(FrameSourceChanged{{FrameSource::Kind::Function, "tick", "uprobe"}, true});
    add(FrameSourceChanged{{FrameSource::Kind::Markers, "markers", ""}, true});
    add(SceneBegan{"level"});
    change(kMain, Activity::Running);
    block(kLoader, WaitKind::Event, {kInWait});
    add(ThreadSeenBlocked{kLoader, {kInWait}});
    add(FrameEnded{kMain, 16ms});
  }

  // The fortieth waits for the loader.
  void play_frame(int frame) {
    run(kMain, 9, {kInMain, kInDraw});
    run(kMain, 1, {kInMain, kInDraw}, {kInKernel});
    if (frame == 40) {
      add(TransactionBegan{TransactionSource::Markers, {77}, kMain, "load level"});
      add(HandedOff{{0xffff'ffff'0000'0001}, kMain});
      wake(kLoader, {Waker::Kind::Thread, kMain});
      block(kMain, WaitKind::Lock, {kInMain, kInWait});
      add(TakenUp{{0xffff'ffff'0000'0001}, kLoader});
      run(kLoader, 80, {kInLoad});
      add(StackCounted{kLoader, 256, {kInLoad}, StackEnd::Entry});
      wake(kMain, {Waker::Kind::Thread, kLoader});
      block(kLoader, WaitKind::Event, {kInWait});
      add(TransactionEnded{TransactionSource::Markers, {77}, kMain});
    }
    if (frame == 50) add(InputSeen{kMain, "key press"});
    block(kMain, WaitKind::Sleep, {kInMain});
    now_ += 6ms;
    wake(kMain, {Waker::Kind::Interrupt});
    add(FrameEnded{kMain, 16ms});
    if (frame % 6 != 5) return;
    const std::uint64_t n = frame;
    add(ThreadRead{kMain, ThreadState::Running, 60ms, 96ms});
    add(ResourcesRead{{frame * 10ms, frame * 9ms, frame * 1ms, 50U << 20U, 3 * n, n / 20, 2,
                       IoCounters{n, 2 * n, 4 * n, 5 * n, 6 * n, 7 * n}, SystemCallCount{9 * n, 8},
                       frame * 100us, NetworkCounters{11 * n, 12 * n, frame == 59}}});
    add(CaughtUp{false});
  }

  void add_the_rare() {
    add(SceneEnded{"level"});
    add(ThreadFound{kHelper, {4250}, "helper", true});
    add(ExternalProcessFound{{0}, {17}, "kworker", true});
    wake(kHelper, {Waker::Kind::Creator, kMain});
    for (const WaitKind kind : {WaitKind::Unknown, WaitKind::Disk, WaitKind::Stream, WaitKind::Other}) {
      change(kHelper, Activity::Waiting);
      add(WaitSeen{kHelper, kind, {kInLoad}, StackEnd::TooDeep, true});
      now_ += 1ms;
      wake(kHelper, {Waker::Kind::ExternalProcess, {}, {0}});
    }
    change(kHelper, Activity::Unknown);
    add(Sample{kHelper, 1ms, {kInLoad}, StackEnd::CopyTooShort});
    add(StackCounted{kHelper, 3, {kInLoad}, StackEnd::NoUnwindData});
    add(StackCounted{{}, 5, {kNoStackLocation}});
    for (const ThreadState state : {ThreadState::Unknown, ThreadState::Sleeping, ThreadState::DiskWait,
                                    ThreadState::Stopped, ThreadState::Ended})
      add(ThreadRead{kHelper, state, 1ms, 4ms});
    add(ThreadEnded{kHelper});
    add(SamplesLost{1, LossReason::KernelBuffer});
    add(SamplesLost{2, LossReason::Backlog});
    add(SamplesLost{3, LossReason::Missed});
    add(FramesLost{4});
    add(TransactionsLost{TransactionSource::Function});
    add(TransactionsLost{TransactionSource::Input});
    add(WaitTracingChanged{{WaitTracing::Source::Switches, false, true}});
    add(TargetPaused{true});
    add(TargetPaused{false});
    for (const Topic topic :
         {Topic::Sampling, Topic::Cpu, Topic::Io, Topic::Threads, Topic::Stacks, Topic::Names, Topic::Source,
          Topic::Frames, Topic::Waits, Topic::Transactions, Topic::Memory, Topic::Kernel, Topic::Recording})
      add(Warning{"uncoded", topic, {"a warning"}});
  }

  Timestamp now_{1000s};
  Events events_;
};

}  // namespace

Events format_1_events() {
  return FirstRun().events();
}

FrameRules format_1_rules() {
  return {20ms, 2, 3, 25ms, 500ms};
}

}  // namespace rsvp::test
