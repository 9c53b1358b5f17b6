#include "kernels/machine.h"
#include "system/support/line_client.h"

namespace rsvp::test {
namespace {

TEST(Requests, AreCountedOnEachKindOfSocket) {
  for (const std::string family : {"tcp", "tcp6", "unix"}) {
    const Scratch scratch;
    Child server({target("line_server"), "loop", family == "unix" ? scratch / "socket" : family});
    const std::string where = server.read_line();
    Profiler profiler(kLowRate + Command{server.pid_text()});
    profiler.wait_until_attached();
    const LineClient client(where, family == "tcp6" ? AF_INET6 : AF_INET);
    client.ask("fast", 50);
    client.ask("slow");
    const Results results = profiler.interrupt();
    const nlohmann::json port = requests_to(results, where);
    ASSERT_FALSE(port.is_null()) << family << results;
    EXPECT_EQ(port["count"], 51) << family << results;
    EXPECT_GE(port["longest_ms"], 80) << family << results;
  }
}

TEST(Deadlocks, AreStated) {
  Child program({target("deadlocks"), "mutexes"});
  ASSERT_EQ(program.read_line(), "ready");
  const Results results = Profiler(kLowRate + Command{"-d", "2", program.pid_text()}).finish();
  ASSERT_EQ(results.json["deadlocks"].size(), 1) << results;
  EXPECT_EQ(results.json["deadlocks"][0]["threads"].size(), 2);
}

}  // namespace
}  // namespace rsvp::test
