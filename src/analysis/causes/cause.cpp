#include "analysis/causes/cause.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/causes/excess_tree.h"
#include "analysis/causes/findings.h"
#include "analysis/causes/script_line.h"
#include "analysis/frames/frame_figures.h"
#include "analysis/waits/wait_purpose.h"
#include "analysis/wording/path_wording.h"
#include "analysis/wording/wording.h"
#include "base/text.h"

namespace rsvp {
namespace {

constexpr std::uint64_t kFewestSamplesToName = 3;
constexpr std::size_t kMostThreadsInCause = 4;

std::size_t heaviest_step(const Finding& finding) {
  return static_cast<std::size_t>(std::ranges::max_element(finding.by_step) - finding.by_step.begin());
}

bool names_code(const Finding& finding) {
  return finding.kind == Finding::Kind::Blocked ||
         (finding.kind == Finding::Kind::Running && finding.samples >= kFewestSamplesToName);
}

class CauseWriter {
 public:
  CauseWriter(const Snapshot& snapshot, const Episode& episode, Duration expected,
              const TypicalPath& ordinary, const FrameFacts& facts)
      : snapshot_(snapshot),
        episode_(episode),
        expected_(expected),
        facts_(facts),
        is_late_(episode.length() > expected * 11 / 10),
        more_(is_late_ && ordinary.episodes > 0 ? " more" : ""),
        findings_(is_late_ ? findings_in(snapshot, episode, ordinary) : findings_in(snapshot, episode, {})) {}

  Cause write() const {
    if (facts_.overrun > (findings_.empty() ? Duration{} : findings_.front().excess)) return overrun();
    if (findings_.empty()) return too_few_samples();
    const Finding& first = main_finding();
    const bool is_sparse = first.kind == Finding::Kind::Unsampled
                               ? !is_in_kernel(first)
                               : first.kind == Finding::Kind::Running && !names_code(first);
    if (is_sparse) return too_few_samples();
    if (findings_.front().excess < time_to_explain() / 5 ||
        (first.kind == Finding::Kind::Running && first.place.empty()))
      return unexplained("no one function stands out", "no one function");

    std::string text = gil_waiter_of(first)                  ? behind_gil(first)
                       : thread_of(first) == episode_.thread ? (behind(first).empty() ? "" : "waited ") +
                                                                   amount_and_doing(first, episode_.thread)
                                                             : across_threads(first);
    if (names_code(first)) text += unknown_purpose_text(episode_.path[heaviest_step(first)]);
    // If the main cause is a lack of CPU, the starved code is worth naming even if it ran little.
    const Duration least_second = first.kind == Finding::Kind::Runnable
                                      ? std::min(first.excess / 2, std::max(first.excess / 20, expected_ / 2))
                                      : first.excess / 2;
    const auto second = std::ranges::find_if(findings_, [&](const Finding& other) {
      const bool is_informative =
          names_code(other) ? !other.place.empty() : other.kind == Finding::Kind::Runnable;
      return &other != &first && is_informative && other.excess >= least_second;
    });
    if (second != findings_.end()) text += ", and " + amount_and_doing(*second, thread_of(first));
    const Finding* hint = first.kind == Finding::Kind::Unsampled ? sampled_nearby() : &first;
    if (facts_.is_doubtful && first.kind != Finding::Kind::Running) text += "; this may be on purpose";
    return {opening() + text,
            group_of(first),
            hint != nullptr ? hint->function : FunctionId{},
            first.excess * facts_.frames,
            hint != nullptr ? hint->stack : StackId{},
            hint != nullptr && !gil_waiter_of(first) ? hint->group : FunctionId{}};
  }

 private:
  Duration time_to_explain() const {
    Duration time = is_late_ ? -expected_ : Duration{};
    for (const PathStep& step : episode_.path) time += step.length();
    return time;
  }

  // Without root, a woken thread seems to wait on until it gets a CPU.
  Cause overrun() const {
    const bool may_be_the_machine = !snapshot_.waits.tracing.knows_wakers;
    return {opening() + fmt::format("its wait for the next frame ran {} ms over{}",
                                    milliseconds_text(facts_.overrun),
                                    may_be_the_machine ? ", perhaps for lack of a CPU" : ""),
            "late wake-ups",
            {},
            facts_.overrun * facts_.frames};
  }

  std::string opening() const {
    const std::string length = milliseconds_text(episode_.length());
    if (facts_.frames > 1)
      return fmt::format("{} frames of {} ms each (expected {}): ", count_text(facts_.frames), length,
                         milliseconds_text(expected_));
    if (facts_.is_only_one) return length + " ms: ";
    if (is_late_) return fmt::format("{} ms (expected {}): ", length, milliseconds_text(expected_));
    if (episode_.length() >= expected_ * 3 / 4) return fmt::format("{} ms, as usual: ", length);
    return fmt::format("{} ms, under the usual {}: ", length, milliseconds_text(expected_));
  }

