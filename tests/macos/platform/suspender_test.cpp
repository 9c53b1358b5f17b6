#include <stdexcept>

#include "macos/platform/sampled_target.h"
#include "platform/sources/pause.h"

namespace rsvp::simulation {
namespace {

using namespace testing;
using Answer = Suspender::Answer;
using Doing = MacThread::Doing;
using MacSuspender = MacTest;

TEST_F(MacSuspender, HoldsOneThreadAndOnlyWhileItIsCopied) {
  add_thread();
  const Tid tid = add_thread();
  SampledTarget target;
  ASSERT_TRUE(target.warm_up(tid));
  const SharedState& state = *mac().shared;
  target.while_held = [&] {
    EXPECT_EQ(state.suspensions[1], 1);
    EXPECT_EQ(state.suspensions[0] + state.task_suspensions, 0);
  };
  target.after_release = [&] { EXPECT_EQ(state.suspensions[1], 0); };
  EXPECT_EQ(target.request(tid), Answer::Served);
  EXPECT_EQ(target.stops.size(), 1);
  EXPECT_EQ(target.releases, 1);
}

TEST_F(MacSuspender, GivesEachRegisterItsOwnValueWithoutSignatures) {
  const Tid tid = add_thread();
  for (unsigned each = 0; each < kRegisterCount; ++each)
    mac().threads[0].registers.set(static_cast<Register>(each), 0x1'0000'0000 + (each * 16));
  SampledTarget target;
  ASSERT_TRUE(target.warm_up(tid));
  ASSERT_EQ(target.request(tid), Answer::Served);
  for (unsigned each = 0; each < kRegisterCount; ++each) {
    EXPECT_TRUE(target.stops[0].registers.knows(static_cast<Register>(each)));
    EXPECT_EQ(target.stops[0].registers[static_cast<Register>(each)], 0x1'0000'0000 + (each * 16)) << each;
  }
}

TEST_F(MacSuspender, SeesASystemCall) {
  const Image image = program();
  map_image(mac().memory, image);
  const Tid outside = add_thread(Doing::Running, image.inside(0));
  const Tid inside = add_thread(Doing::Running, image.in_call(0));
  SampledTarget target;
  ASSERT_TRUE(target.warm_up(outside));
  target.request(outside);
  target.request(inside);
  EXPECT_THAT(target.stops, ElementsAre(Field(&Suspender::Stop::in_system_call, false),
                                        Field(&Suspender::Stop::in_system_call, true)));
}

TEST_F(MacSuspender, LeavesWaitingAndSuspendedThreadsAlone) {
  const Tid waiting = add_thread(Doing::Waiting);
  const Tid collected = add_thread();
  SampledTarget target;
  ++mac().shared->suspensions[1];
  EXPECT_EQ(target.request(waiting), Answer::NotNow);
  EXPECT_EQ(target.request(collected), Answer::NotNow);
  EXPECT_EQ(target.request({12345}), Answer::NotNow);
  EXPECT_EQ(calls_of("thread_suspend") + calls_of("task_suspend2"), 0);
  EXPECT_EQ(mac().shared->suspensions[1]--, 1);
}

TEST_F(MacSuspender, TakesNoSampleOfTimeInTheQueue) {
  const Image image = program();
  map_image(mac().memory, image);
  const Tid running = add_thread();
  const Tid preempted = add_thread(Doing::Queued, image.inside(0));
  const Tid woken = add_thread(Doing::Queued, image.in_call(0));
  mac().threads[1].cpu_time = mac().threads[2].cpu_time = std::chrono::milliseconds(5);
  SampledTarget target;
  ASSERT_TRUE(target.warm_up(running));
  EXPECT_EQ(target.request(woken), Answer::NotNow);
  EXPECT_EQ(target.request(preempted), Answer::Served);
  EXPECT_EQ(target.request(preempted), Answer::NotNow);
  EXPECT_EQ(target.releases, 1);
}

// The fixture checks each time that nothing stays suspended, and that no right is left or used after its end.
class MacSampleCutShort : public MacTest, public WithParamInterface<std::tuple<int, bool>> {
 protected:
  // Something happens at that edge of a sample's Mach calls. Returns how the request was answered.
  static Answer sample_with(const std::function<void(Mac&)>& mishap) {
    const auto [edge, has_watchdog] = GetParam();
    mac().gives_task_to_forks = has_watchdog;
    const Tid tid = add_thread();
    SampledTarget target;
    EXPECT_TRUE(!has_watchdog || target.warm_up(tid));
    int edges = 0;
    mac().around_call = [&, at = edge](std::string_view, bool) {
      if (edges++ == at) change(mishap);
    };
    const Answer answer = target.request(tid);
    mac().around_call = {};
    EXPECT_GT(edges, edge);
    EXPECT_EQ(target.releases, answer == Answer::Served ? 1 : 0);
    EXPECT_EQ(target.request(tid), Answer::NotNow);
    EXPECT_THAT(target.process.threads(), IsEmpty());
    return answer;
  }
};
// From before the first thread_info() to after the resume.
INSTANTIATE_TEST_SUITE_P(AtEachCall, MacSampleCutShort, Combine(testing::Range(0, 12), Bool()));

TEST_P(MacSampleCutShort, ByTheThreadsEnd) {
  EXPECT_NE(sample_with([](Mac& mac) { mac.threads[0].doing = Doing::Ended; }), Answer::Refused);
}

TEST_P(MacSampleCutShort, ByAnExit) {
  EXPECT_NE(sample_with([](Mac& mac) { mac.exit(0); }), Answer::Refused);
}

TEST_F(MacSuspender, ResumesAfterACallThatFails) {
  const Tid tid = add_thread();
  SampledTarget target;
  ASSERT_TRUE(target.warm_up(tid));
  for (const auto& [call, answer] : {std::pair("thread_suspend", Answer::Refused),
                                     {"thread_get_state", Answer::Refused},
                                     {"thread_info", Answer::NotNow},
                                     {"vm_read_overwrite", Answer::Served}}) {
    mac().failing_calls = {call};
    EXPECT_EQ(target.request(tid), answer) << call;
    EXPECT_EQ(mac().shared->suspensions[0], 0) << call;
  }
}

TEST_F(MacSuspender, ResumesAfterAnException) {
  const Tid tid = add_thread();
  SampledTarget target;
  ASSERT_TRUE(target.warm_up(tid));
  target.while_held = [] { throw std::bad_alloc(); };
  EXPECT_THROW(target.request(tid), std::bad_alloc);
  EXPECT_EQ(mac().shared->suspensions[0], 0);
}

TEST_F(MacSuspender, KeepsOneRightToEachLivingThread) {
  for (int i = 0; i < 10; ++i) add_thread();
  const Process process(kTargetPid);
  for (std::size_t ended = 0; ended < 10; ++ended) {
    EXPECT_EQ(process.threads().size(), 10 - ended);
    EXPECT_THAT(mac().rights, AllOf(SizeIs(11 - ended), Each(Pair(_, 1))));
    EXPECT_THAT(mac().arrays, IsEmpty());
    mac().threads[ended].doing = Doing::Ended;
  }
}

class MacPause : public MacTest {
 protected:
  Pause::Listener listener() {
    return [this](Pause::Notice news) { news_.push_back(news); };
  }
  static bool becomes_held() {
    return eventually([] { return mac().shared->task_suspensions == 1; });
  }
  const std::vector<Pause::Notice>& news() const { return news_; }

