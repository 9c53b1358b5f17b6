#include <map>

#include "analysis/waits/wait_purpose.h"
#include "analysis/wording/lock_wording.h"
#include "analysis/wording/path_wording.h"
#include "analysis/wording/warnings.h"
#include "analysis/wording/wording.h"
#include "formats/text/text_parts.h"

namespace rsvp {
namespace {

constexpr std::size_t kMostCallsOfThread = 256;

bool is_in_a_wait(const Thread& thread) {
  return thread.state != ThreadState::Running;
}

std::string doing_text(const Snapshot& snapshot, const Thread& thread) {
  if (!is_in_a_wait(thread)) return "running";
  if (thread.state == ThreadState::Stopped) return "stopped";
  const auto& waiters = snapshot.locks.waiters;
  if (const auto waiter = std::ranges::find(waiters, thread.id, &LockWaiter::thread); waiter != waiters.end())
    return "waiting for " + awaited_text(snapshot, *waiter);
  if (waits_for_gil(snapshot, thread.blocked_in)) return "waiting for the GIL";
  return step_text(snapshot,
                   {.state = Activity::Waiting, .kind = thread.blocked_for, .object = thread.blocked_on});
}

void write_threads_of(TextPage& page, const Snapshot& snapshot, const std::vector<const Thread*>& threads) {
  std::map<std::pair<StackId, std::string>, std::size_t> index;
  std::vector<std::pair<const std::pair<StackId, std::string>*, std::vector<const Thread*>>> groups;
  for (const Thread* thread : threads) {
    const StackId stack = is_in_a_wait(*thread) ? thread->blocked_in : thread->ran_in;
    const auto [entry, is_new] = index.try_emplace({stack, doing_text(snapshot, *thread)}, groups.size());
    if (is_new) groups.push_back({&entry->first, {}});
    groups[entry->second].second.push_back(thread);
  }
  for (const auto& [key, members] : groups) {
    const auto& [stack, doing] = *key;
    std::string names;
    for (const Thread* thread : members)
      names += fmt::format("{}{} ({})", names.empty() ? "" : ", ", bare_thread_name(snapshot, thread->id),
                           thread->tid.value);
    page.line("\n  {} {}: {}", counted(members.size(), "thread"), doing, names);
    write_stack(page, snapshot, stack, "      ", kMostCallsOfThread);
    if (!stack)
      page.line("      no stack: {}",
                is_in_a_wait(*members.front()) ? "it could not be read" : "no sample fell on it");
  }
}

}  // namespace

std::string thread_stacks_report(const Snapshot& snapshot, const Query& query) {
  std::map<ProcessId, std::vector<const Thread*>> by_process;
  for (const Thread& thread : snapshot.threads) {
    if (thread.state != ThreadState::Ended && includes(snapshot, query, thread))
      by_process[thread.process].push_back(&thread);
  }
  TextPage page;
  for (const auto& [id, threads] : by_process) {
    page.line("{}{}: {}", id == by_process.begin()->first ? "" : "\n",
              process_title(snapshot.process_of(*threads.front())), counted(threads.size(), "thread"));
    write_threads_of(page, snapshot, threads);
  }
  write_deadlocks(page, snapshot, false);
  if (snapshot.sampling.system == System::MacOs)
    page.line("\nThe owners of locks, and so deadlocks, are unavailable on macOS.");
  return page.take();
}

}  // namespace rsvp
