#include <gmock/gmock.h>
#include <libdeflate.h>

#include <cstdlib>

#include "app/cli/command_line.h"
#include "app/push/push_client.h"
#include "app/push/push_feed.h"
#include "support/push_server.h"
#include "support/story.h"

namespace rsvp::test {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr PushLimits kQuickPushes{.first_pause = 1ms, .longest_pause = 4ms, .timeout_at_end = 60s};

void await_requests(const PushServer& server, std::size_t count) {
  for (int i = 0; i < 30'000 && server.requests().size() < count; ++i) std::this_thread::sleep_for(1ms);
}

std::vector<std::string> bodies_at(const PushServer& server) {
  std::vector<std::string> bodies;
  for (const PushServer::Request& request : server.requests()) bodies.push_back(request.body);
  return bodies;
}

struct PushedProfile {
  std::int64_t samples = 0;
  std::int64_t time = 0;
  std::int64_t duration = 0;
  std::vector<std::string> strings;
};

PushedProfile pushed_profile(const std::string& packed) {
  std::string bytes(1U << 20U, 0);
  std::size_t size = 0;
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> unpacker(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  EXPECT_EQ(libdeflate_gzip_decompress(unpacker.get(), packed.data(), packed.size(), bytes.data(),
                                       bytes.size(), &size),
            LIBDEFLATE_SUCCESS);
  PushedProfile profile;
  for (protozero::pbf_reader fields(bytes.data(), size); fields.next();) {
    if (fields.tag() == 2) {
      for (protozero::pbf_reader sample = fields.get_message(); sample.next(2);)
        profile.samples += *sample.get_packed_int64().begin();
    } else if (fields.tag() == 6) {
      profile.strings.push_back(fields.get_string());
    } else if (fields.tag() == 9) {
      profile.time = fields.get_int64();
    } else if (fields.tag() == 10) {
      profile.duration = fields.get_int64();
    } else {
      fields.skip();
    }
  }
  return profile;
}

TEST(Push, PutsEachSampleIntoOneProfileOfTenSeconds) {
  const PushServer server;
  PushQueue queue(push_destination(server.url() + "/"), kQuickPushes);
  PushFeed feed(queue, {});
  Story story(with_room_for_pushes(kWatchLimits));
  story.add(OriginRead{{1'700'000'000s, "tester-3"}});
  for (int second = 0; second < 25; ++second)
    feed.push_if_due(story.samples(1000, "main;draw").add(CaughtUp{}).snapshot());
  feed.push_rest(story.finish().snapshot());
  EXPECT_TRUE(queue.finish());

  std::vector<std::int64_t> samples;
  for (const PushServer::Request& request : server.requests()) {
    EXPECT_THAT(request.head,
                AllOf(testing::StartsWith("POST /push.v1.PusherService/Push HTTP/1.1"),
                      HasSubstr("Content-Type: application/proto\r"), Not(HasSubstr("Authorization"))));
    const PushServer::Series series = PushServer::series_in(request.body);
    EXPECT_THAT(series.labels,
                ElementsAre(testing::Pair("__name__", "process_cpu"), testing::Pair("host", "tester-3"),
                            testing::Pair("service_name", "game")));
    EXPECT_THAT(series.id, testing::MatchesRegex("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"));
    const PushedProfile profile = pushed_profile(series.profile);
    EXPECT_NEAR(static_cast<double>(profile.time - 1'700'000'000'000'000'000),
                static_cast<double>(samples.size()) * 1e10, 10);
    EXPECT_NEAR(static_cast<double>(profile.duration), static_cast<double>(profile.samples) * 1e6, 10);
    EXPECT_THAT(profile.strings,
                AllOf(testing::IsSupersetOf({"cpu", "nanoseconds", "draw"}), Not(testing::Contains("tid"))));
    samples.push_back(profile.samples);
  }
  EXPECT_THAT(samples, ElementsAre(10'000, 10'000, 5000));
}

TEST(Push, TriesAgainOnlyWhatMayPassAndOnlySoOften) {
  const PushServer server({503, 429, 200, 400, 500});
  PushLimits limits = kQuickPushes;
  limits.attempts = 3;
  PushQueue queue(push_destination(server.url()), limits);
  for (const char* body : {"a", "b", "c", "d"}) queue.add(body);
  await_requests(server, 10);
  EXPECT_TRUE(queue.finish());
  EXPECT_THAT(bodies_at(server), ElementsAre("a", "a", "a", "b", "c", "c", "c", "d", "d", "d"));
}

TEST(Push, ASilentServerCostsOnlyTheOldestProfiles) {
  const PushServer server({PushServer::kSaysNothing, 200});
  PushLimits limits = kQuickPushes;
  limits.profiles = 2;
  limits.timeout = 2s;
  PushQueue queue(push_destination(server.url()), limits);
  queue.add("first");
  await_requests(server, 1);
  for (const char* body : {"a", "b", "c", "d"}) queue.add(body);
  await_requests(server, 4);
  EXPECT_THAT(bodies_at(server), ElementsAre("first", "first", "c", "d"));
}

TEST(Push, GivesUpOnASilentServerAtTheEnd) {
  const PushServer server({PushServer::kSaysNothing});
  PushQueue queue(push_destination(server.url()), {.timeout = 1h, .timeout_at_end = 10ms});
  queue.add("only");
  await_requests(server, 1);
  EXPECT_FALSE(queue.finish());
}

TEST(Push, SendsCredentialsButNeverShowsThemOrFollowsARedirect) {
  const PushServer server({401, 307}, "bad token hunter2");
  PushDestination destination = push_destination(server.url());
  destination.token = "hunter2";
  destination.tenant = "team-a";
  PushClient client(destination, 60s);
  const PushAnswer refused = client.post("x", [] { return false; });
  EXPECT_EQ(refused.kind, PushAnswer::Kind::Refused);
  EXPECT_THAT(refused.reason,
              AllOf(HasSubstr("401"), HasSubstr("RSVP_PUSH_TOKEN"), Not(HasSubstr("hunter2"))));
  EXPECT_EQ(client.post("x", [] { return false; }).kind, PushAnswer::Kind::Refused);
  ASSERT_EQ(server.requests().size(), 2U);
  EXPECT_THAT(server.requests()[0].head,
              AllOf(HasSubstr("Authorization: Bearer hunter2\r"), HasSubstr("X-Scope-OrgID: team-a\r")));
}

TEST(Push, NeverShowsAPasswordInBase64AndRefusesAWrongPort) {
  const PushServer server({400}, "bad header Basic bWU6aHVudGVyMg==");
  PushDestination destination = push_destination(server.url());
  destination.user = "me";
  destination.password = "hunter2";
  EXPECT_THAT(PushClient(destination, 60s).post("x", [] { return false; }).reason,
              AllOf(HasSubstr("400"), Not(HasSubstr("bWU6"))));
  EXPECT_THROW(PushClient(push_destination("http://127.0.0.1:99999"), 1s), UsageError);
}

TEST(Push, TakesAUrlAsPeopleWriteIt) {
  for (const char* url :
       {"http://box:4040", " http://box:4040/ ", "http://box:4040/push.v1.PusherService/Push"})
    EXPECT_EQ(push_destination(url).url, "http://box:4040/push.v1.PusherService/Push");
  for (const char* url : {"box:4040", "file:///etc/passwd", "http://", ""})
    EXPECT_THAT([&] { push_destination(url); },
                testing::ThrowsMessage<UsageError>(HasSubstr("such as http://")));
  EXPECT_THAT(
      [] { push_destination("https://me:hunter2@box"); },
      testing::ThrowsMessage<UsageError>(AllOf(HasSubstr("RSVP_PUSH_PASSWORD"), Not(HasSubstr("hunter2")))));
}

TEST(Push, ASettingMayEndInALineBreakButHoldsNone) {
  setenv("RSVP_PUSH_TOKEN", "secret\r\n", 1);
  EXPECT_EQ(push_destination("http://box").token, "secret");
  setenv("RSVP_PUSH_TOKEN", "secret\r\nX-Other: 1", 1);
  EXPECT_THROW(push_destination("http://box"), UsageError);
  forget_push_secrets();
  EXPECT_EQ(std::getenv("RSVP_PUSH_TOKEN"), nullptr);
}

}  // namespace
}  // namespace rsvp::test
