#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <fstream>

#include "formats/format_1_run.h"
#include "support/every_report.h"

// Users have recordings like this one. If these tests fail, mend the reader: the file is never written again.
namespace rsvp::test {
namespace {

Opened open_format_1() {
  std::ifstream file(RSVP_RECORDINGS "/format_1.rsvp", std::ios::binary);
  return open_recording(std::string(std::istreambuf_iterator<char>(file), {}));
}

TEST(Format1, OpensWhole) {
  const Opened opened = open_format_1();
  EXPECT_TRUE(opened.is_whole);
  EXPECT_EQ(opened.warnings, "");
  EXPECT_EQ(opened.rules, format_1_rules());
  EXPECT_EQ(describe(opened.events), describe(format_1_events()));
}

TEST(Format1, StillShowsItsHitchTransactionAndWaits) {
  const Snapshot snapshot = snapshot_of(open_format_1());
  EXPECT_EQ(folded_report(report_on(snapshot)), "[incomplete];load 1\nload 80\nmain;draw;clamp 600\n");
  const auto json = nlohmann::json::parse(json_report(report_on(snapshot, {.mode = Mode::Wait})));
  EXPECT_EQ(json["frames"]["count"], 61);
  ASSERT_EQ(json["frames"]["hitches"].size(), 1U);
  EXPECT_EQ(json["frames"]["hitches"][0]["ms"], 96);
  EXPECT_THAT(json["frames"]["hitches"][0]["cause"].get<std::string>(), testing::HasSubstr("load"));
  EXPECT_EQ(json["transactions"][0]["name"], "load level");
  EXPECT_EQ(json["transactions"][0]["longest_ms"], 80);
  EXPECT_EQ(json["waits"]["ms_by_kind"]["lock"], 80);
  EXPECT_EQ(json["exit"]["signal"], 11);
}

}  // namespace
}  // namespace rsvp::test
