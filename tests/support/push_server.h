#pragma once

#include <arpa/inet.h>
#include <fmt/core.h>
#include <poll.h>
#include <protozero/pbf_reader.hpp>
#include <sys/socket.h>
#include <unistd.h>

#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "platform/descriptor.h"

namespace rsvp::test {

// A stand-in for Pyroscope on loopback, written from push.proto and the Connect protocol's unary calls.
class PushServer {
 public:
  static constexpr int kSaysNothing = 0;

  struct Request {
    std::string head;  // the request line and the headers
    std::string body;
  };
  struct Series {
    std::map<std::string, std::string> labels;
    std::string profile;
    std::string id;
  };

  // It gives these answers in turn, and the last from then on.
  explicit PushServer(std::deque<int> statuses = {200}, std::string message = "no")
      : statuses_(std::move(statuses)), message_(std::move(message)) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    if (bind(listener_.get(), generic, size) != 0 || listen(listener_.get(), 16) != 0 ||
        getsockname(listener_.get(), generic, &size) != 0)
      throw std::runtime_error("cannot listen on loopback");
    url_ = fmt::format("http://127.0.0.1:{}", ntohs(address.sin_port));
    thread_ = std::jthread([this](const std::stop_token& stop) {
      while (is_readable(listener_, stop))
        serve(Descriptor(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)), stop);
    });
  }

  const std::string& url() const { return url_; }
  std::vector<Request> requests() const {
    const std::scoped_lock lock(mutex_);
    return requests_;
  }

  static Series series_in(const std::string& body) {
    Series series;
    for (protozero::pbf_reader request(body); request.next(1);) {
      for (protozero::pbf_reader fields = request.get_message(); fields.next();) {
        const bool is_label = fields.tag() == 1;
        std::map<protozero::pbf_tag_type, std::string> parts;
        for (protozero::pbf_reader pair = fields.get_message(); pair.next();) {
          std::string& part = parts[pair.tag()];
          part = pair.get_string();
        }
        if (is_label) {
          series.labels[parts[1]] = parts[2];
        } else {
          series.profile = parts[1];
          series.id = parts[2];
        }
      }
    }
    return series;
  }

 private:
  static bool is_readable(const Descriptor& socket, const std::stop_token& stop) {
    pollfd wanted{.fd = socket.get(), .events = POLLIN};
    while (!stop.stop_requested() && poll(&wanted, 1, 10) <= 0) {
    }
    return !stop.stop_requested();
  }

  void serve(const Descriptor& client, const std::stop_token& stop) {
    constexpr std::string_view kLength = "Content-Length: ";
    std::string bytes;
    for (std::string piece(65'536, 0); is_readable(client, stop);) {
      const ssize_t count = read(client.get(), piece.data(), piece.size());
      if (count <= 0) return;
      bytes.append(piece, 0, static_cast<std::size_t>(count));
      const std::size_t end = bytes.find("\r\n\r\n");
      if (end == std::string::npos ||
          bytes.size() < end + 4 + std::stoul(bytes.substr(bytes.find(kLength) + kLength.size(), 20)))
        continue;
      const std::scoped_lock lock(mutex_);
      requests_.push_back({bytes.substr(0, end + 2), bytes.substr(end + 4)});
      bytes.clear();
      const int status = statuses_.front();
      if (statuses_.size() > 1) statuses_.pop_front();
      if (status == kSaysNothing) continue;
      const std::string body =
          status == 200 ? "" : fmt::format(R"({{"code":"unknown","message":"{}"}})", message_);
      const std::string answer = fmt::format("HTTP/1.1 {} X\r\nLocation: {}/elsewhere\r\n{}{}\r\n\r\n{}",
                                             status, url_, kLength, body.size(), body);
      send(client.get(), answer.data(), answer.size(), MSG_NOSIGNAL);
    }
  }

  Descriptor listener_{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  std::string url_;
  mutable std::mutex mutex_;
  std::deque<int> statuses_;
  std::string message_;
  std::vector<Request> requests_;
  std::jthread thread_;
};

}  // namespace rsvp::test
