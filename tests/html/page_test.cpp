#include <fmt/core.h>
#include <gmock/gmock.h>

#include <sstream>

#include "html/browser.h"
#include "html/runs.h"
#include "support/process_tree.h"

namespace rsvp::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

#define SKIP_UNLESS_CHROMIUM() \
  if (!Browser::is_installed()) GTEST_SKIP() << "needs chromium on the PATH"

// In percent of the flame graph's; -1 if the frame is not drawn.
int width_of(Browser& browser, const std::string& label) {
  return browser.evaluate("Math.round((flame('" + label +
                          "')?.offsetWidth / flame('all').offsetWidth * 100) || -1)");
}

TEST(HtmlPage, ZoomsSearchesAndSortsByPointerAndKeys) {
  SKIP_UNLESS_CHROMIUM();
  Story story;
  story.samples(50, "main;draw;fill")
      .samples(10, "main;draw;clip")
      .samples(30, "main;think")
      .samples(10, "main;think;fill");
  Browser browser;
  browser.open(page_of(story));
  EXPECT_EQ(width_of(browser, "draw"), 60);
  browser.point_at("flame('think')");
  EXPECT_THAT(browser.text("#tip"), HasSubstr("think\n40.0% (40 samples), 30 in its own code"));

  browser.click("flame('think')");
  EXPECT_EQ(width_of(browser, "think"), 100);
  EXPECT_EQ(width_of(browser, "fill"), 25);
  EXPECT_EQ(width_of(browser, "draw"), -1);
  browser.press("Backspace");
  EXPECT_EQ(width_of(browser, "think"), 40);
  for (const char* key : {"ArrowLeft", "ArrowDown", "ArrowRight", "Enter"}) browser.press(key);
  EXPECT_EQ(width_of(browser, "clip"), 100);
  browser.press("Escape");
  EXPECT_EQ(width_of(browser, "clip"), 10);

  browser.press("/");
  browser.type("FIL");
  EXPECT_EQ(browser.text(".flames .match"), "fill|fill");
  EXPECT_EQ(browser.text(".flame output"), "2 matches, in 60.0% of the profile");
  browser.press("Enter");
  EXPECT_THAT(browser.text(".selection"), HasSubstr("fill 50.0%"));
  browser.press("n");
  EXPECT_THAT(browser.text(".selection"), HasSubstr("fill 10.0%"));

  browser.click("all('[data-sort=total] button')[0]");
  EXPECT_EQ(browser.text(".row .name"), "main|fill|draw|think|clip");
  browser.click("all('#functions input')[0]");
  browser.type("thi");
  EXPECT_EQ(browser.text(".row .name"), "think");
  browser.click("all('.rows > :not([hidden]) summary')[0]");
  browser.click("all('.rows > :not([hidden]) button')[0]");
  EXPECT_EQ(browser.text(".flames .match"), "think");

  // The deepest frame can be reached, though only the rows in sight are drawn.
  browser.open(page_of(vast_run(3)));
  browser.press("/");
  browser.type("bottom");
  browser.press("Enter");
  EXPECT_EQ(browser.text(".flames .selected"), "bottom");
  EXPECT_LT(browser.evaluate("all('.flames > div').length").get<int>(), 100);
  EXPECT_THAT(browser.errors(), IsEmpty());
}

TEST(HtmlPage, TurnsTheFlameGraphBottomUpAndOver) {
  SKIP_UNLESS_CHROMIUM();
  Story story;
  story.samples(50, "main;draw;fill").samples(10, "main;think;fill").samples(40, "main;load");
  const PinnedProfile baseline{"old",
                               Story().samples(10, "main;draw;fill").samples(90, "main;load").snapshot()};
  Browser browser;
  browser.open(page_of(story));
  const auto row_of = [&](const std::string& label) -> int {
    return browser.evaluate("(flame('" + label + "').offsetTop - flame('all').offsetTop) / 20");
  };
  EXPECT_EQ(row_of("draw"), 2);
  browser.click("all('.flame .invert')[0]");
  EXPECT_EQ(row_of("fill"), 1);
  EXPECT_EQ(width_of(browser, "fill"), 60);
  EXPECT_EQ(width_of(browser, "think"), 10);

  browser.click("flame('all')");
  browser.press("f");
  EXPECT_EQ(row_of("fill"), -1);
  for (const char* key : {"ArrowUp", "ArrowUp"}) browser.press(key);
  EXPECT_THAT(browser.text(".selection"), HasSubstr("draw 50.0% (50 samples) came through this caller"));
  browser.press("m");
  EXPECT_EQ(browser.text(".flames .selected"), "draw");
  EXPECT_EQ(row_of("main"), -1);

  browser.open(page_of(story, {}, &baseline));
  browser.click("all('.flame .invert')[0]");
  browser.point_at("flame('+ fill')");
  EXPECT_THAT(browser.text("#tip"), HasSubstr("from 100 ms to 600 ms per second, a change of +500 ms"));

  // A graph that is deeper than its viewport opens at its root either way up.
  browser.open(page_of(vast_run(3)));
  browser.click("all('.flame .flip')[0]");
  EXPECT_EQ(browser.evaluate("Math.round(all('.viewport')[0].getBoundingClientRect().bottom -"
                             "flame('all').getBoundingClientRect().bottom)"),
            1);
  EXPECT_THAT(browser.errors(), IsEmpty());
}

