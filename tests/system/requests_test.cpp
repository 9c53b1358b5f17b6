#include "system/support/line_client.h"

namespace rsvp::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

// A server, with rsvp attached to it.
struct WatchedServer {
  explicit WatchedServer(const Command& command, const ChildSetup& setup = {}, const Command& others = {})
      : server(command, setup),
        where(server.read_line()),
        profiler(Command{server.pid_text()} + others, setup) {
    profiler.wait_until_attached();
  }

  Child server;
  std::string where;
  Profiler profiler;
};

class EachServer : public testing::TestWithParam<std::tuple<std::string, std::string>> {};
INSTANTIATE_TEST_SUITE_P(, EachServer,
                         testing::Combine(testing::Values("loop", "threads"),
                                          testing::Values("tcp", "tcp6", "unix")),
                         [](const auto& run) {
                           return std::get<0>(run.param) + "_" + std::get<1>(run.param);
                         });

TEST_P(EachServer, HasEachRequestCountedAndTheSlowOnesExplained) {
  SKIP_UNLESS_BPF();
  const auto& [design, family] = GetParam();
  const Scratch scratch;
  WatchedServer watched({target("line_server"), design, family == "unix" ? scratch / "socket" : family});
  if (watched.where.empty() && family == "tcp6") GTEST_SKIP() << "loopback has no IPv6 address here";
  for (int i = 0; i < 3; ++i) {
    const LineClient client(watched.where, family == "tcp6" ? AF_INET6 : AF_INET);
    client.ask("fast", 300);
    client.ask(i == 0 ? "split" : "slow");
  }
  const Results results = watched.profiler.interrupt();
  const nlohmann::json port = requests_to(results, watched.where);
  ASSERT_FALSE(port.is_null()) << results;
  EXPECT_EQ(port["count"], 903) << results;
  EXPECT_GE(outlier_with(port, {"rebuild_index"}).value("ms", 0.0), 80) << results;
  EXPECT_GE(outlier_with(port, {"render_body"}).value("ms", 0.0), 30) << results;
  EXPECT_EQ(port["handlers"][0]["function"], "rebuild_index") << results;
  EXPECT_EQ(port["handlers"][0]["count"], 2) << results;
}

