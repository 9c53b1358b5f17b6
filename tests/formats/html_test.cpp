#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "formats/html/markup.h"
#include "html/runs.h"

namespace rsvp::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::string between(const std::string& text, const std::string& before, const std::string& after) {
  const std::size_t found = text.find(before);
  if (found == std::string::npos) return {};
  const std::size_t start = found + before.size();
  return text.substr(start, text.find(after, start) - start);
}

std::string section_of(const std::string& page, const std::string& id) {
  return between(page, "<section id='" + id + "'>", "</section>");
}

// Without tags, and with single spaces.
std::string words_in(const std::string& page, const std::string& id) {
  std::string words;
  bool is_in_tag = false;
  for (const char character : section_of(page, id)) {
    is_in_tag = is_in_tag || character == '<';
    const char shown = is_in_tag || character == '\n' ? ' ' : character;
    if (shown != ' ' || !words.ends_with(' ')) words += shown;
    is_in_tag = is_in_tag && character != '>';
  }
  return words;
}

nlohmann::json data_in(const std::string& markup) {
  return nlohmann::json::parse(between(markup, "<script type='application/json'>", "</script>"));
}

TEST(Html, EscapesTextButNotMarkup) {
  const html::Markup inner("<b>{}</b>", "<!--&\"'\xff\u2028");
  EXPECT_EQ(html::Markup("<p>{}{:.1f}</p>", inner, 0.26).source(),
            R"(<p><b>&lt;!--&amp;&quot;&#39;\xff\xe2\x80\xa8</b>0.3</p>)");
  EXPECT_EQ(html::Markup::data(R"(["</script><!--"])").source(),
            "<script type='application/json'>[\"\\u003c/script>\\u003c!--\"]</script>\n");
}

TEST(Html, HasTheFiguresAndSentencesOfTheOtherReports) {
  const Report report = report_on(eventful_run("bake").snapshot());
  const auto json = nlohmann::json::parse(json_report(report));
  const std::string page = html_report(report);
  ASSERT_EQ(json["sampling"]["samples"], 296);
  EXPECT_THAT(
      words_in(page, "summary"),
      AllOf(HasSubstr("Samples 296 "), HasSubstr("Lost samples 2 "), HasSubstr("Incomplete stacks 0.0%"),
            HasSubstr("Dropped frames " + json["frames"]["dropped"].dump()),
            HasSubstr("Warning: beware of bake"), HasSubstr("killed by signal 11")));
  for (const auto& function : json["functions"]) {
    const int own = function["self"];
    EXPECT_THAT(words_in(page, "functions"), HasSubstr(fmt::format(" {} {:.1f}% {:.1f}% {} ", own, own / 2.96,
                                                                   function["total"].get<int>() / 2.96,
                                                                   function["name"].get<std::string>())));
  }
  EXPECT_THAT(words_in(page, "functions"), HasSubstr("100.0% 96 bake.so!bake.cpp:2 second();"));
  const auto sentence = [](const nlohmann::json& episode) {
    return html::escaped(episode["cause"].get<std::string>());
  };
  EXPECT_THAT(words_in(page, "hitches"), AllOf(HasSubstr(sentence(json["frames"]["hitches"][0])),
                                               HasSubstr("96 ms bake running in bake")));
  EXPECT_THAT(words_in(page, "transactions"),
              AllOf(HasSubstr("Median 100 ms"), HasSubstr(sentence(json["transactions"][0]["outliers"][0]))));
  EXPECT_THAT(words_in(page, "failure"),
              AllOf(HasSubstr("on thread bake"), HasSubstr("bake.cpp:2 run "), HasSubstr("What led to it")));
  EXPECT_THAT(words_in(page, "graphs"), AllOf(HasSubstr("50% of one core"), HasSubstr("4.0 MB resident"),
                                              HasSubstr("written 6.2 MB/s")));
}