TEST(HtmlPage, FindsTheVeryFunctionAndNotItsOverloads) {
  SKIP_UNLESS_CHROMIUM();
  // A Story makes two functions of these, with one name and one module.
  Story story;
  story.samples(70, "main;draw").samples(30, "main;game!draw");
  Browser browser;
  browser.open(page_of(story));
  browser.click("all('.rows summary')[1]");
  browser.click("all('.rows button')[1]");
  EXPECT_EQ(browser.text(".flame output"), "1 match, in 30.0% of the profile");
  EXPECT_THAT(browser.text(".selection"), HasSubstr("draw 30.0%"));
  browser.press("m");
  EXPECT_EQ(browser.text(".flame output"), "1 match, in 30.0% of the profile");
}

// What makes a page hard to read: text that is squeezed into a narrow column, and labels that overlap.
constexpr auto kLayoutFaults = R"(
  const faults = [];
  const texts = document.createTreeWalker(all('main')[0], NodeFilter.SHOW_TEXT);
  for (let node; (node = texts.nextNode());) {
    const range = new Range();
    range.selectNodeContents(node);
    const lines = new Set([...range.getClientRects()].map((box) => box.top)).size;
    if (lines > 2 && node.length / lines < 12) faults.push(`${lines} lines: ${node.data}`);
  }
  for (const axis of all('.axis')) {
    const boxes = [...axis.querySelectorAll('text')].map((text) => text.getBoundingClientRect());
    const shown = boxes.filter((box) => box.width > 0);
    if (shown.some((box, i) => i > 0 && box.left < shown[i - 1].right)) faults.push(axis.textContent);
  }
  if (document.documentElement.scrollWidth > innerWidth) faults.push('too wide');
  faults)";

TEST(HtmlPage, IsReadableOnAPhoneAndAtTheWidthOfPaper) {
  SKIP_UNLESS_CHROMIUM();
  const PinnedProfile baseline{"old.rsvp", eventful_run("other").snapshot()};
  const std::string name = "engine::assets::TextureAtlasBuilder::pack_largest_rectangles_first";
  const std::string page = page_of(eventful_run(name), {.mode = Mode::Wall}, &baseline);
  Browser browser;
  for (const auto& [width, medium] :
       {std::pair(390, "screen"), {660, "screen"}, {901, "screen"}, {703, "print"}}) {
    browser.resize(width);
    browser.emulate_medium(medium);
    browser.open(page);
    browser.evaluate("all('details').forEach((details) => { details.open = true; })");
    EXPECT_THAT(browser.evaluate(kLayoutFaults).get<std::vector<std::string>>(), IsEmpty()) << width;
  }
}

TEST(HtmlPage, AGroupOfProcessesUnfoldsAndFitsEveryWidth) {
  SKIP_UNLESS_CHROMIUM();
  Story story;
  ProcessTree tree(story);
  tree.build(kHostileName);
  tree.run("as", 1, "as!main", {kHostileName, std::string(300, 'x')});
  const std::string page =
      html_report({story.snapshot(), {}, report_on({}).read_source, nullptr, CommandLines::Include});
  Browser browser;
  for (const int width : {390, 901, 1101, 1920}) {
    browser.resize(width);
    browser.open(page);
    EXPECT_THAT(browser.text("#processes"), AllOf(HasSubstr(kHostileNameAsShown), Not(HasSubstr("5002"))));
    browser.click("document.querySelector('#processes summary')");
    EXPECT_THAT(browser.text("#processes"), HasSubstr("5002"));
    EXPECT_THAT(browser.evaluate(kLayoutFaults).get<std::vector<std::string>>(), IsEmpty()) << width;
  }
}

struct PrintedWord {
  std::string text;
  int page = 0;
  double left = 0;
  double top = 0;
  double width = 0;
  double height = 0;
};

std::vector<PrintedWord> words_of_pdf(const std::string& path) {
  Child reader({"pdftotext", "-tsv", path, "-"});
  EXPECT_EQ(reader.wait(), 0);
  std::vector<PrintedWord> words;
  std::istringstream lines(reader.output());
  for (std::string line; std::getline(lines, line);) {
    constexpr int kWordLevel = 5;
    PrintedWord word;
    int level = 0;
    double unused = 0;
    std::istringstream(line) >> level >> word.page >> unused >> unused >> unused >> unused >> word.left >>
        word.top >> word.width >> word.height >> unused >> word.text;
    if (level == kWordLevel) words.push_back(word);
  }
  return words;
}

bool overprint(const PrintedWord& one, const PrintedWord& other) {
  const double across =
      std::min(one.left + one.width, other.left + other.width) - std::max(one.left, other.left);
  const double down = std::min(one.top + one.height, other.top + other.height) - std::max(one.top, other.top);
  return one.page == other.page && across > 2 && down > one.height / 3;
}

