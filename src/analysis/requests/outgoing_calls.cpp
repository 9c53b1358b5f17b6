#include "analysis/requests/outgoing_calls.h"

#include <algorithm>
#include <utility>

namespace rsvp {
namespace {

constexpr std::size_t kMostCallsOnConnection = 64;

// The callee's write can be reported after the read that it led to.
PathQuestion callee_of(const Request* request, const TimeRange& call) {
  if (request == nullptr) return {};
  PathQuestion span = request->span;
  if (span.read_at < call.after || span.read_at > call.until) return {};
  if (request->state == Request::State::Unanswered) span.end = call.until;
  return span;
}

}  // namespace

RequestRef OutgoingCalls::send(const SocketUse& use, RequestRef serving, ConnectionTable& accepted) {
  RequestRef ref = serving;
  const auto known = outgoing_.find(use.socket);
  // The first write is for whoever connected.
  if (known != outgoing_.end() && known->second.last_use == SocketUse::Kind::Connected &&
      accepted.find(known->second.calls.front().request) != nullptr)
    ref = known->second.calls.front().request;
  Request* request = accepted.find(ref);
  if (request == nullptr) {
    if (known != outgoing_.end()) outgoing_.erase(known);
    return {};
  }
  Outgoing& outgoing = outgoing_[use.socket];
  const SocketUse::Kind before = std::exchange(outgoing.last_use, use.kind);
  if (before == SocketUse::Kind::Read || outgoing.calls.size() == kMostCallsOnConnection)
    outgoing.calls.clear();
  if (std::ranges::none_of(outgoing.calls, [&](const SentCall& call) { return call.request.id == ref.id; }))
    outgoing.calls.push_back({ref, use.thread, use.time});
  request->awaits_call = true;
  request->served_by = use.thread;
  return ref;
}

// With several calls under way, the reply may be to any of them.
RequestRef OutgoingCalls::receive(const SocketUse& use, Timestamp arrived_at, ConnectionTable& accepted,
                                  Timelines& timelines) {
  const auto known = outgoing_.find(use.socket);
  if (known == outgoing_.end()) return {};
  Outgoing& outgoing = known->second;
  outgoing.last_use = SocketUse::Kind::Read;
  std::erase_if(outgoing.calls, [&](const SentCall& call) {
    Request* request = accepted.find(call.request);
    if (request == nullptr) return true;
    request->awaits_call = false;
    request->served_by = use.thread;
    timelines.add_call(use.thread,
                       {call.sent_at, arrived_at, use.time, call.request.id, call.sender, use.server,
                        callee_of(accepted.served_at(use.connection), {call.sent_at, arrived_at})});
    return false;
  });
  return outgoing.calls.size() == 1 ? outgoing.calls.front().request : RequestRef{};
}

void OutgoingCalls::sweep(ConnectionTable& accepted) {
  std::erase_if(outgoing_, [&](const auto& entry) {
    return std::ranges::none_of(entry.second.calls,
                                [&](const SentCall& call) { return accepted.find(call.request) != nullptr; });
  });
}

}  // namespace rsvp