  Cause unexplained(const std::string& text, std::string group) const {
    return {opening() + text, std::move(group)};
  }

  Cause too_few_samples() const {
    std::uint64_t samples = 0;
    for (const PathStep& step : episode_.path) {
      for (const StackWeight& weight : step.weights) samples += weight.tally.samples;
    }
    return unexplained(fmt::format("too few samples to tell why (only {})", samples), "an unknown cause");
  }

  // A busy machine slows slow code further. If the code alone made the episode late, it is reported first.
  const Finding& main_finding() const {
    const Finding& greatest = findings_.front();
    const auto code = std::ranges::find_if(
        findings_, [&](const Finding& finding) { return names_code(finding) || is_in_kernel(finding); });
    const Duration fifth = greatest.excess / 5;
    const Duration enough = is_late_ ? std::clamp(fifth, expected_ * 3 / 4, expected_ * 2) : fifth;
    return code != findings_.end() && code->excess >= enough ? *code : greatest;
  }

  bool is_in_kernel(const Finding& finding) const {
    const Duration between_samples =
        snapshot_.sampling.period * static_cast<std::int64_t>(kFewestSamplesToName);
    return finding.kind == Finding::Kind::Unsampled && !snapshot_.sampling.includes_kernel_time &&
           finding.excess >= between_samples;
  }

  // User code that only this episode ran is the likeliest cause of its unsampled time in the kernel.
  const Finding* sampled_nearby() const {
    const auto found = std::ranges::find(findings_, Finding::Kind::Running, &Finding::kind);
    const bool is_informative =
        found != findings_.end() && found->function &&
        found->excess >= snapshot_.sampling.period * static_cast<std::int64_t>(found->samples) * 3 / 4;
    return is_informative ? &*found : nullptr;
  }

  // Fits after "48 ms more" and after "which was".
  std::string doing(const Finding& finding) const {
    switch (finding.kind) {
      case Finding::Kind::Running:
        return "in " + finding.place + script_line_text(snapshot_, episode_, finding) +
               split_text(snapshot_, finding.split);
      case Finding::Kind::Blocked:
        return blocked(finding);
      case Finding::Kind::Runnable:
        return "runnable without a CPU";
      case Finding::Kind::Unsampled:
        if (const Finding* nearby = sampled_nearby()) return "in the kernel, probably for " + nearby->place;
        return "in the kernel, where rsvp was not allowed to sample";
      case Finding::Kind::Unseen:
        break;
    }
    return "unseen, and probably blocked";
  }

  std::string blocked(const Finding& finding) const {
    const PathStep& step = episode_.path[heaviest_step(finding)];
    if (step.role == PathStep::Role::Call || step.role == PathStep::Role::Pending)
      return awaiting_text(snapshot_, step);
    if (waits_for_gil(snapshot_, finding.stack)) return "waiting for the GIL";
    std::string text = finding.place.empty()
                           ? "blocked"
                           : "blocked in " + finding.place + script_line_text(snapshot_, episode_, finding);
    if (finding.wait != WaitKind::Unknown && finding.wait != WaitKind::Other) {
      text += fmt::format(" ({})", name_of(finding.wait));
    } else if (finding.place.empty()) {
      text += " in an unknown place";
    }
    if (step.object) text += " on " + snapshot_[step.object];
    const Waker& waker = step.ended_by;
    if (waker.kind == Waker::Kind::ExternalProcess && &finding == &main_finding())
      text += " until woken by " + waker_text(snapshot_, waker, finding.wait);
    return text;
  }

  ThreadId thread_of(const Finding& finding) const { return episode_.path[heaviest_step(finding)].thread; }

  // "behind a request", if the code that the finding names ran for another than the episode's own.
  std::string behind(const Finding& finding) const {
    return finding.kind == Finding::Kind::Running || finding.kind == Finding::Kind::Blocked
               ? behind_text(episode_.path[heaviest_step(finding)])
               : std::string();
  }

  // `understood` is the thread that need not be named.
  std::string amount_and_doing(const Finding& finding, ThreadId understood) const {
    const ThreadId thread = thread_of(finding);
    if (const std::string whose = behind(finding); !whose.empty()) {
      return fmt::format(
          "{} ms {} {}{}", milliseconds_text(std::min(finding.excess, episode_.length())), whose,
          doing(finding),
          thread == understood ? "" : " on " + thread_name(snapshot_, thread, episode_.thread));
    }
    return fmt::format("{} ms{} {}{}", milliseconds_text(finding.excess), more_, doing(finding),
                       thread == understood ? "" : " on " + thread_name(snapshot_, thread, episode_.thread));
  }

