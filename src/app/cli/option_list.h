#pragma once

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <charconv>
#include <cstdlib>

#include "app/cli/command_line.h"
#include "base/text.h"

namespace rsvp {

// Describes options to CLI11 in the way that --help prints them.
class OptionList {
 public:
  explicit OptionList(CLI::App& app) : app_(app) {}

  template <class Value>
  void add(const std::string& names, Value& value, const std::string& kind, const std::string& help) {
    app_.add_option(names, value, help)->option_text(kind)->allow_extra_args(false);
  }

  void add_parsed(const std::string& name, const std::string& kind, const std::string& help,
                  const std::function<void(const std::string&)>& parse) {
    app_.add_option_function<std::string>(name, parse, help)->option_text(kind);
  }

 private:
  CLI::App& app_;
};

// Returns the text after the number, if it starts with one.
template <class Number>
std::optional<std::string_view> read_number(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc{} ? std::optional(text.substr(end - text.data())) : std::nullopt;
}

// Apple's library has from_chars only for integers.
inline std::optional<std::string_view> read_number(std::string_view text, double& number,
                                                   std::string_view allowed = "0123456789.eE+-") {
  const std::string digits(text.substr(0, text.find_first_not_of(allowed)));
  char* end = nullptr;
  number = std::strtod(digits.c_str(), &end);
  return end != digits.c_str() ? std::optional(text.substr(end - digits.c_str())) : std::nullopt;
}

// Words that name a choice or a unit are taken in any letter case, and with spaces around them.
inline std::string plain_word(std::string_view text) {
  return CLI::detail::to_lower(CLI::detail::trim_copy(std::string(text)));
}

// `unit` may follow the number.
template <class Number>
Number parse_number(std::string_view option, std::string_view what, Number least, Number most,
                    const std::string& text, std::string_view unit = "") {
  Number number = 0;
  const std::string word = plain_word(text);
  const auto rest = read_number(word, number);
  if (rest && (rest->empty() || plain_word(*rest) == unit) && number >= least && number <= most)
    return number;
  throw UsageError(
      fmt::format("{} takes {} from {} to {}, not '{}'", option, what, least, most, printable(text)));
}

// Such as 10, 500ms, 1m30s or "1 min 30 s". `bare_unit` is that of a lone number, in seconds.
std::optional<Duration> time_in(const std::string& text, double bare_unit);
// The same for an option whose lone number is milliseconds. Throws UsageError.
Duration parse_milliseconds(std::string_view option, const std::string& text);

// Such as 500, 1.5GB, 200M or "64 MiB". A step is 1,024, and `bare_unit` is that of a lone number.
std::optional<std::uint64_t> bytes_in(const std::string& text, std::uint64_t bare_unit);

}  // namespace rsvp
