#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace rsvp::ui {

enum class Language : std::uint8_t { Unknown, C, Cpp, Rust, Go, Python };

// By the ending. A header without one is C++, as the standard library's are.
Language language_of(std::string_view path);

enum class Token : std::uint8_t { Plain, Keyword, Type, Number, String, Comment, Directive };

// A run ends where the next begins, or with the line.
struct TokenRun {
  std::uint16_t begin = 0;  // in bytes
  Token token = Token::Plain;
};

// The tokens of a whole file, since a comment or a string may have begun on any earlier line.
class Syntax {
 public:
  Syntax(std::span<const std::string> lines, Language language);

  Language language() const { return language_; }

  // Calls `visit(text, token)` for each run of `line`, which is the text of the line with this index.
  template <class Visit>
  void for_each_run(std::size_t index, std::string_view line, Visit visit) const {
    const std::size_t end = first_runs_[index + 1];
    for (std::size_t run = first_runs_[index]; run < end; ++run) {
      const std::size_t until = run + 1 < end ? runs_[run + 1].begin : line.size();
      visit(line.substr(runs_[run].begin, until - runs_[run].begin), runs_[run].token);
    }
  }

 private:
  Language language_ = Language::Unknown;
  std::vector<TokenRun> runs_;
  std::vector<std::uint32_t> first_runs_;  // by line, and one more
};

}  // namespace rsvp::ui