  // The time that the path spends on other threads, in those excursions that contribute to the finding.
  Duration time_waited_for(const Finding& finding) const {
    Duration sum{};
    Duration stay{};
    bool has_part = false;
    for (std::size_t i = 0; i < episode_.path.size(); ++i) {
      if (episode_.path[i].thread == episode_.thread) {
        stay = {};
        has_part = false;
        continue;
      }
      stay += episode_.path[i].length();
      has_part = has_part || finding.by_step[i] > Duration{};
      if (has_part) sum += std::exchange(stay, {});
    }
    return sum;
  }

  // The thread that waited for the GIL during most of the finding, if any.
  ThreadId gil_waiter_of(const Finding& finding) const {
    const PathStep& step = episode_.path[heaviest_step(finding)];
    if (step.is_mixture || !step.gil_waiter) return {};
    Duration lead{};
    for (std::size_t i = 0; i < finding.by_step.size(); ++i)
      lead += episode_.path[i].gil_waiter == step.gil_waiter ? finding.by_step[i] : -finding.by_step[i];
    return lead >= Duration{} ? step.gil_waiter : ThreadId{};
  }

  // "waited 40 ms for the GIL, held by worker-2 in parse_rows".
  std::string behind_gil(const Finding& finding) const {
    const std::vector<PathStep>& path = episode_.path;
    const ThreadId waiter = gil_waiter_of(finding);
    const ThreadId holder = thread_of(finding);
    Duration waited{};
    Duration held{};
    Duration by_others{};
    bool is_inferred = false;
    for (std::size_t i = 0; i < path.size(); ++i) {
      if (path[i].thread == waiter && waits_for_gil(snapshot_, path[i].stack)) waited += path[i].length();
      if (path[i].gil_waiter != waiter) continue;
      waited += path[i].length();
      const Duration part = std::min(finding.by_step[i], path[i].length());
      held += part;
      if (path[i].thread != holder) by_others += part;
      is_inferred = is_inferred || (i + 1 < path.size() && path[i + 1].link_is_inferred);
    }
    // A waiter that has been woken, and has no CPU yet, holds up the others while the lock is free.
    const bool is_next_in_line =
        finding.kind == Finding::Kind::Runnable &&
        std::ranges::any_of(path[heaviest_step(finding)].weights, [&](const StackWeight& weight) {
          return weight.stack != kNoStack && waits_for_gil(snapshot_, snapshot_[weight.stack].parent);
        });
    const std::string how_long =
        held >= waited * 2 / 3 ? "" : fmt::format("for {} ms ", milliseconds_text(held));
    return fmt::format("{}waited {} ms for the GIL, {}{} {}{} {}{}",
                       waiter == episode_.thread ? "" : thread_name(snapshot_, waiter, episode_.thread) + ' ',
                       milliseconds_text(waited), is_inferred ? "probably " : "",
                       is_next_in_line ? how_long + "behind" : "held " + how_long + "by",
                       thread_name(snapshot_, holder, episode_.thread),
                       by_others > held / 10 ? " and others" : "",
                       finding.kind == Finding::Kind::Running ? "" : "while it was ", doing(finding));
  }

  // " in XactLockTableWait". Processes wait for each other's locks in calls that look like any other wait.
  std::string own_lock_text(const Finding& finding) const {
    const std::vector<PathStep>& path = episode_.path;
    const auto back = std::ranges::find(path.begin() + static_cast<std::ptrdiff_t>(heaviest_step(finding)),
                                        path.end(), episode_.thread, &PathStep::thread);
    if (back == path.end() ||
        snapshot_.find_process_of(thread_of(finding)) == snapshot_.find_process_of(episode_.thread))
      return {};
    for (const FunctionId function : functions_of(snapshot_, back->woken_in)) {
      const FunctionClass& its = snapshot_.class_of(function);
      if (its.is_named_as_lock && its.role == FunctionRole::Named)
        return " in " + group_name(snapshot_, function);
    }
    return {};
  }

