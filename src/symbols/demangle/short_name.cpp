#include <algorithm>
#include <array>

#include "symbols/demangle/symbol_name.h"

namespace rsvp {
namespace {

constexpr std::string_view kOperatorWord = "operator";

// Longer ones come first.
constexpr auto kOperatorSigns = std::to_array<std::string_view>(
    {"<=>", "<<=", ">>=", "->*", "()", "[]", "->", "<<", ">>", "<=", ">=", "<", ">"});

constexpr auto kHiddenScopes = std::to_array<std::string_view>(
    {"(anonymous namespace)::", "__cxx11::", "__cxx1998::", "__1::", "__ndk1::", "__n4861::", "_V2::"});

constexpr auto kQualifiers = std::to_array<std::string_view>({" const", " volatile", " &&", " &"});

bool is_word_character(char character) {
  return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z') ||
         (character >= '0' && character <= '9') || character == '_' || character == '$' ||
         static_cast<unsigned char>(character) >= 0x80;
}

template <std::size_t Count>
std::size_t size_of_prefix(std::string_view text, const std::array<std::string_view, Count>& prefixes) {
  const auto found = std::ranges::find_if(prefixes, [&](auto prefix) { return text.starts_with(prefix); });
  return found == prefixes.end() ? 0 : found->size();
}

// The size of the word that `text` starts with, or else 1. An operator includes its bracket-like signs.
std::size_t token_size(std::string_view text) {
  if (text.starts_with("->")) return 2;
  const auto size =
      static_cast<std::size_t>(std::ranges::find_if_not(text, is_word_character) - text.begin());
  if (text.substr(0, size) == kOperatorWord) return size + size_of_prefix(text.substr(size), kOperatorSigns);
  return std::max<std::size_t>(size, 1);
}

// The size of the bracketed group that `text` starts with; all of it if that never closes.
std::size_t group_size(std::string_view text) {
  const char open = text[0];
  const char close = open == '<' ? '>' : (open == '(' ? ')' : ']');
  std::size_t depth = 0;
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view rest = text.substr(at);
    if (rest[0] == open) ++depth;
    if (rest[0] == close && --depth == 0) return at + 1;
    // Inside parentheses, < and > may be comparisons.
    at += open == '<' && rest[0] == '(' ? group_size(rest) : token_size(rest);
  }
  return text.size();
}

std::string without_generics(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::size_t size = text[0] == '<' ? group_size(text) : token_size(text);
    if (text[0] != '<') result += text.substr(0, size);
    text.remove_prefix(size);
  }
  return result;
}

// Rust's <Type> or <Type as Trait>. The trait stays, since only it separates Debug's fmt from Display's.
std::string short_self_type(std::string_view inside) {
  std::string self = without_generics(inside);
  constexpr std::string_view kAs = " as ";
  const std::size_t as = self.find(kAs);
  const bool is_path = !self.empty() && is_word_character(self[0]) && self.find(' ') == std::string::npos;
  if (as == std::string::npos) return is_path ? self : '<' + self + '>';
  const std::size_t trait = as + kAs.size();
  const std::size_t last_scope = self.rfind("::");
  if (last_scope != std::string::npos && last_scope >= trait) self.erase(trait, last_scope + 2 - trait);
  return '<' + self + '>';
}

// As in "virtual thunk to " and "TLS init function for ".
std::size_t introduction_size(std::string_view name) {
  const std::string_view words = name.substr(0, name.find_first_of("<(:"));
  for (const std::string_view ending : {" to ", " for "}) {
    if (const std::size_t at = words.find(ending); at != std::string_view::npos) return at + ending.size();
  }
  return 0;
}

class Shortener {
 public:
  explicit Shortener(std::string_view name) : rest_(name) {}

  std::string run() {
    if (rest_.starts_with('<')) {
      const std::string_view group = take(group_size(rest_));
      result_ = short_self_type(group.substr(1, group.size() - 2));
    }
    while (!rest_.empty()) step();
    return std::move(result_);
  }

 private:
  std::string_view take(std::size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  void step() {
    if (!take(size_of_prefix(rest_, kHiddenScopes)).empty()) return;
    if (rest_.starts_with("::<")) take(2);  // Rust's f::<T> and <impl T>
    switch (rest_[0]) {
      case '(':
        return parentheses();
      case '<':
      case '[':
        take(group_size(rest_));
        return;
      case ' ':
        return space();
      default:
        return token();
    }
  }

  void parentheses() {
    const std::string_view group = take(group_size(rest_));
    if (result_.ends_with('.')) {  // Go's receiver, as in pkg.(*T).f
      result_ += group.substr(0, std::min(group.find('['), group.size() - 1));
      result_ += ')';
    }
    in_operator_ = false;
    while (!take(size_of_prefix(rest_, kQualifiers)).empty()) {
    }
  }

  void space() {
    take(1);
    if (rest_.empty() || rest_[0] == '<' || rest_[0] == '[' || rest_[0] == '(') return;
    if (in_operator_ || open_braces_ > 0) {
      result_ += ' ';
    } else {
      result_.clear();  // it was a return type
    }
  }

  void token() {
    const std::string_view text = take(token_size(rest_));
    result_ += text;
    if (text == "{") ++open_braces_;
    if (text == "}") --open_braces_;
    if (text == kOperatorWord) in_operator_ = true;
    if (in_operator_ && rest_.starts_with("[]")) result_ += take(2);
  }

  std::string_view rest_;
  std::string result_;
  int open_braces_ = 0;
  bool in_operator_ = false;  // whose name may have spaces, as in "operator unsigned int"
};

}  // namespace

std::string short_name(std::string_view name) {
  const std::size_t introduction = introduction_size(name);
  const std::string shortened = Shortener(name.substr(introduction)).run();
  return shortened.empty() ? std::string(name) : std::string(name.substr(0, introduction)) + shortened;
}

}  // namespace rsvp
