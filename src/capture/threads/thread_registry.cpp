#include "capture/threads/thread_registry.h"

#include <algorithm>

namespace rsvp {
namespace {

constexpr Duration kKeptAfterEnd = std::chrono::seconds(2);
constexpr Duration kLongestRuntimeNameInterval = std::chrono::seconds(10);

}  // namespace

ThreadId ThreadRegistry::identify(Timestamp time, Tid tid, ThreadGeneration generation,
                                  const std::optional<ThreadName>& name) {
  const auto known = threads_.find(tid);
  if (known != threads_.end() && generation && generation == known->second.earlier_generation)
    return known->second.earlier_id;
  if (known == threads_.end() ||
      (generation && known->second.generation && generation != known->second.generation)) {
    if (name) return introduce(time, tid, generation, *name);
    const auto status = process_.probe(tid)->status();
    if (!status) return introduce(time, tid, {}, {"[unknown]"});
    return introduce(time, tid, status->generation, {status->name, time});
  }
  Entry& thread = known->second;
  if (generation) thread.generation = generation;
  if (name && name->as_of >= thread.name.as_of) {
    // The system's name may be the runtime's, cut short.
    if (name->text != thread.name.text &&
        (thread.runtime_name.empty() || !thread.runtime_name.starts_with(name->text)))
      events_.add(time, ThreadRenamed{thread.id, name->text});
    thread.name = *name;
  }
  return thread.id;
}

ThreadId ThreadRegistry::find_living(Timestamp time, Tid tid) const {
  const auto known = threads_.find(tid);
  return known != threads_.end() && known->second.ended_at.value_or(time) >= time ? known->second.id
                                                                                  : ThreadId{};
}

bool ThreadRegistry::is_runtime_name_due(Timestamp time, Tid tid) {
  const auto known = threads_.find(tid);
  if (known == threads_.end()) return true;
  Entry& thread = known->second;
  if (time < thread.runtime_name_due) return false;
  thread.runtime_name_due = time + thread.runtime_name_interval;
  thread.runtime_name_interval = std::min(4 * thread.runtime_name_interval, kLongestRuntimeNameInterval);
  return true;
}

void ThreadRegistry::set_runtime_name(Timestamp time, Tid tid, const std::string& name) {
  const ThreadId id = identify(time, tid);
  if (std::exchange(threads_[tid].runtime_name, name) != name) events_.add(time, ThreadRenamed{id, name});
}

void ThreadRegistry::created(Timestamp time, Tid tid, ThreadRegistry& of_parent, Tid parent) {
  // Another source may have reported it first.
  if (const auto known = threads_.find(tid);
      known != threads_.end() && known->second.ended_at.value_or(Timestamp::max()) >= time)
    return;
  of_parent.identify(time, parent);
  introduce(time, tid, {}, {of_parent.threads_[parent].name.text});
  threads_[tid].created_at = time;
}

void ThreadRegistry::note_exec(Timestamp time, Tid tid) {
  if (const auto known = threads_.find(tid); known != threads_.end() && known->second.ended_at) {
    // The new main thread inherits the generation too.
    introduce(time, tid, std::exchange(known->second.generation, {}), known->second.name);
    known->second.created_at = time;
  }
}

void ThreadRegistry::ended(Timestamp time, Tid tid) {
  const auto known = threads_.find(tid);
  if (known == threads_.end() || known->second.has_ended || time < known->second.created_at) return;
  known->second.has_ended = true;
  known->second.ended_at = time;
  events_.add(time, ThreadEnded{known->second.id});
  recent_.push_back(tid);
}

void ThreadRegistry::note_exiting(Timestamp time, Tid tid) {
  const auto known = threads_.find(tid);
  if (known != threads_.end() && !known->second.ended_at && time >= known->second.created_at)
    known->second.ended_at = time;
}

ThreadId ThreadRegistry::introduce(Timestamp time, Tid tid, ThreadGeneration generation, ThreadName name) {
  ended(time, tid);
  Entry& thread = threads_[tid];
  thread = {.id = {next_id_.value++},
            .generation = generation,
            .name = std::move(name),
            .earlier_id = thread.id,
            .earlier_generation = thread.generation};
  events_.add(time, ThreadFound{thread.id, tid, thread.name.text, has_initial_list_, process_id_});
  if (has_initial_list_) recent_.push_back(tid);
  return thread.id;
}

void ThreadRegistry::tidy(Timestamp time, bool are_ends_reported) {
  std::vector<Tid> unsettled = std::exchange(recent_, {});
  std::ranges::sort(unsettled);
  unsettled.erase(std::ranges::unique(unsettled).begin(), unsettled.end());
  for (const Tid tid : unsettled) {
    const auto thread = threads_.find(tid);
    if (thread == threads_.end()) continue;
    if (!thread->second.has_ended) {
      // A thread can be sampled and gone between two readings, so that none reports its end.
      if (!are_ends_reported && !process_.probe(tid)->clock()) ended(time, tid);
    } else if (time - *thread->second.ended_at > kKeptAfterEnd) {
      threads_.erase(thread);
    } else {
      recent_.push_back(tid);
    }
  }
}

}  // namespace rsvp