  // "waited 48 ms for loader, which waited for reader, which was in decode_png".
  std::string across_threads(const Finding& finding) const {
    struct Hop {
      ThreadId thread;
      bool is_inferred = false;  // that the next one waited for it
      bool is_indirect = false;  // it did so through others
    };
    const std::vector<PathStep>& path = episode_.path;
    std::vector<Hop> hops{{thread_of(finding)}};
    for (std::size_t i = heaviest_step(finding) + 1; i < path.size() && hops.back().thread != episode_.thread;
         ++i) {
      // A step that sums many processes bears the name of just one of them.
      if (path[i].is_mixture && snapshot_.has_several_processes()) {
        hops.back().is_indirect = true;
        continue;
      }
      const auto known = std::ranges::find(hops, path[i].thread, &Hop::thread);
      if (known != hops.end()) {
        hops.erase(known + 1, hops.end());
        continue;
      }
      // A thread that was created or handed work was not waiting for it.
      const bool was_given_work =
          path[i].link == PathStep::Link::Created || path[i].link == PathStep::Link::HandedOff;
      if (path[i].thread == episode_.thread && was_given_work)
        return amount_and_doing(finding, episode_.thread);
      hops.back().is_inferred = path[i].link_is_inferred;
      hops.push_back({path[i].thread});
    }
    if (hops.back().thread == episode_.thread) hops.pop_back();

    const Duration waited = time_waited_for(finding);
    const std::string whose = behind(finding);
    const ThreadId queued_on = whose.empty() ? ThreadId{} : path[heaviest_step(finding)].queued_on;
    std::string text = fmt::format("waited {} ms", milliseconds_text(waited));
    if (queued_on == episode_.thread) text += ' ' + whose + " that waited";
    text += own_lock_text(finding);
    for (auto hop = hops.rbegin(); hop != hops.rend(); ++hop) {
      const bool is_last = hop + 1 == hops.rend();
      if (!is_last && static_cast<std::size_t>(hop - hops.rbegin()) + 1 >= kMostThreadsInCause) continue;
      const bool skips = hop->is_indirect || (is_last && hops.size() > kMostThreadsInCause);
      text +=
          fmt::format("{}{} for {}, ", skips ? " through others" : "", hop->is_inferred ? ", probably" : "",
                      thread_name(snapshot_, hop->thread, episode_.thread));
      if (hop->thread == queued_on && is_last && finding.excess >= waited * 2 / 3)
        return fmt::format("{}where it waited {} {}", text, whose, doing(finding));
      if (hop->thread == queued_on && is_last)
        return text + "where it waited " + amount_and_doing(finding, queued_on);
      text += hop->thread == queued_on ? fmt::format("where it waited {} that ", whose) : "which ";
      if (!is_last) text += "waited";
    }
    if (finding.excess >= waited * 2 / 3) return text + "was " + doing(finding);
    return text + fmt::format("spent {} ms{} {}", milliseconds_text(finding.excess), more_, doing(finding));
  }

  // The holder of a lock is often late itself, in the same code. Those that it delayed are a group of their
  // own.
  std::string group_of(const Finding& finding) const {
    const ProcessRecord* process = snapshot_.find_process_of(thread_of(finding));
    const ProcessRecord* own = snapshot_.find_process_of(episode_.thread);
    if (process == nullptr || own == nullptr || process == own) return kind_of_cause(finding);
    return fmt::format("{} in {}{}", kind_of_cause(finding), process->name == own->name ? "another " : "",
                       process->name);
  }

  std::string kind_of_cause(const Finding& finding) const {
    if (gil_waiter_of(finding) && finding.group)
      return "the GIL, held in " + group_name(snapshot_, finding.group);
    if (gil_waiter_of(finding) || waits_for_gil(snapshot_, finding.stack)) return "the GIL";
    if (finding.group) return group_name(snapshot_, finding.group);
    if (finding.kind == Finding::Kind::Runnable) return "a lack of CPU";
    if (const ObjectId object = episode_.path[heaviest_step(finding)].object;
        object && finding.kind == Finding::Kind::Blocked)
      return snapshot_[object];
    if (finding.kind == Finding::Kind::Unsampled) {
      const Finding* nearby = sampled_nearby();
      return nearby != nullptr ? group_name(snapshot_, nearby->group) : "the kernel";
    }
    return finding.wait == WaitKind::Unknown ? "an unknown wait"
                                             : fmt::format("a wait ({})", name_of(finding.wait));
  }

  const Snapshot& snapshot_;
  const Episode& episode_;
  Duration expected_;
  FrameFacts facts_;
  bool is_late_;           // if not, there is no excess, and all of its time is explained
  std::string_view more_;  // there is no "more" without something to compare with
  std::vector<Finding> findings_;
};

}  // namespace

std::string group_name(const Snapshot& snapshot, FunctionId function) {
  return keep_end(snapshot[function].name, kLongestNameInCause);
}

Cause explain(const Snapshot& snapshot, const Episode& episode, Duration expected,
              const TypicalPath& ordinary, const FrameFacts& facts) {
  return CauseWriter(snapshot, episode, expected, ordinary.without(episode), facts).write();
}

}  // namespace rsvp
