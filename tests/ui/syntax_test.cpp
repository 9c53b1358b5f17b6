#include <gmock/gmock.h>

#include <random>
#include <sstream>

#include "ui/code/source_blocks.h"

namespace rsvp::ui {
namespace {

std::vector<std::string> lines_in(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

// Each token that is not plain gets its letter and brackets, as in "k<return> n<1>;".
std::string marked(Language language, const std::string& text) {
  const std::vector<std::string> lines = lines_in(text);
  const Syntax syntax(lines, language);
  std::string all;
  for (std::size_t index = 0; index < lines.size(); ++index) {
    all += index > 0 ? "\n" : "";
    syntax.for_each_run(index, lines[index], [&](std::string_view run, Token token) {
      const std::string part(run);
      all += token == Token::Plain ? part : " ktnscd"[static_cast<int>(token)] + ("<" + part + ">");
    });
  }
  return all;
}

TEST(Syntax, ColoursCAndCpp) {
  EXPECT_EQ(marked(Language::Cpp, "return x1 + 1'000 * 1e-3f; // \"no"),
            "k<return> x1 + n<1'000> * n<1e-3f>; c<// \"no>");
  EXPECT_EQ(marked(Language::Cpp, R"(f('"', "a\"//b");)"), R"(f(s<'"'>, s<"a\"//b">);)");
  EXPECT_EQ(marked(Language::C, "int class; /* a\nif */ b"), "t<int> class; c</* a>\nc<if */> b");
  EXPECT_EQ(marked(Language::Cpp, "R\"x(a)\"\nif)x\" if"), "s<R\"x(a)\">\ns<if)x\"> k<if>");
  EXPECT_EQ(marked(Language::C, "#define A \\\n if\nif // \\\nif"),
            "d<#define A \\>\nd< if>\nk<if> c<// \\>\nc<if>");
  EXPECT_EQ(marked(Language::C, "#error don't\nif"), "d<#error don>s<'t>\nk<if>");
}

TEST(Syntax, ColoursPython) {
  EXPECT_EQ(language_of("/srv/game.py"), Language::Python);
  EXPECT_EQ(marked(Language::Python, "return a // 2 if int else '#'  # it's"),
            "k<return> a // n<2> k<if> t<int> k<else> s<'#'>  c<# it's>");
  EXPECT_EQ(marked(Language::Python, "@cached\n\"\"\"a\"\nif\"\"\" @ if"),
            "d<@cached>\ns<\"\"\"a\">\ns<if\"\"\"> @ k<if>");
}

TEST(Syntax, ColoursRustAndGo) {
  EXPECT_EQ(marked(Language::Rust, "&'a u8, 'é', 0..9"), "&'a t<u8>, s<'é'>, n<0>..n<9>");
  EXPECT_EQ(marked(Language::Rust, "/* /* */\n*/ fn \"a\nb\""), "c</* /* */>\nc<*/> k<fn> s<\"a>\ns<b\">");
  EXPECT_EQ(marked(Language::Rust, "r#\"a\"\\\"# r#if"), "s<r#\"a\"\\\"#> r#k<if>");
  EXPECT_EQ(marked(Language::Go, "`a\\\n\"` func"), "s<`a\\>\ns<\"`> k<func>");
  EXPECT_EQ(marked(language_of("/a/b.lua"), "if 'x"), "if 'x");
  EXPECT_EQ(language_of("/usr/include/c++/12.2/vector"), Language::Cpp);
}

TEST(Syntax, AnyTextComesOutWhole) {
  const std::array<std::string, 24> pieces{"\"", "'", "\\", "/*", "*/", "//", "R\"",   "r#",
                                           "(",  ")", "{",  "}",  "`",  "é",  "1e",    "[",
                                           "|",  " ", "fn", "a",  ";",  ":",  "#else", "#if 0"};
  std::mt19937 random(7);
  for (int round = 0; round < 400; ++round) {
    std::vector<std::string> lines(8);
    for (int piece = 0; piece < 40; ++piece)
      lines[random() % lines.size()] += pieces.at(random() % pieces.size());
    const Syntax syntax(lines, static_cast<Language>(round % 6));
    for (std::size_t index = 0; index < lines.size(); ++index) {
      std::string joined;
      syntax.for_each_run(index, lines[index], [&](std::string_view run, Token) { joined += run; });
      ASSERT_EQ(joined, lines[index]);
    }
    const auto extent = SourceBlocks(lines, syntax).function_around({4, 4}, 0, true);
    EXPECT_TRUE(!extent || (extent->first >= 1 && extent->last <= lines.size()));
  }
}

// The comments FIRST, HOT and LAST mark the lines that are expected, and the sampled one.
void expect_extent(Language language, const std::string& text, bool is_closure = false) {
  const std::vector<std::string> lines = lines_in(text);
  const auto line_of = [&](const char* mark) {
    return static_cast<std::uint32_t>(1 + std::ranges::count(text.substr(0, text.find(mark)), '\n'));
  };
  const SourceBlocks blocks(lines, Syntax(lines, language));
  for (const std::uint32_t declared_at : {0U, line_of("FIRST")}) {
    const LineSpan found = blocks.function_around({line_of("HOT"), line_of("HOT")}, declared_at, is_closure)
                               .value_or(LineSpan{});
    EXPECT_EQ(std::pair(found.first, found.last), std::pair(line_of("FIRST"), line_of("LAST"))) << text;
  }
}

TEST(SourceBlocks, FindCppFunctions) {
  expect_extent(Language::Cpp, R"(namespace a {
class B : public C<decltype(d())> {
 public:
  template <class T = int>  // FIRST
  B(T x) noexcept : x_{x},
        y_(f({1, 2})) {
    if (x == '}') { puts("}"); }  /* } */
    for (;;) {
      g([&] { return 1; });  // HOT
    }
  }  // LAST
  void other() {}
};
})");
  expect_extent(Language::Cpp, "int a[] = {1};\nA& A::operator=(A b) { // FIRST\n c(); // HOT\n} // LAST\n");
  expect_extent(Language::Cpp,
                "void f() {\n g(1, [&](int a) { // FIRST\n if (a) {\n b[0]++; // HOT\n }\n }); // LAST\n}",
                true);
  expect_extent(Language::Cpp,
                "void f() {\n struct S {\n int g() { // FIRST\n h(); // HOT\n } // LAST\n };\n}");
}

TEST(SourceBlocks, SeeThroughThePreprocessor) {
  expect_extent(Language::C, R"(#define OPEN {
EXPORT(g)

static struct point *  // FIRST
f(void)
{
#ifdef A
  if (a) {
#else
  if (b) {
#endif
    c();  // HOT
  }
#if 0
  }
#endif
}  // LAST
void g(void) {})");
}

TEST(SourceBlocks, FindRustAndGoFunctions) {
  expect_extent(Language::Rust,
                "impl<'a> A<'a> {\n fn f(&'a self) -> [u8; 2] // FIRST\n where T: B {\n"
                "  g(|x| { x }); // HOT\n } // LAST\n}");
  expect_extent(Language::Rust, "fn f() {\n g(|x| { // FIRST\n x // HOT\n }); // LAST\n}", true);
  expect_extent(Language::Go,
                "package a\nvar b = 1\nfunc (c *C) f(d interface{}) interface{} { // FIRST\n"
                " go func() { e() }() // HOT\n} // LAST\nfunc g() {}");
  expect_extent(Language::Go, "func f() {\n go func() { // FIRST\n e() // HOT\n }() // LAST\n}", true);
}

TEST(SourceBlocks, OfPythonGoByTheirIndents) {
  expect_extent(Language::Python, R"py(class Level:
    def before(self): pass
    async def load(self,  # FIRST
    path):
        def inner():
            pass

# a comment
        text = """
def no():
"""  # HOT
        return text  # LAST

    @property
    def after(self): pass)py");
}

}  // namespace
}  // namespace rsvp::ui
