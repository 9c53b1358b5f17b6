#include <fstream>

#include "system/support/window_on_xvfb.h"

namespace rsvp::test {
namespace {

TEST_F(WindowOnXvfb, GoesFromAMemorySpikeToItsSourceLineByKeys) {
  const std::string source = scratch().copy(RSVP_TARGET_SOURCES "/window/memory_spike.c");
  const auto written_at = std::filesystem::last_write_time(source);
  start({"--", scratch().copy(target("memory_spike"))}, "memory_spike");
  std::string whole;
  ASSERT_TRUE(
      eventually([&] { return (whole = save_after({})).find("The target exited") != std::string::npos; }));
  const std::regex top_function(R"(function +module\n[ 0-9,.%]+(\w+))");
  const auto top_of = [&](const std::string& report) {
    std::smatch row;
    return std::regex_search(report, row, top_function) ? row[1].str() : report;
  };
  EXPECT_EQ(top_of(whole), "churn");

  const std::string spike = save_after({"n"});
  EXPECT_EQ(top_of(spike), "fill_cache");
  EXPECT_GT(samples_in(spike), 0);
  EXPECT_LT(samples_in(spike), samples_in(whole) - 400);

  // The line is on the screen if changing its text changes the picture. An edit is noticed by the file's
  // size.
  const auto mark_in_source = [&](const std::string& word, const std::string& with) {
    const std::string text = std::regex_replace(read_file(source), std::regex(word), with);
    std::ofstream(source) << text;
    std::filesystem::last_write_time(source, written_at);
  };
  // Without the lowest rows, where the notice names each report.
  const auto source_picture = [&](const Command& keys) {
    save_after(keys);
    const std::string pixels = settled_picture();
    return pixels.substr(0, pixels.size() * 9 / 10);
  };
  const std::string at_first = source_picture({"y", "End", "t"});
  mark_in_source("steady\\(\\);  // innocent", "STEADY();");
  EXPECT_TRUE(source_picture({"t", "t"}) == at_first);
  mark_in_source("for \\(long i", "FOR (INDEX");
  EXPECT_TRUE(eventually([&] { return source_picture({"t", "t"}) != at_first; }));

  EXPECT_EQ(samples_in(save_after({"t", "Escape"})), samples_in(whole));
  press({"Escape"});
  EXPECT_EQ(rsvp().wait(), 0) << rsvp().errors();
}

}  // namespace
}  // namespace rsvp::test
