#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "analysis/wording/path_wording.h"
#include "support/story.h"

namespace rsvp::test {

// A story with transactions, in which wake-ups can be seen.
class PathStory : public Story {
 public:
  explicit PathStory(HistoryLimits limits = {}) : Story(limits) {
    add(WaitTracingChanged{{.source = WaitTracing::Source::Stacks, .knows_wakers = true}});
    switches("main", Activity::Running);
  }

  Story& begin(const std::string& thread_name = "main", std::uint64_t key = 1) {
    return add(TransactionBegan{TransactionSource::Markers, {key}, thread(thread_name), "request"});
  }
  Story& end(const std::string& thread_name = "main", std::uint64_t key = 1) {
    return add(TransactionEnded{TransactionSource::Markers, {key}, thread(thread_name)});
  }
  Story& parks(const std::string& thread_name) {
    return blocks(thread_name, WaitKind::Lock, "work;libc.so!pthread_cond_wait");
  }

  // Each sample of one is beside a sample of the other.
  void side_by_side(int count, const std::string& first_stack, const std::string& first,
                    const std::string& second_stack, const std::string& second) {
    for (int i = 0; i < count; ++i)
      samples(1, first_stack, first).add(Sample{thread(second), kPeriod, stack(second_stack)});
  }

  // The steps of the latest transaction.
  std::vector<std::string> path() {
    const Snapshot state = finish().snapshot();
    return lines_of(state, *state.transactions.at(0).kept.back());
  }

  static std::vector<std::string> lines_of(const Snapshot& state, const Episode& episode) {
    std::vector<std::string> lines;
    lines.reserve(episode.path.size());
    for (const PathStep& step : episode.path) {
      lines.push_back(fmt::format("{}{} {:g} {}", step.link_is_inferred ? "? " : "",
                                  thread_name(state, step.thread), to_milliseconds(step.length()),
                                  step_text(state, step)));
    }
    return lines;
  }
};

}  // namespace rsvp::test
