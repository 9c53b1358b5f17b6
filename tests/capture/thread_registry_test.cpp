#include "capture/threads/thread_registry.h"

#include <gmock/gmock.h>
#include <unistd.h>

namespace rsvp {
namespace {

using testing::ElementsAre;

class ThreadNames : public testing::Test {
 protected:
  // Above every kernel's limit, so the system knows nothing of them.
  static constexpr Tid kParent{5'000'000};
  static constexpr Tid kChild{5'000'001};

  void report(Tid tid, const std::string& name, int as_of_ms) {
    registry_.identify({}, tid, {}, ThreadName{name, Timestamp(std::chrono::milliseconds(as_of_ms))});
  }

  void report_birth(int at_ms) {
    registry_.created(Timestamp(std::chrono::milliseconds(at_ms)), kChild, kParent);
  }

  std::vector<std::string> names_told() {
    std::vector<std::string> names;
    for (const Event& event : events_.take()) {
      if (const auto* found = std::get_if<ThreadFound>(&event.what)) names.push_back(found->name);
      if (const auto* renamed = std::get_if<ThreadRenamed>(&event.what)) names.push_back(renamed->name);
    }
    return names;
  }

 private:
  Process process_{Pid{getpid()}};
  EventBuffer events_;
  ThreadId next_id_{0};
  ThreadRegistry registry_{process_, kRootProcess, next_id_, events_};
};

TEST_F(ThreadNames, AreNotUndoneByAnOlderOneThatComesLate) {
  report(kParent, "game", 1);
  report_birth(10);
  report(kChild, "loader", 12);
  report(kChild, "game", 11);
  EXPECT_THAT(names_told(), ElementsAre("game", "game", "loader"));
}

TEST_F(ThreadNames, CountFromTheirLatestReading) {
  report(kChild, "idle", 1);
  report(kChild, "idle", 5);
  report(kChild, "busy", 3);
  EXPECT_THAT(names_told(), ElementsAre("idle"));
  report(kChild, "busy", 6);
  EXPECT_THAT(names_told(), ElementsAre("busy"));
}

TEST_F(ThreadNames, ThatArePresumedYieldToAnyThatWasRead) {
  report_birth(10);
  report(kParent, "game", 1);
  report(kChild, "loader", 9);
  EXPECT_THAT(names_told(), ElementsAre("[unknown]", "[unknown]", "game", "loader"));
}

}  // namespace
}  // namespace rsvp
