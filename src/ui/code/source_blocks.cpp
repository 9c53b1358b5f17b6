#include "ui/code/source_blocks.h"

#include <algorithm>
#include <utility>

namespace rsvp::ui {
namespace {

constexpr std::size_t kMaxBlockDepth = 512;

// What has been read of a statement or declaration.
struct Heading {
  std::uint32_t first_line = 0;
  int brackets = 0;             // open ones, round or square
  bool has_parameters = false;  // since the last word that begins a type or namespace
  bool is_assignment = false;
  bool has_initialisers = false;   // as a constructor does
  bool has_function_word = false;  // fn, or func
  std::uint32_t closure_line = 0;  // of the last [...], |...| or func that may begin one
  bool names_type = false;
  int angles = 0;    // open ones, as in template <class T>
  char last = '\0';  // 'a' for a name, 'k' for a keyword
};

// A heuristic, not a parser. It collects facts about the text since the last statement ended (a Heading),
// and at each `{` guesses from them whether a function, a closure, an initialiser or another block opens.
class BlockFinder {
 public:
  BlockFinder(Language language, std::vector<SourceBlocks::Block>& blocks)
      : language_(language), blocks_(blocks) {}

  void read(std::uint32_t line, std::string_view text, Token token) {
    line_ = line;
    if (token == Token::Comment || token == Token::Directive || is_switched_off()) return;
    if (token == Token::Plain) {
      for (const char c : text) read_character(c);
      return;
    }
    if (heading_.first_line == 0) heading_.first_line = line_;
    if (token == Token::Keyword) read_keyword(text);
    heading_.last = token == Token::Keyword ? 'k' : 'a';
  }

  // The branches of an #if often open the same block, so each starts from where the first did.
  void read_directive(std::string_view line) {
    const auto trim = [](std::string_view text) {
      return text.substr(std::min(text.size(), text.find_first_not_of("# ")));
    };
    const std::string_view directive = trim(line);
    if (directive.starts_with("if")) {
      const bool is_off = directive.starts_with("if ") && trim(directive.substr(2)).starts_with('0');
      conditions_.push_back({heading_, open_, is_off});
      if (conditions_.size() > kMaxBlockDepth) conditions_.erase(conditions_.begin());
    } else if (!conditions_.empty() && directive.starts_with("el")) {
      heading_ = conditions_.back().heading;
      open_ = conditions_.back().open;
      conditions_.back().is_off = false;
    } else if (!conditions_.empty() && directive.starts_with("endif")) {
      conditions_.pop_back();
    }
  }

  // Go ends its statements with the line, and an empty line parts a function from a macro call before it.
  void end_line(bool was_empty) {
    const bool ends_go_statement = language_ == Language::Go && heading_.last != ',' && heading_.last != '.';
    if (heading_.brackets == 0 && (was_empty || ends_go_statement) && !heading_.has_initialisers)
      heading_ = {};
  }

 private:
  enum class Kind : std::uint8_t { Other, Initialiser, Function, Closure };
  struct Open {
    Kind kind = Kind::Other;
    bool is_in_function = false;
    std::uint32_t line = 0;
    Heading heading;
  };
  struct Condition {
    Heading heading;
    std::vector<Open> open;
    bool is_off = false;
  };

  bool is_c() const { return language_ == Language::C || language_ == Language::Cpp; }
  bool is_switched_off() const { return !conditions_.empty() && conditions_.back().is_off; }
  bool is_in_function() const { return !open_.empty() && open_.back().is_in_function; }

  void read_keyword(std::string_view word) {
    if (word == "fn" || (word == "func" && !is_in_function())) heading_.has_function_word = true;
    if (word == "func" || word == "async") heading_.closure_line = line_;
    if (heading_.brackets > 0) return;
    if (word == "operator") heading_.has_function_word = true;
    if (heading_.angles > 0) return;
    if (word == "class" || word == "struct" || word == "union" || word == "enum" || word == "namespace") {
      heading_.names_type = true;
      heading_.has_parameters = false;
      heading_.is_assignment = false;
    }
  }

