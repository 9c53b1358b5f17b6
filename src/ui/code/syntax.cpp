#include "ui/code/syntax.h"

#include <algorithm>
#include <limits>
#include <unordered_map>

#include "base/text.h"

namespace rsvp::ui {
namespace {

using Vocabulary = std::unordered_map<std::string_view, Token>;

constexpr std::string_view kCKeywords =
    "_Alignas _Alignof _Atomic _Generic _Noreturn _Static_assert _Thread_local NULL alignas alignof asm auto "
    "break case const constexpr continue default do else enum extern false for goto if inline nullptr "
    "register restrict return sizeof static static_assert struct switch thread_local true typedef typeof "
    "union volatile while";
constexpr std::string_view kCppKeywords =
    "and catch class co_await co_return co_yield concept const_cast consteval constinit decltype delete "
    "dynamic_cast explicit export final friend mutable namespace new noexcept not operator or override "
    "private protected public reinterpret_cast requires static_cast template this throw try typeid typename "
    "using virtual";
constexpr std::string_view kCTypes =
    "_Bool bool char char16_t char32_t char8_t double float int int16_t int32_t int64_t int8_t intptr_t long "
    "ptrdiff_t short signed size_t ssize_t uint16_t uint32_t uint64_t uint8_t uintptr_t unsigned void "
    "wchar_t";
constexpr std::string_view kRustKeywords =
    "as async await break const continue crate dyn else enum extern false fn for if impl in let loop match "
    "mod move mut pub ref return self static struct super trait true type unsafe use where while";
constexpr std::string_view kRustTypes =
    "Self bool char f32 f64 i128 i16 i32 i64 i8 isize str u128 u16 u32 u64 u8 usize";
constexpr std::string_view kGoKeywords =
    "break case chan const continue default defer else fallthrough false for func go goto if import "
    "interface iota map nil package range return select struct switch true type var";
constexpr std::string_view kGoTypes =
    "any bool byte complex128 complex64 error float32 float64 int int16 int32 int64 int8 rune string uint "
    "uint16 uint32 uint64 uint8 uintptr";
constexpr std::string_view kPythonKeywords =
    "False None True and as assert async await break class continue def del elif else except finally for "
    "from "
    "global if import in is lambda nonlocal not or pass raise return try while with yield";
constexpr std::string_view kPythonTypes =
    "bool bytearray bytes complex dict float frozenset int list object set str tuple";
constexpr std::size_t kMaxRawDelimiter = 16;

Vocabulary vocabulary_of(Language language) {
  Vocabulary words;
  const auto add = [&](std::string_view list, Token token) {
    for (std::string_view word = take_word(list); !word.empty(); word = take_word(list))
      words.emplace(word, token);
  };
  if (language == Language::Python) {
    add(kPythonKeywords, Token::Keyword);
    add(kPythonTypes, Token::Type);
    return words;
  }
  const bool is_rust = language == Language::Rust;
  const bool is_go = language == Language::Go;
  add(is_rust ? kRustKeywords : (is_go ? kGoKeywords : kCKeywords), Token::Keyword);
  add(is_rust ? kRustTypes : (is_go ? kGoTypes : kCTypes), Token::Type);
  if (language == Language::Cpp) add(kCppKeywords, Token::Keyword);
  return words;
}

bool is_decimal_digit(char c) {
  return c >= '0' && c <= '9';
}

bool is_word_byte(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return byte >= 0x80 || byte == '_' || is_decimal_digit(c) ||
         ((byte | 0x20U) >= 'a' && (byte | 0x20U) <= 'z');
}

class Lexer {
 public:
  Lexer(Language language, std::vector<TokenRun>& runs)
      : language_(language), words_(vocabulary_of(language)), runs_(runs) {}

  void read(std::string_view line) {
    line_ = line.substr(0, std::numeric_limits<std::uint16_t>::max());
    at_ = 0;
    while (at_ < line_.size()) {
      const auto begin = static_cast<std::uint16_t>(at_);
      Token token = open_ != Token::Plain ? scan_open_token() : next_token();
      if (in_directive_ && token != Token::Comment && token != Token::String) token = Token::Directive;
      if (begin == 0 || runs_.back().token != token) runs_.push_back({begin, token});
    }
    const std::string_view trimmed = line_.substr(0, line_.find_last_not_of(' ') + 1);
    if ((is_c() || language_ == Language::Python) && trimmed.ends_with('\\')) return;
    if (open_ != Token::Comment || ends_with_line_) in_directive_ = false;
    // A line that was cut short for display may have lost the end of its string.
    if (ends_with_line_ || (open_ == Token::String && line_.size() > 1000 && line_.ends_with("…")))
      open_ = Token::Plain;
  }

 private:
  bool is_c() const { return language_ == Language::C || language_ == Language::Cpp; }
  std::string_view rest() const { return line_.substr(at_); }
  char peek(std::size_t ahead = 0) const { return at_ + ahead < line_.size() ? line_[at_ + ahead] : '\0'; }

  Token open(Token token, std::size_t opener_size, std::string closer, bool has_escapes,
             bool ends_with_line) {
    at_ += opener_size;
    open_ = token;
    closer_ = std::move(closer);
    has_escapes_ = has_escapes;
    ends_with_line_ = ends_with_line;
    depth_ = 1;
    return scan_open_token();
  }