// At a high rate, many samples interrupt the server between queueing a reply and announcing it.
TEST(Requests, OfAQuickClientAreNotTakenForPipelined) {
  SKIP_UNLESS_BPF();
  const Scratch scratch;
  WatchedServer watched({target("line_server"), "threads", scratch / "socket"}, {}, {"--rate", "10000"});
  LineClient(watched.where).ask("fast", 10'000);
  const Results results = watched.profiler.interrupt();
  EXPECT_EQ(requests_to(results, watched.where)["count"], 10'000) << results;
}

TEST(Requests, QueueBehindOthersAndLeadIntoTheNextServer) {
  SKIP_UNLESS_BPF();
  Child store({target("line_server"), "loop", "tcp"});
  const std::string store_port = store.read_line();
  WatchedServer front({target("line_server"), "loop", "tcp", store_port}, {}, {store.pid_text()});
  const LineClient client(front.where);
  const LineClient rival(store_port);
  client.ask("call fast", 200);
  client.ask("call slow");
  rival.ask("fast");
  rival.say("slow");
  client.ask("call fast");
  rival.await_reply();
  const Results results = front.profiler.interrupt();
  const nlohmann::json port = requests_to(results, front.where);
  const std::string callee = "for line_server (PID " + store.pid_text() + ")";
  ASSERT_FALSE(port.is_null()) << results;
  EXPECT_FALSE(outlier_with(port, {callee, "behind a request in", "rebuild_index"}).is_null()) << results;
  EXPECT_FALSE(outlier_with(port, {callee + ", which", "rebuild_index"}).is_null()) << results;
  EXPECT_THAT(results.text, HasSubstr(", at target.h:"));
}

TEST(Requests, NameAPeerThatIsNotProfiled) {
  SKIP_UNLESS_BPF();
  Child store({target("line_server"), "loop", "tcp"});
  const std::string store_port = store.read_line();
  WatchedServer front({target("line_server"), "threads", "tcp", store_port});
  const LineClient client(front.where);
  client.ask("call fast", 100);
  client.ask("call slow");
  const Results results = front.profiler.interrupt();
  EXPECT_FALSE(outlier_with(requests_to(results, front.where), {"127.0.0.1:" + store_port}).is_null())
      << results;
}

TEST(Requests, StreamsAndPipelinesAreSaidNotToFit) {
  SKIP_UNLESS_BPF();
  WatchedServer watched({target("line_server"), "threads", "tcp"});
  LineClient(watched.where).ask("stream");
  const LineClient eager(watched.where);
  eager.say("slow");
  for (int i = 0; i < 20; ++i) eager.say("fast");
  for (int i = 0; i < 21; ++i) eager.await_reply();
  const Results results = watched.profiler.interrupt();
  const nlohmann::json port = requests_to(results, watched.where);
  ASSERT_FALSE(port.is_null()) << results;
  EXPECT_EQ(port["untimed"]["streamed"], 1) << results;
  EXPECT_EQ(port["untimed"]["pipelined"], 20) << results;
  EXPECT_EQ(port["count"], 1) << results;
  EXPECT_THAT(results.json["warning_codes"], Contains("requests_untimed"));
}

TEST(Requests, AreNoStreamsForHavingLongReplies) {
  SKIP_UNLESS_BPF();
  const Scratch scratch;
  for (const std::string& where : {std::string("tcp"), scratch / "socket"}) {
    WatchedServer watched({target("line_server"), "loop", where});
    const LineClient client(watched.where);
    client.say("download");
    ASSERT_EQ(watched.server.read_line(), "full");
    client.drain_reply();
    const Results results = watched.profiler.interrupt();
    EXPECT_EQ(requests_to(results, watched.where)["count"], 1) << results;
  }
}

TEST(Requests, StayWithTheirPortWhenTheClientHasGone) {
  SKIP_UNLESS_BPF();
  WatchedServer watched({target("line_server"), "loop", "tcp"});
  LineClient(watched.where).say("slow");
  LineClient(watched.where).ask("fast");
  const Results results = watched.profiler.interrupt();
  EXPECT_EQ(requests_to(results, watched.where)["count"], 2) << results;
}

TEST(Requests, AreFoundInGo) {
  SKIP_UNLESS_BPF();
  if (!std::filesystem::exists(target("line_server_go"))) GTEST_SKIP() << "needs Go";
  WatchedServer watched({target("line_server_go")});
  const LineClient client(watched.where);
  client.ask("fast", 300);
  client.ask("slow", 3);
  const Results results = watched.profiler.interrupt();
  const nlohmann::json port = requests_to(results, watched.where);
  ASSERT_FALSE(port.is_null()) << results;
  EXPECT_EQ(port["count"], 303) << results;
  EXPECT_FALSE(outlier_with(port, {"main.rebuildIndex"}).is_null()) << results;
}

TEST(Stalls, AreFoundWithoutRootWhichWouldAddRequests) {
  if (!perf_is_allowed(true)) GTEST_SKIP() << "perf events are refused to an ordinary user here";
  WatchedServer watched({target("line_server"), "loop", "tcp"}, ordinary_user());
  // The loop wakes 50 times a second by itself.
  const long before = std::stol(watched.server.status("voluntary_ctxt_switches"));
  ASSERT_TRUE(
      eventually([&] { return std::stol(watched.server.status("voluntary_ctxt_switches")) > before + 40; }));
  const LineClient client(watched.where);
  client.ask("slow");
  const long after = std::stol(watched.server.status("voluntary_ctxt_switches"));
  ASSERT_TRUE(
      eventually([&] { return std::stol(watched.server.status("voluntary_ctxt_switches")) > after + 2; }));
  const Results results = watched.profiler.interrupt();
  ASSERT_EQ(results.json["transactions"].size(), 1) << results;
  EXPECT_EQ(results.json["transactions"][0]["source"], "event_loop");
  EXPECT_GE(outlier_with(results.json["transactions"][0], {"rebuild_index"}).value("ms", 0.0), 80) << results;
  EXPECT_THAT(results.json["warning_codes"], Contains("requests_unavailable"));
}

}  // namespace
}  // namespace rsvp::test
