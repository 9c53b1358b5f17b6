#include "app/push/push_client.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "app/cli/command_line.h"
#include "base/text.h"

namespace rsvp {
namespace {

constexpr std::size_t kMostAnswerBytes = 4096;
constexpr std::size_t kShownAnswerLength = 200;

std::size_t keep_start_of_answer(char* bytes, std::size_t /*one*/, std::size_t count, void* answer) {
  std::string& text = *static_cast<std::string*>(answer);
  text.append(bytes, std::min(count, kMostAnswerBytes - text.size()));
  return count;
}

int ask_whether_to_give_up(void* question, curl_off_t /*a*/, curl_off_t /*b*/, curl_off_t /*c*/,
                           curl_off_t /*d*/) {
  return (*static_cast<std::function<bool()>*>(question))() ? 1 : 0;
}

std::string_view cure_for(long status) {
  if (status == 401 || status == 403)
    return "; check RSVP_PUSH_USER and RSVP_PUSH_PASSWORD or RSVP_PUSH_TOKEN, and RSVP_PUSH_TENANT";
  if (status == 404 || status == 405) return "; give the URL of a Pyroscope server, without /ingest";
  return status / 100 == 3 ? "; give the URL that it redirects to" : "";
}

}  // namespace

PushClient::PushClient(const PushDestination& destination, Duration timeout)
    : destination_(destination),
      curl_(library_.init(), library_.cleanup),
      headers_(nullptr, library_.free_list) {
  if (!curl_) throw Error("cannot push: libcurl does not start");
  const std::unique_ptr<CURLU, void (*)(CURLU*)> url(library_.new_url(), library_.free_url);
  if (library_.set_url(url.get(), CURLUPART_URL, destination.url.c_str(), 0) != CURLUE_OK)
    throw UsageError(
        fmt::format("--push takes the server's URL, and '{}' has a wrong host or port", destination.server));
  const auto add_header = [&](const std::string& line) {
    headers_.reset(library_.append(headers_.release(), line.c_str()));
  };
  add_header("Content-Type: application/proto");
  add_header("Connect-Protocol-Version: 1");
  add_header("Expect:");
  if (!destination.tenant.empty()) add_header("X-Scope-OrgID: " + destination.tenant);
  if (!destination.token.empty()) add_header("Authorization: Bearer " + destination.token);
  CURL* curl = curl_.get();
  if (!destination.user.empty()) {
    library_.set(curl, CURLOPT_USERNAME, destination.user.c_str());
    library_.set(curl, CURLOPT_PASSWORD, destination.password.c_str());
  }
  library_.set(curl, CURLOPT_URL, destination.url.c_str());
  library_.set(curl, CURLOPT_HTTPHEADER, headers_.get());
  library_.set(curl, CURLOPT_USERAGENT, "rsvp/" RSVP_VERSION);
  library_.set(curl, CURLOPT_NOSIGNAL, 1L);
  library_.set(curl, CURLOPT_TIMEOUT_MS, static_cast<long>(to_milliseconds(timeout)));
  library_.set(curl, CURLOPT_WRITEFUNCTION, keep_start_of_answer);
  library_.set(curl, CURLOPT_NOPROGRESS, 0L);
  library_.set(curl, CURLOPT_XFERINFOFUNCTION, ask_whether_to_give_up);
}

// A server may quote the header that it was sent. That of a password holds it in base64.
std::string PushClient::without_secrets(std::string text) const {
  for (const std::string& secret :
       {destination_.password, destination_.token, std::string(destination_.user.empty() ? "" : "Basic ")}) {
    if (!secret.empty() && text.find(secret) != std::string::npos)
      return "its text holds a secret, and is left out";
  }
  return text;
}

PushAnswer PushClient::post(const std::string& body, std::function<bool()> gives_up) {
  CURL* curl = curl_.get();
  std::string answer;
  library_.set(curl, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
  library_.set(curl, CURLOPT_POSTFIELDS, body.data());
  library_.set(curl, CURLOPT_WRITEDATA, &answer);
  library_.set(curl, CURLOPT_XFERINFODATA, &gives_up);
  const CURLcode result = library_.perform(curl);
  if (result == CURLE_ABORTED_BY_CALLBACK || result == CURLE_OPERATION_TIMEDOUT)
    return {PushAnswer::Kind::TryLater, "it did not answer in time"};
  if (result != CURLE_OK) return {PushAnswer::Kind::TryLater, library_.error_text(result)};

  long status = 0;
  library_.get_info(curl, CURLINFO_RESPONSE_CODE, &status);
  if (status / 100 == 2) return {};
  // The Connect protocol's errors are JSON. Anything else is a proxy's page.
  const auto json = nlohmann::json::parse(answer, nullptr, false);
  const bool has_message = status != 401 && status != 403 && json.is_object() && json.contains("message") &&
                           json["message"].is_string();
  const std::string message =
      has_message
          ? fmt::format(" ({})", keep_start(printable(without_secrets(json["message"])), kShownAnswerLength))
          : "";
  const bool may_pass = status == 408 || status == 429 || status / 100 == 5;
  return {may_pass ? PushAnswer::Kind::TryLater : PushAnswer::Kind::Refused,
          fmt::format("it answered {}{}{}", status, message, cure_for(status))};
}

}  // namespace rsvp