  // To the end of the open comment or string, or of the line.
  Token scan_open_token() {
    const Token token = open_;
    const bool nests = language_ == Language::Rust && closer_ == "*/";
    while (at_ < line_.size() && open_ != Token::Plain) {
      if (!closer_.empty() && rest().starts_with(closer_)) {
        at_ += closer_.size();
        if (--depth_ == 0) open_ = Token::Plain;
      } else if (nests && rest().starts_with("/*")) {
        at_ += 2;
        ++depth_;
      } else {
        at_ += has_escapes_ && peek() == '\\' ? 2 : 1;
      }
    }
    return token;
  }

  // Even in a raw string, a backslash keeps a quote from ending it.
  Token next_python_token() {
    const char c = peek();
    if (c == '#') return open(Token::Comment, 1, "", false, true);
    if (c == '"' || c == '\'') {
      const std::size_t quotes = rest().starts_with(std::string(3, c)) ? 3 : 1;
      return open(Token::String, quotes, std::string(quotes, c), true, quotes == 1);
    }
    if (is_decimal_digit(c)) return number();
    if (is_word_byte(c)) return word();
    if (c == '@' && line_.find_first_not_of(' ') == at_) in_directive_ = true;
    ++at_;
    return Token::Plain;
  }

  Token next_token() {
    if (language_ == Language::Python) return next_python_token();
    const char c = peek();
    if (rest().starts_with("//")) return open(Token::Comment, 2, "", false, true);
    if (rest().starts_with("/*")) return open(Token::Comment, 2, "*/", false, false);
    if (c == '"') return open(Token::String, 1, "\"", true, language_ != Language::Rust);
    if (c == '`' && language_ == Language::Go) return open(Token::String, 1, "`", false, false);
    if (c == '\'' && !is_lifetime()) return open(Token::String, 1, "'", true, true);
    if (is_decimal_digit(c)) return number();
    if (is_word_byte(c)) return word();
    if (c == '#' && is_c() && line_.find_first_not_of(' ') == at_) in_directive_ = true;
    ++at_;
    return Token::Plain;
  }

  bool is_lifetime() const {
    if (language_ != Language::Rust || peek(1) == '\\') return false;
    const auto character = decode_utf8(rest().substr(1));
    return !character || peek(1 + character->bytes) != '\'';
  }

  Token number() {
    const bool is_hexadecimal = peek(1) == 'x' || peek(1) == 'X';
    const std::string_view exponents = is_hexadecimal ? "pP" : "eE";
    for (++at_;; ++at_) {
      const char c = peek();
      const bool is_sign = (c == '+' || c == '-') &&
                           exponents.find(line_[at_ - 1]) != std::string_view::npos &&
                           is_decimal_digit(peek(1));
      // Rust has 0..n and 1.max(n).
      const bool is_point = c == '.' && (language_ != Language::Rust || is_decimal_digit(peek(1)));
      const bool is_separator = c == '\'' && is_c() && is_word_byte(peek(1));
      if (!is_word_byte(c) && !is_sign && !is_point && !is_separator) return Token::Number;
    }
  }

  Token word() {
    const std::size_t begin = at_;
    while (is_word_byte(peek())) ++at_;
    const std::string_view text = line_.substr(begin, at_ - begin);
    if (is_c() && peek() == '"' &&
        (text == "R" || text == "LR" || text == "uR" || text == "UR" || text == "u8R")) {
      if (const std::size_t bracket = rest().find('('); bracket <= kMaxRawDelimiter + 1)
        return open(Token::String, bracket + 1, ")" + std::string(rest().substr(1, bracket - 1)) + "\"",
                    false, false);
    }
    if (language_ == Language::Rust && (text == "r" || text == "br" || text == "cr")) {
      const std::size_t hashes = std::min(rest().find_first_not_of('#'), rest().size());
      if (peek(hashes) == '"')
        return open(Token::String, hashes + 1, "\"" + std::string(hashes, '#'), false, false);
    }
    const auto known = words_.find(text);
    return known == words_.end() ? Token::Plain : known->second;
  }

  Language language_;
  Vocabulary words_;
  std::vector<TokenRun>& runs_;
  std::string_view line_;
  std::size_t at_ = 0;
  bool in_directive_ = false;

  Token open_ = Token::Plain;  // the comment or string that `at_` is in
  std::string closer_;
  bool has_escapes_ = false;
  bool ends_with_line_ = false;
  std::size_t depth_ = 0;
};

}  // namespace

Language language_of(std::string_view path) {
  const std::string_view name = file_name_of(path);
  const std::size_t dot = name.rfind('.');
  if (dot == std::string_view::npos) return Language::Cpp;
  std::string ending(name.substr(dot));
  if (ending == ".c") return Language::C;
  for (char& c : ending) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (ending == ".rs") return Language::Rust;
  if (ending == ".py" || ending == ".pyw" || ending == ".pyx") return Language::Python;
  if (ending == ".go") return Language::Go;
  constexpr std::string_view kCppEndings =
      ".c .c++ .cc .cp .cpp .cppm .cu .cuh .cxx .def .h .h++ .hh .hpp .hxx .inc .inl .ino .ipp .ixx .tcc "
      ".tpp ";
  return kCppEndings.find(ending + " ") != std::string_view::npos ? Language::Cpp : Language::Unknown;
}

Syntax::Syntax(std::span<const std::string> lines, Language language) : language_(language) {
  Lexer lexer(language, runs_);
  for (const std::string& line : lines) {
    first_runs_.push_back(static_cast<std::uint32_t>(runs_.size()));
    if (language == Language::Unknown) {
      runs_.emplace_back();
    } else {
      lexer.read(line);
    }
  }
  first_runs_.push_back(static_cast<std::uint32_t>(runs_.size()));
}

}  // namespace rsvp::ui
