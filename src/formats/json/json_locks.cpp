#include "analysis/paths/thread_process.h"
#include "analysis/wording/lock_wording.h"
#include "analysis/wording/path_wording.h"
#include "formats/json/json_parts.h"

namespace rsvp {
namespace {

constexpr auto kLockKindKeys = std::to_array<std::string_view>({"mutex", "rwlock", "join", "file", "gil"});
constexpr std::size_t kLocksInJson = 32;

Json tid_json(const Snapshot& snapshot, ThreadId id) {
  const Thread* thread = find_thread(snapshot, id);
  return thread != nullptr && thread->tid ? Json(thread->tid.value) : Json();
}

Json own_line_json(const Snapshot& snapshot, StackId stack) {
  return text_or_null(line_text(snapshot, call_place_of(snapshot, source_frames_of(snapshot, stack)).caller));
}

Json waiters_json(const Snapshot& snapshot, const Deadlock& deadlock,
                  const std::vector<LockWaiter>& waiters) {
  Json list = Json::array();
  for (const LockWaiter& waiter : waiters) {
    Json object{{"tid", tid_json(snapshot, waiter.thread)},
                {"name", bare_thread_name(snapshot, waiter.thread)}};
    object.update(process_keys_of(snapshot, waiter.thread));
    object.update({{"holds", locks_held_by(snapshot, deadlock, waiter.thread)},
                   {"waits_for", lock_name(snapshot, waiter)},
                   {"kind", kLockKindKeys.at(static_cast<std::size_t>(waiter.kind))},
                   {"owner", tid_json(snapshot, waiter.holders.front())},
                   {"line", own_line_json(snapshot, waiter.stack)}});
    list.push_back(with_stack(std::move(object), snapshot, waiter.stack));
  }
  return list;
}

}  // namespace

Json deadlocks_json(const Snapshot& snapshot) {
  if (snapshot.sampling.system == System::MacOs) return {};
  Json list = Json::array();
  for (const Deadlock& deadlock : snapshot.locks.deadlocks) {
    list.push_back({{"certain", deadlock.is_certain},
                    {"threads", waiters_json(snapshot, deadlock, deadlock.cycle)},
                    {"blocked", waiters_json(snapshot, deadlock, deadlock.blocked)}});
  }
  return list;
}

Json locks_json(const Snapshot& snapshot) {
  Json list = Json::array();
  for (const ContendedLock& lock : contended_locks(snapshot)) {
    Json holders = Json::array();
    for (const LockHolder& holder : lock.holders) {
      holders.push_back(
          with_place({{"thread", holder.threads},
                      {"tid", tid_json(snapshot, holder.doing.thread)},
                      {"share", rounded(holder.share)},
                      {"state", name_of(holder.doing.state)},
                      {"wait", wait_json(holder.doing.state, holder.doing.kind)},
                      {"line", text_or_null(line_text(snapshot, line_of(snapshot, holder.doing)))}},
                     snapshot, place_of(snapshot, holder.doing)));
    }
    list.push_back(with_stack({{"name", text_or_null(lock.lock)},
                               {"waits", lock.waits},
                               {"ms", milliseconds_of(lock.waited)},
                               {"line", own_line_json(snapshot, lock.waits_in)},
                               {"inferred", lock.is_inferred},
                               {"holders", std::move(holders)}},
                              snapshot, lock.waits_in));
    if (list.size() == kLocksInJson) break;
  }
  return list;
}

}  // namespace rsvp