TEST(HtmlPage, PrintsOnA4WithNoWordOverAnother) {
  SKIP_UNLESS_CHROMIUM();
  if (Child({"sh", "-c", "command -v pdftotext"}).wait() != 0) GTEST_SKIP() << "needs pdftotext on the PATH";
  Story story = eventful_run("engine::assets::TextureAtlasBuilder::pack_largest_rectangles_first");
  std::string deep = "main";
  for (int i = 0; i < 60; ++i) deep += ";level" + std::to_string(i);
  Browser browser;
  browser.open(page_of(story.samples(100, deep)));
  std::string text;
  // Overprinting depends on where in a graph the page ends.
  for (const int pixels : {0, 45, 90, 135}) {
    browser.evaluate(fmt::format("document.body.style.paddingTop = '{}px'", pixels));
    const std::vector<PrintedWord> words = words_of_pdf(browser.print_on_a4());
    for (auto word = words.begin(); word != words.end(); ++word) {
      text += word->text + ' ';
      const auto other =
          std::find_if(words.begin(), word, [&](const auto& one) { return overprint(one, *word); });
      EXPECT_TRUE(other == word) << word->text << " is over " << other->text << " on page " << word->page;
    }
  }
  // The screen shows 24 rows of the flame graph at a time.
  EXPECT_THAT(text, AllOf(HasSubstr("level37 "), HasSubstr("Only rows 1 to 40 are printed"),
                          HasSubstr("THREADS"), Not(HasSubstr("Reset zoom"))));
  EXPECT_THAT(browser.errors(), IsEmpty());
}

TEST(HtmlPage, ShowsHostileNamesAsTextAndRequestsNothing) {
  SKIP_UNLESS_CHROMIUM();
  const Story story = eventful_run(kHostileName);
  const PinnedProfile baseline{"<!--<script>" + kHostileName, eventful_run("other").snapshot()};
  Browser browser;
  browser.resize(1920);
  const std::string url = browser.open(page_of(story, {}, &baseline));
  for (const char* part :
       {"#summary", "#failure", "#changes", "#functions", "#hitches", "#transactions", "#threads"})
    EXPECT_THAT(browser.text(part), HasSubstr(kHostileNameAsShown)) << part;
  // A long scene name loses its end.
  EXPECT_THAT(browser.text("#frames"), HasSubstr(kHostileNameAsShown.substr(0, 60)));
  browser.press("/");
  browser.type("<img");
  browser.press("Enter");
  browser.press("Enter");
  EXPECT_EQ(browser.text(".flames .selected"), "+ " + kHostileNameAsShown);
  browser.point_at("all('.flames .selected')[0]");
  EXPECT_THAT(browser.text("#tip"), HasSubstr(kHostileNameAsShown));
  EXPECT_EQ(browser.evaluate("all('img, #x, [onerror]').length"), 0);
  EXPECT_THAT(browser.evaluate("document.title").get<std::string>(), HasSubstr("onerror"));
  EXPECT_THAT(browser.errors(), IsEmpty());
  EXPECT_THAT(browser.requests(), ElementsAre(url));

  // Were a name ever to become markup, the policy would still hold.
  std::string page = page_of(story);
  page.insert(page.find("<main>"), "<script>window.ran = true</script><img src='local.png'>");
  browser.open(page);
  EXPECT_EQ(browser.evaluate("window.ran === undefined"), true);
  EXPECT_THAT(browser.errors(),
              testing::Contains(AllOf(HasSubstr("local.png"), HasSubstr("Content Security Policy"))));
}

TEST(HtmlPage, FitsItsWidthAndReadsWithoutScripts) {
  SKIP_UNLESS_CHROMIUM();
  const std::string page = page_of(eventful_run(std::string(90, 'x')));
  Browser browser;
  for (const int width : {700, 1100, 1920}) {
    browser.resize(width);
    browser.open(page);
    browser.evaluate("all('details').forEach((details) => { details.open = true; })");
    EXPECT_LE(browser.evaluate("document.documentElement.scrollWidth").get<int>(), width);
  }
  browser.click("all('.bars.large-drop')[0]");
  EXPECT_THAT(browser.text("#tip"), HasSubstr("100 ms (expected 16), 5 frames dropped"));
  browser.press("ArrowRight");
  EXPECT_THAT(browser.text("#tip"), HasSubstr("16 ms (expected 16)"));
  EXPECT_THAT(browser.errors(), IsEmpty());

  browser.disable_scripts();
  browser.open(page);
  EXPECT_THAT(browser.text("#flame"),
              AllOf(HasSubstr("needs JavaScript"), HasSubstr("collide"), Not(HasSubstr("Reset"))));
  EXPECT_THAT(browser.text("main"), AllOf(HasSubstr("SIGSEGV"), HasSubstr("150 samples in its own code"),
                                          HasSubstr("What led to it")));
}

}  // namespace
}  // namespace rsvp::test
