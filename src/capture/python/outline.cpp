#include "capture/python/outline.h"

#include <algorithm>

#include "base/text.h"

namespace rsvp {
namespace {

// Follows strings and brackets from line to line, to tell where a statement begins.
class Continuation {
 public:
  bool is_open() const { return !quote_.empty() || depth_ > 0 || ends_with_backslash_; }

  // Adds to `code` what lies outside strings, brackets and comments.
  void read(std::string_view line, std::string& code) {
    ends_with_backslash_ = false;
    while (!line.empty() && (!quote_.empty() || line.front() != '#')) {
      if (quote_.empty() && depth_ == 0) code += line.front();
      line.remove_prefix(take(line));
    }
    if (quote_.size() == 1 && !ends_with_backslash_) quote_ = {};
  }

 private:
  // Returns how much of the text it has taken.
  std::size_t take(std::string_view text) {
    const char c = text.front();
    if (c == '\\') {
      ends_with_backslash_ = text.size() == 1;
      return std::min<std::size_t>(2, text.size());
    }
    if (!quote_.empty()) return text.starts_with(quote_) ? std::exchange(quote_, {}).size() : 1;
    if (c == '"' || c == '\'') {
      quote_ = text.substr(0, text.starts_with(std::string(3, c)) ? 3 : 1);
      return quote_.size();
    }
    if (c == '(' || c == '[' || c == '{') ++depth_;
    if (c == ')' || c == ']' || c == '}') --depth_;
    return 1;
  }

  std::string_view quote_;
  int depth_ = 0;
  bool ends_with_backslash_ = false;
};

}  // namespace

PythonOutline::PythonOutline(std::string_view source) {
  if (source.starts_with("\xef\xbb\xbf")) source.remove_prefix(3);
  Continuation continuation;
  std::string code;
  for (std::uint32_t number = 1; !source.empty(); ++number) {
    std::string_view line = source.substr(0, source.find('\n'));
    source.remove_prefix(std::min(source.size(), line.size() + 1));
    if (line.ends_with('\r')) line.remove_suffix(1);
    const std::size_t indent = line.find_first_not_of(" \t\f");
    if (!continuation.is_open() && indent != std::string_view::npos && line[indent] != '#')
      add_statement(line.substr(indent), indent, number);
    continuation.read(line, code);
    if (!continuation.is_open()) add_globals(std::exchange(code, {}));
  }
}

void PythonOutline::add_statement(std::string_view text, std::size_t indent, std::uint32_t line) {
  for (; !open_.empty() && definitions_[open_.back()].indent >= indent; open_.pop_back())
    definitions_[open_.back()].end_line = line;
  if (!open_.empty() && definitions_[open_.back()].body_line == 0)
    definitions_[open_.back()].body_line = line;
  if (decorated_from_ == 0) decorated_from_ = line;
  if (text.starts_with('@')) return;
  const std::uint32_t first_line = std::exchange(decorated_from_, 0);

  std::string_view keyword = take_word(text);
  if (keyword == "async") keyword = take_word(text);
  if (keyword != "def" && keyword != "class") return;
  std::string_view name = take_word(text);
  name = name.substr(0, name.find_first_of("(:"));
  definitions_.push_back({std::string(name),
                          open_.empty() ? std::string(name) : definitions_[open_.back()].qualify(name),
                          keyword == "class", indent, first_line, line});
  open_.push_back(definitions_.size() - 1);
}

// The word is reserved, so outside a string it always begins a declaration, which a semicolon ends.
void PythonOutline::add_globals(std::string code) {
  if (open_.empty()) return;
  std::ranges::replace_if(code, [](char c) { return c == ',' || c == ':' || c == '\\'; }, ' ');
  for (std::string_view rest = code; !rest.empty();) {
    std::string_view statement = rest.substr(0, rest.find(';'));
    rest.remove_prefix(std::min(rest.size(), statement.size() + 1));
    while (!statement.empty() && take_word(statement) != "global") {
    }
    while (!statement.empty()) definitions_[open_.back()].globals.emplace_back(take_word(statement));
  }
}

std::string PythonOutline::qualified_name(const std::string& name, std::uint32_t first_line) const {
  if (name == "<module>") return name;
  const bool is_expression = name.starts_with('<');  // a lambda or a comprehension
  std::string qualified = name;
  for (const Definition& each : definitions_) {
    if (each.first_line > first_line) break;
    if (is_expression && std::max(each.own_line, each.body_line) <= first_line && first_line < each.end_line)
      qualified = each.qualify(name);
    if (each.name == name && first_line <= each.own_line) qualified = each.qualified_name;
  }
  return qualified;
}

}  // namespace rsvp
