#pragma once

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "system/support/profiling.h"

namespace rsvp::test {

// A connection to tests/targets/servers/line_server.c on loopback.
class LineClient {
 public:
  // `where` is the line that the server has printed.
  explicit LineClient(const std::string& where, int family = AF_INET)
      : socket_(socket(where.starts_with('/') ? AF_UNIX : family, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    if (where.starts_with('/')) {
      sockaddr_un address{AF_UNIX};
      where.copy(address.sun_path, sizeof address.sun_path - 1);
      connect_to(address);
      return;
    }
    const in_port_t port = htons(static_cast<in_port_t>(std::stoi(where)));
    if (family == AF_INET6) {
      connect_to(sockaddr_in6{.sin6_family = AF_INET6, .sin6_port = port, .sin6_addr = in6addr_loopback});
    } else {
      connect_to(sockaddr_in{AF_INET, port, {htonl(INADDR_LOOPBACK)}});
    }
    const int on = 1;
    setsockopt(socket_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  }

  void say(const std::string& line) const {
    EXPECT_GT(write(socket_.get(), (line + '\n').data(), line.size() + 1), 0);
  }

  void await_reply() const {
    for (char byte = 0; byte != '\n';) ASSERT_EQ(read(socket_.get(), &byte, 1), 1);
  }

  // For a long one, with nothing after it.
  void drain_reply() const {
    std::vector<char> bytes(1 << 20);
    for (ssize_t length = 1; bytes[static_cast<std::size_t>(length) - 1] != '\n';)
      ASSERT_GT(length = read(socket_.get(), bytes.data(), bytes.size()), 0);
  }

  void ask(const std::string& line, int times = 1) const {
    for (int i = 0; i < times; ++i) {
      say(line);
      await_reply();
    }
  }

 private:
  template <class SocketAddress>
  void connect_to(const SocketAddress& address) const {
    EXPECT_EQ(connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  }

  Descriptor socket_;
};

// The entry of transactions[] for the port or path that a server has printed. Null if there is none.
inline nlohmann::json requests_to(const Results& results, const std::string& where) {
  for (const auto& kind : results.json.at("transactions")) {
    if (kind["source"] == "socket" && kind["name"] == (where.starts_with('/') ? where : "port " + where))
      return kind;
  }
  return {};
}

// The entry of its outliers[] whose cause has all of these. Null if there is none.
inline nlohmann::json outlier_with(const nlohmann::json& kind, const std::vector<std::string>& parts) {
  for (const auto& outlier : kind.value("outliers", nlohmann::json::array())) {
    const std::string cause = outlier["cause"];
    if (std::ranges::all_of(parts,
                            [&](const std::string& part) { return cause.find(part) != std::string::npos; }))
      return outlier;
  }
  return {};
}

}  // namespace rsvp::test
