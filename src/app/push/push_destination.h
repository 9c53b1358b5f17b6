#pragma once

#include <string>

namespace rsvp {

// Where --push sends profiles, and as whom. Text that was not given is empty.
struct PushDestination {
  std::string url;     // of the call itself
  std::string server;  // for messages
  std::string service;
  std::string user;
  std::string password;
  std::string token;
  std::string tenant;
};

// Takes the rest from the environment. Throws UsageError.
PushDestination push_destination(const std::string& url);

// So that no program that rsvp starts inherits them. Call it before any thread starts.
void forget_push_secrets();

}  // namespace rsvp
