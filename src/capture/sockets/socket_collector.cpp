#include "capture/sockets/socket_collector.h"

#include "model/warn.h"

namespace rsvp {
namespace {

constexpr std::size_t kProcessesSearchedForListeners = 8;

}  // namespace

SocketCollector::SocketCollector(SessionContext& session, SwitchTracer* tracer)
    : session_(session),
      tracer_(tracer),
      refusal_(session.has_tracer && tracer != nullptr ? tracer->socket_refusal()
                                                       : session.sources.tracer_refusal()) {}

void SocketCollector::collect(Timestamp until) {
  if (refusal_) return look_for_server(session_.sources.now());
  if (tracer_ == nullptr) return;
  records_.clear();
  tracer_->drain_sockets(until, records_);

  std::vector<SocketUse> uses;
  uses.reserve(records_.size());
  // One thread and one server make most of the records.
  const SocketRecord* last = nullptr;
  ProcessContext* process = nullptr;
  for (SocketRecord& record : records_) {
    SocketUse& use = record.use;
    if (use.kind != SocketUse::Kind::Lost) {
      const bool is_same_thread = last != nullptr && last->tid == record.tid && process != nullptr &&
                                  process->process.pid() == record.pid;
      if (!is_same_thread) process = session_.find(record.pid);
      if (process == nullptr) continue;
      process->is_server |= use.is_accepted;
      if (!process->is_server) continue;
      use.thread = is_same_thread ? last->use.thread : id_of_thread(*process, use.time, record.tid);
      use.server = last != nullptr && last->server.data() == record.server.data()
                       ? last->use.server
                       : session_.objects.identify(record.server, use.is_accepted);
      last = &record;
    }
    uses.push_back(use);
  }
  if (uses.empty()) return;
  const Timestamp time = uses.back().time;
  session_.events.add(time, SocketsUsed{std::move(uses)});
}

// A launched server takes a while to listen, so it looks again, ever more rarely.
void SocketCollector::look_for_server(Timestamp now) {
  if (now < next_look_) return;
  next_look_ = now + std::exchange(look_interval_, look_interval_ * 2);
  std::size_t searched = 0;
  for (const auto& [pid, process] : session_.processes.all()) {
    if (++searched > kProcessesSearchedForListeners) return;
    if (!process->accepts_connections()) continue;
    session_.events.add(warning("requests_unavailable", *refusal_));
    next_look_ = Timestamp::max();
    return;
  }
}

}  // namespace rsvp
