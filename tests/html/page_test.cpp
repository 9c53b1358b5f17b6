#include <gmock/gmock.h>

#include "html/browser.h"
#include "html/runs.h"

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
  EXPECT_THAT(browser.text("#tip"), HasSubstr("think\n40.0%, 40 samples; 30 own"));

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
  EXPECT_EQ(browser.text(".flame output"), "2 frames, 60.0%");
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
  EXPECT_THAT(browser.text("#tip"), HasSubstr("100 ms (expected 16), 5 dropped"));
  browser.press("ArrowRight");
  EXPECT_THAT(browser.text("#tip"), HasSubstr("16 ms (expected 16)"));
  EXPECT_THAT(browser.errors(), IsEmpty());

  browser.disable_scripts();
  browser.open(page);
  EXPECT_THAT(browser.text("#flame"),
              AllOf(HasSubstr("needs JavaScript"), HasSubstr("collide"), Not(HasSubstr("Reset"))));
  EXPECT_THAT(browser.text("main"),
              AllOf(HasSubstr("SIGSEGV"), HasSubstr("150 own samples"), HasSubstr("What led to it")));
}

}  // namespace
}  // namespace rsvp::test
