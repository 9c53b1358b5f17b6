#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "support/every_report.h"
#include "support/story.h"

namespace rsvp::test {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::HasSubstr;

TEST(Reports, PutAnOpenTransactionBeforeTheOthersThoughNoneHasFinished) {
  Story story;
  story.new_thread("worker", false);
  const ThreadId stuck = story.new_thread("worker", false);
  story.switches("worker", Activity::Running)
      .add(TransactionBegan{TransactionSource::Markers, {1}, stuck, "query"});
  story.blocks("worker", WaitKind::Lock, "work;lock_row@7;libc.so!futex").wait(2500ms);
  const Report report = report_on(story.finish().snapshot());

  const auto kind = nlohmann::json::parse(json_report(report)).at("transactions").at(0);
  EXPECT_EQ(kind["count"], 0);
  EXPECT_EQ(kind["open_count"], 1);
  const nlohmann::json& open = kind.at("open").at(0);
  EXPECT_EQ(open["ms"], 2500);
  EXPECT_EQ(open["thread"], "worker");
  EXPECT_EQ(open["tid"], 4243);
  EXPECT_EQ(open["stack"], R"(["work", "lock_row", "futex"])"_json);
  EXPECT_EQ(open["cause"], "waiting (lock or condition) in lock_row > futex");

  const std::string title = "query has been open for 2.5 s on thread worker (4243)";
  for (const std::string& page : {text_report(report), html_report(report)}) {
    EXPECT_THAT(page,
                AllOf(HasSubstr(title), HasSubstr("lock_row.cpp:7"), HasSubstr("0 finished, 1 still open")));
    EXPECT_LT(page.find(title), page.find("0 finished"));
  }
}

}  // namespace
}  // namespace rsvp::test
