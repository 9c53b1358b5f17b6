#include "analysis/requests/connection_table.h"

#include <algorithm>
#include <vector>

namespace rsvp {
namespace {

// No close is seen, so connections are forgotten by their age, and sooner if there are many.
constexpr Duration kLongestConnectionIdleness = std::chrono::minutes(10);
constexpr std::size_t kFewConnections = 4096;
constexpr std::size_t kMostConnections = 65'536;

}  // namespace

Connection& ConnectionTable::note_use(const SocketUse& use) {
  const auto [entry, is_new] = connections_.try_emplace(use.socket);
  Connection& connection = entry->second;
  if (is_new) sockets_[connection.key = use.connection] = connection.socket = use.socket;
  if (!connection.server) connection.server = use.server;
  connection.used_at = use.time;
  return connection;
}

Connection* ConnectionTable::find(SocketKey socket) {
  const auto entry = connections_.find(socket);
  return entry == connections_.end() ? nullptr : &entry->second;
}

Request* ConnectionTable::find(const RequestRef& ref) {
  Connection* connection = ref.id ? find(ref.socket) : nullptr;
  if (connection == nullptr) return nullptr;
  Request& request = connection->request;
  return request.span.request == ref.id && request.is_under_way() ? &request : nullptr;
}

const Request* ConnectionTable::served_at(ConnectionKey key) {
  const auto link = sockets_.find(key);
  const Connection* connection = link == sockets_.end() ? nullptr : find(link->second);
  return connection == nullptr ? nullptr : &connection->request;
}

void ConnectionTable::sweep(Timestamp now, const std::function<bool(Connection&)>& is_done) {
  const Timestamp oldest = cut_off(now);
  const Timestamp oldest_plain = connections_.size() > kFewConnections ? now - kSweepInterval : oldest;
  for (auto entry = connections_.begin(); entry != connections_.end();) {
    auto& [socket, connection] = *entry;
    const bool is_plain = !connection.request.is_under_way() && connection.trust.knows_nothing();
    if (!is_done(connection) && connection.used_at > (is_plain ? oldest_plain : oldest)) {
      ++entry;
      continue;
    }
    if (const auto link = sockets_.find(connection.key); link != sockets_.end() && link->second == socket)
      sockets_.erase(link);
    entry = connections_.erase(entry);
  }
}

// The time up to which idle ones have to go, so that the rest fit.
Timestamp ConnectionTable::cut_off(Timestamp now) const {
  if (connections_.size() <= kMostConnections) return now - kLongestConnectionIdleness;
  std::vector<Timestamp> times;
  times.reserve(connections_.size());
  for (const auto& [socket, connection] : connections_) times.push_back(connection.used_at);
  const auto cut = times.end() - kMostConnections / 2;
  std::ranges::nth_element(times, cut);
  return *cut;
}

}  // namespace rsvp
