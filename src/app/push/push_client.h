#pragma once

#include <functional>
#include <memory>
#include <string>

#include "app/push/curl_library.h"
#include "app/push/push_destination.h"
#include "base/time.h"

namespace rsvp {

struct PushAnswer {
  enum class Kind : std::uint8_t { Taken, TryLater, Refused };

  Kind kind = Kind::Taken;
  std::string reason;  // printable, and without credentials
};

// Posts to the server over one connection, with libcurl. It follows no redirect, which could take the
// credentials elsewhere.
class PushClient {
 public:
  // Throws Error.
  PushClient(const PushDestination& destination, Duration timeout);

  // `gives_up` is asked at least once a second.
  PushAnswer post(const std::string& body, std::function<bool()> gives_up);

 private:
  std::string without_secrets(std::string text) const;

  const CurlLibrary& library_ = CurlLibrary::get();
  PushDestination destination_;
  std::unique_ptr<CURL, void (*)(CURL*)> curl_;
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_;
};

}  // namespace rsvp