TEST(Html, SaysWhatEachModeCounts) {
  Story story = eventful_run("bake");
  const std::string waits = page_of(story, {.mode = Mode::Wait});
  EXPECT_THAT(words_in(waits, "waits"), AllOf(HasSubstr("588 ms"), HasSubstr("sleep")));
  EXPECT_THAT(words_in(waits, "summary"), HasSubstr("1 ms of waiting"));
  EXPECT_THAT(words_in(page_of(story, {.mode = Mode::Wall}), "flame"), HasSubstr("running or waiting"));
  const std::string faults = page_of(story, {.mode = Mode::Memory});
  EXPECT_THAT(words_in(faults, "functions"), HasSubstr("No page faults were seen."));
  EXPECT_THAT(faults, AllOf(Not(HasSubstr("'#flame'")), Not(HasSubstr("'#waits'"))));
}

TEST(Html, ShowsTheChangeFromABaseline) {
  const PinnedProfile before{"old.rsvp",
                             Story().samples(200, "main;draw").samples(800, "main;think").snapshot()};
  const std::string page = page_of(Story().samples(500, "main;draw").samples(500, "main;think"), {}, &before);
  EXPECT_THAT(words_in(page, "changes"),
              AllOf(HasSubstr("old.rsvp (1,000 samples)"),
                    HasSubstr("500 ms 200 ms +300 ms 500 ms 200 ms +300 ms draw")));
  EXPECT_THAT(
      section_of(page, "flame"),
      AllOf(HasSubstr("from 800 ms to 500 ms per second, a change of -300 ms"), HasSubstr("\"shrunk\"")));
}

TEST(Html, NoNameBecomesMarkup) {
  const std::string page = page_of(eventful_run("<!--" + kHostileName), {.threads = {"main", kHostileName}}) +
                           page_of(eventful_run(kHostileName), {.merged_names = {kHostileName}}) +
                           page_of(eventful_run(kHostileName));
  EXPECT_THAT(page, AllOf(Not(HasSubstr("<img")), Not(HasSubstr("<!--")), HasSubstr("&lt;!--")));
  std::string one_line = page;
  std::erase(one_line, '\n');
  EXPECT_TRUE(printable(one_line) == one_line);
}

TEST(Html, AVastProfileIsCutWithoutLosingTime) {
  const std::string page = page_of(vast_run(5));
  EXPECT_LT(page.size(), 700'000U);
  EXPECT_THAT(page, HasSubstr("has 113,111 frames, and this page leaves out the 93,111 smallest"));

  // Each is a depth, a function and a look, which starts with a weight. Only the deepest of a stack has own
  // time.
  const nlohmann::json data = data_in(section_of(page, "flame"));
  for (const char* graph : {"frames", "bottomUpFrames"}) {
    const auto frames = data[graph].get<std::vector<std::uint64_t>>();
    const auto weight_at = [&](std::size_t i) {
      return data["looks"][frames[i + 2]][0].get<std::uint64_t>();
    };
    std::uint64_t in_leaves = 0;
    std::uint64_t deepest = 0;
    for (std::size_t i = 0; i < frames.size(); i += 3) {
      if (i + 3 == frames.size() || frames[i + 3] <= frames[i]) in_leaves += weight_at(i);
      deepest = std::max(deepest, frames[i]);
    }
    EXPECT_EQ(in_leaves, weight_at(0)) << graph;
    EXPECT_EQ(deepest, 2000U) << graph;
  }
}

TEST(Html, ALongRunKeepsItsHitchInSightAndSaysWhatIsNotDrawn) {
  FrameStory story({}, {.readings = 64});
  for (int i = 0; i < 300; ++i)
    story.frames(10, 10, 10).frames(i == 100 ? 1 : 0, 70, 10).add(ResourcesRead{});
  const std::string page = page_of(story.finish());
  const nlohmann::json columns = data_in(section_of(page, "graphs"));
  EXPECT_LE(columns.size(), 502U);
  EXPECT_THAT(columns.dump(), HasSubstr("70 ms (expected 10), 6 frames dropped"));
  EXPECT_THAT(words_in(page, "graphs"), HasSubstr("resources show only the last 10.7 s"));
}

}  // namespace
}  // namespace rsvp::test
