#pragma once

#include "analysis/path_story.h"
#include "analysis/transactions/transaction_causes.h"

namespace rsvp::test {

// A story of servers and their sockets. Connection N has the socket N at the server's end.
class ServerStory : public PathStory {
 public:
  static constexpr const char* kPoll = "main;run_loop@9;libc.so!epoll_wait";

  explicit ServerStory(HistoryLimits limits = {}) : PathStory(limits) {}

  ServerStory& reads(unsigned connection, Duration queued = {}, const std::string& on = "main") {
    return uses(on, {.kind = SocketUse::Kind::Read, .is_accepted = true, .queued = queued}, connection);
  }
  ServerStory& writes(unsigned connection, const std::string& on = "main") {
    return uses(on, {.kind = SocketUse::Kind::Wrote, .is_accepted = true}, connection);
  }
  ServerStory& reads_bytes(std::uint16_t bytes) {
    return uses("main",
                {.kind = SocketUse::Kind::Read, .is_accepted = true, .queued = Duration{}, .bytes = bytes},
                1);
  }
  ServerStory& writes_bytes(std::uint16_t bytes) {
    return uses("main", {.kind = SocketUse::Kind::Wrote, .is_accepted = true, .bytes = bytes}, 1);
  }
  ServerStory& ends_tls(unsigned connection) {
    return uses("main", {.kind = SocketUse::Kind::WroteAlertSized, .is_accepted = true}, connection);
  }
  ServerStory& hangs_up(unsigned connection) {
    return uses("main", {.kind = SocketUse::Kind::ReadEnd, .is_accepted = true, .queued = Duration{}},
                connection);
  }
  // The other end of a connection.
  ServerStory& calls(unsigned connection, SocketUse::Kind kind = SocketUse::Kind::Wrote) {
    return uses("main", {.kind = kind}, connection);
  }
  ServerStory& reads_reply(unsigned connection, Duration queued = {}) {
    return uses("main", {.kind = SocketUse::Kind::Read, .queued = queued}, connection);
  }

  ServerStory& works(int milliseconds, const std::string& function = "get", const std::string& on = "main") {
    samples(milliseconds, "main;run_loop;dispatch;" + function, on);
    return *this;
  }
  ServerStory& idles(Duration time, const std::string& on = "main") {
    blocks(on, WaitKind::Event, kPoll).wait(time).wakes(on).add(CaughtUp{});
    return *this;
  }
  ServerStory& serves(int requests, unsigned connection = 1) {
    for (int i = 0; i < requests; ++i)
      reads(connection).works(1).writes(connection).idles(std::chrono::milliseconds(9));
    return *this;
  }

  // Of the port that the main thread serves.
  static const TransactionKind& port_in(const Snapshot& snapshot) {
    const auto kind = std::ranges::find(snapshot.transactions, "port of main", &TransactionKind::name);
    if (kind == snapshot.transactions.end()) throw std::logic_error("it has had no requests");
    return *kind;
  }

  // Those of its outliers, the slowest first.
  std::vector<std::string> causes() {
    const Snapshot state = finish().snapshot();
    std::vector<std::string> sentences;
    for (const auto& episode : summarize(port_in(state)).outliers)
      sentences.push_back(explain(state, port_in(state), *episode).sentence);
    return sentences;
  }

  ObjectId object(const std::string& name) {
    const auto [entry, is_new] = objects_.try_emplace(name, ObjectId::at(objects_.size()));
    if (is_new) add(ObjectFound{entry->second, name});
    return entry->second;
  }

 private:
  ServerStory& uses(const std::string& on, SocketUse use, unsigned connection) {
    use.time = now();
    use.thread = thread(on);
    use.socket = {use.is_accepted ? connection : 1000 + connection};
    use.connection = {connection};
    use.server = object(use.is_accepted ? "port of " + on : "10.0.0.7:5432");
    add(SocketsUsed{{use}});
    return *this;
  }

  std::map<std::string, ObjectId> objects_;
};

}  // namespace rsvp::test