 private:
  std::vector<Pause::Notice> news_;
};

TEST_F(MacPause, HoldsTheTaskWithATokenThatDiesWithRsvp) {
  add_thread();
  const Process process(kTargetPid);
  {
    Pause pause(process, listener());
    ASSERT_TRUE(becomes_held());
    EXPECT_TRUE(pause.is_active());
  }
  EXPECT_THAT(news(), ElementsAre(Pause::Notice::Began, Pause::Notice::Ended));
  EXPECT_EQ(calls_of("thread_suspend"), 0);
}

TEST_F(MacPause, EndsWithTheProcess) {
  const Process process(kTargetPid);
  Pause pause(process, listener());
  ASSERT_TRUE(becomes_held());
  change([](Mac& mac) { mac.exit(SIGKILL); });
  EXPECT_TRUE(eventually([&] { return !pause.is_active(); }));
}

TEST_F(MacPause, TellsOfARefusal) {
  mac().failing_calls = {"task_suspend2"};
  const Process process(kTargetPid);
  Pause pause(process, listener());
  ASSERT_TRUE(eventually([&] { return !pause.is_active(); }));
  EXPECT_THAT(news(), ElementsAre(Pause::Notice::Began, Pause::Notice::Refused, Pause::Notice::Ended));
}

}  // namespace
}  // namespace rsvp::simulation