  void read_character(char c) {
    if (c == ' ') return;
    if (heading_.first_line == 0) heading_.first_line = line_;
    const char before =
        std::exchange(heading_.last, std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' ? 'a' : c);
    const bool follows_value = before == 'a' || before == ')' || before == ']';
    if (!follows_value &&
        ((c == '[' && language_ == Language::Cpp) || (c == '|' && language_ == Language::Rust)))
      heading_.closure_line = before == '[' ? 0 : line_;
    if (c == '(' || c == '[') ++heading_.brackets;
    if (c == ')' || c == ']') heading_.brackets = std::max(0, heading_.brackets - 1);
    if (c == '{') open(before);
    if (c == '}') close();
    if (heading_.brackets > 0) return;
    if (c == ')') heading_.has_parameters = true;
    if (c == '=' && !heading_.has_function_word) heading_.is_assignment = true;
    if (c == '<' || c == '>') heading_.angles = std::max(0, heading_.angles + (c == '<' ? 1 : -1));
    if (c == '>') heading_.is_assignment = false;  // it was a template's default
    if (c == ':' && (before == ')' || before == 'k') && is_c() && !is_in_function()) {
      heading_.has_initialisers = heading_.has_parameters;
      if (!heading_.has_parameters) heading_ = {};  // as in "public:"
    }
    if (c == ';') heading_ = {};
  }

  Kind kind_of_block(char before) const {
    if (!is_c() && heading_.has_function_word && heading_.brackets == 0)
      return before == 'k' && language_ == Language::Go ? Kind::Initialiser : Kind::Function;
    if (heading_.closure_line != 0 && (is_in_function() || heading_.is_assignment || heading_.brackets > 0))
      return Kind::Closure;
    if (heading_.brackets > 0 || (heading_.has_initialisers && (before == 'a' || before == '>')))
      return Kind::Initialiser;
    // The brackets in a class's heading are those of alignas, decltype or a macro.
    if (heading_.names_type && (before == 'a' || before == '>')) return Kind::Other;
    const bool is_function =
        is_c() && heading_.has_parameters && !heading_.is_assignment && !is_in_function();
    return is_function ? Kind::Function : Kind::Other;
  }

  void open(char before) {
    if (open_.size() == kMaxBlockDepth) open_.erase(open_.begin());
    const Kind kind = kind_of_block(before);
    // The members of a local class are functions again.
    const bool is_type = kind == Kind::Other && heading_.names_type && is_c();
    open_.push_back({kind, kind == Kind::Function || kind == Kind::Closure || (is_in_function() && !is_type),
                     line_, heading_});
    heading_ = {};
  }

  void close() {
    heading_ = {};
    if (open_.empty()) return;
    const Open block = open_.back();
    open_.pop_back();
    if (block.kind == Kind::Function) blocks_.push_back({{block.heading.first_line, line_}, block.line});
    if (block.kind == Kind::Closure)
      blocks_.push_back({{block.heading.closure_line, line_}, block.line, true});
    if (block.kind != Kind::Initialiser && block.heading.brackets == 0) return;
    heading_ = block.heading;
    heading_.closure_line = 0;
    heading_.last = '}';
  }

  Language language_;
  std::vector<SourceBlocks::Block>& blocks_;
  std::uint32_t line_ = 0;
  Heading heading_;
  std::vector<Open> open_;
  std::vector<Condition> conditions_;
};

// A Python function ends with the last statement that is indented further than its "def".
std::vector<SourceBlocks::Block> indented_blocks(std::span<const std::string> lines, const Syntax& syntax) {
  std::vector<SourceBlocks::Block> blocks;
  std::vector<std::pair<std::size_t, std::uint32_t>> open;  // their indents and first lines
  std::uint32_t last_line = 0;
  const auto close = [&](std::size_t indent) {
    for (; !open.empty() && open.back().first >= indent; open.pop_back())
      blocks.push_back({{open.back().second, last_line}, open.back().second});
  };
  std::ptrdiff_t brackets = 0;
  for (std::uint32_t index = 0; index < lines.size(); ++index) {
    const std::size_t indent = lines[index].find_first_not_of(' ');
    bool is_first = brackets <= 0;
    syntax.for_each_run(index, lines[index], [&](std::string_view text, Token token) {
      if (token == Token::Comment || text.find_first_not_of(' ') == std::string_view::npos) return;
      if (std::exchange(is_first, false) && token != Token::String) close(indent);
      if (token == Token::Keyword && text == "def") open.emplace_back(indent, index + 1);
      last_line = index + 1;
      for (const char c : token == Token::String ? std::string_view() : text)
        brackets += std::ranges::count("([{", c) - std::ranges::count(")]}", c);
    });
  }
  close(0);
  return blocks;
}

}  // namespace

SourceBlocks::SourceBlocks(std::span<const std::string> lines, const Syntax& syntax) {
  if (syntax.language() == Language::Python) blocks_ = indented_blocks(lines, syntax);
  if (syntax.language() == Language::Unknown || syntax.language() == Language::Python) return;
  BlockFinder finder(syntax.language(), blocks_);
  for (std::uint32_t index = 0; index < lines.size(); ++index) {
    bool is_directive = false;
    syntax.for_each_run(index, lines[index], [&](std::string_view text, Token token) {
      if (token == Token::Directive && !std::exchange(is_directive, true) && text.starts_with('#'))
        finder.read_directive(text);
      if (!is_directive) finder.read(index + 1, text, token);
    });
    finder.end_line(lines[index].find_first_not_of(' ') == std::string::npos);
  }
}

std::optional<LineSpan> SourceBlocks::function_around(LineSpan sampled, std::uint32_t declared_at,
                                                      bool may_be_closure) const {
  const Block* found = nullptr;
  for (const Block& block : blocks_) {
    const bool is_declared = block.lines.first <= declared_at && declared_at <= block.brace_line;
    // A macro's lines, and those of a member's initialiser, may lie outside the function.
    if (is_declared && (may_be_closure ? block.lines.holds(sampled) : !block.is_closure)) return block.lines;
    if (found == nullptr && block.lines.holds(sampled) && (may_be_closure || !block.is_closure))
      found = &block;
  }
  return found != nullptr ? std::optional(found->lines) : std::nullopt;
}

}  // namespace rsvp::ui
