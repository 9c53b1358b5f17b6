#include "capture/threads/thread_registry.h"

#include <algorithm>

namespace rsvp {
namespace {

constexpr Duration kKeptAfterEnd = std::chrono::seconds(2);

}  // namespace

ThreadId ThreadRegistry::identify(Tid tid, ThreadGeneration birth, const std::optional<ThreadName>& name) {
  const auto known = threads_.find(tid);
  if (known != threads_.end() && birth && birth == known->second.earlier_birth)
    return known->second.earlier_id;
  if (known == threads_.end() || (birth && known->second.birth && birth != known->second.birth)) {
    if (name) return introduce(tid, birth, *name);
    const auto status = ThreadProbe(process_, tid).status();
    if (!status) return introduce(tid, {}, {"[unknown]"});
    return introduce(tid, status->birth, {status->name, outbox_.time()});
  }
  Entry& thread = known->second;
  if (birth) thread.birth = birth;
  if (name && name->as_of >= thread.name.as_of) {
    if (name->text != thread.name.text) outbox_.add(ThreadRenamed{thread.id, name->text});
    thread.name = *name;
  }
  return thread.id;
}

void ThreadRegistry::born(Tid tid, Tid parent) {
  // Another source may have met it first.
  if (const auto known = threads_.find(tid);
      known != threads_.end() && known->second.ended_at.value_or(Timestamp::max()) >= outbox_.time())
    return;
  identify(parent);
  introduce(tid, {}, {threads_[parent].name.text});
  threads_[tid].born_at = outbox_.time();
}

void ThreadRegistry::note_exec(Tid tid) {
  if (const auto known = threads_.find(tid); known != threads_.end() && known->second.ended_at) {
    // It inherits the birth mark too.
    introduce(tid, std::exchange(known->second.birth, {}), known->second.name);
  }
}

void ThreadRegistry::ended(Tid tid) {
  const auto known = threads_.find(tid);
  if (known == threads_.end() || known->second.ended_at || outbox_.time() < known->second.born_at) return;
  known->second.ended_at = outbox_.time();
  outbox_.add(ThreadEnded{known->second.id});
  recent_.push_back(tid);
}

ThreadId ThreadRegistry::introduce(Tid tid, ThreadGeneration birth, ThreadName name) {
  ended(tid);
  Entry& thread = threads_[tid];
  thread = {.id = {next_id_.value++},
            .birth = birth,
            .name = std::move(name),
            .earlier_id = thread.id,
            .earlier_birth = thread.birth};
  outbox_.add(ThreadFound{thread.id, tid, thread.name.text, has_initial_list_});
  if (has_initial_list_) recent_.push_back(tid);
  return thread.id;
}

void ThreadRegistry::tidy() {
  std::vector<Tid> unsettled = std::exchange(recent_, {});
  std::ranges::sort(unsettled);
  unsettled.erase(std::ranges::unique(unsettled).begin(), unsettled.end());
  for (const Tid tid : unsettled) {
    const auto thread = threads_.find(tid);
    if (thread == threads_.end()) continue;
    if (!thread->second.ended_at) {
      // A thread can be sampled and gone between two readings, so that none reports its end.
      if (!ThreadProbe(process_, tid).clock()) ended(tid);
    } else if (outbox_.time() - *thread->second.ended_at > kKeptAfterEnd) {
      threads_.erase(thread);
    } else {
      recent_.push_back(tid);
    }
  }
}

}  // namespace rsvp
