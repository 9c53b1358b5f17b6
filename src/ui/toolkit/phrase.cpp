#include "ui/toolkit/phrase.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"

namespace rsvp::ui {
namespace {

std::size_t at_least_zero(int columns) {
  return static_cast<std::size_t>(std::max(columns, 0));
}

}  // namespace

int columns_of(std::string_view text) {
  return static_cast<int>(text_length(text));
}

Phrase& Phrase::operator+=(const Phrase& more) {
  spans.insert(spans.end(), more.spans.begin(), more.spans.end());
  return *this;
}

int Phrase::columns() const {
  int columns = 0;
  for (const Span& span : spans) columns += columns_of(span.text);
  return columns;
}

Phrase operator+(Phrase first, const Phrase& second) {
  first += second;
  return first;
}

Phrase label(std::string text) {
  return {std::move(text), theme::kLabel};
}

Phrase faint(std::string text) {
  return {std::move(text), theme::kFaint};
}

Phrase plain(std::string text) {
  return {std::move(text), theme::kText};
}

Phrase figure(std::string text) {
  return {std::move(text), theme::kBright};
}

Phrase heading(std::string text) {
  return {std::move(text), theme::kBright, true};
}

Phrase meter(double share, int columns, Colour colour) {
  Phrase phrase(std::string(at_least_zero(columns), ' '), colour);
  phrase.spans.front().meter = share;
  return phrase;
}

Phrase acting(Command command, Phrase phrase) {
  for (Span& span : phrase.spans) span.command = command;
  return phrase;
}

Phrase optional_part(int rank, Phrase phrase) {
  for (Span& span : phrase.spans) span.drop_rank = std::max(span.drop_rank, rank);
  return phrase;
}

Phrase hint(Command command) {
  return acting(command, {key_hint(command), theme::kAccent});
}

Phrase hint_before(Command command, std::string words) {
  return acting(command, hint(command) + plain(" " + std::move(words)));
}

Phrase hint_within(Command command, std::string_view word) {
  const std::string key = key_text(binding_of(command).key);
  const std::size_t place =
      key.size() == 1 ? word.find(static_cast<char>(std::tolower(key[0]))) : std::string_view::npos;
  const auto part = [](std::string_view text) { return Phrase(std::string(text), theme::kText); };
  if (place == std::string_view::npos) return acting(command, hint(command) + part(" ") + part(word));
  return acting(command, part(word.substr(0, place)) + hint(command) + part(word.substr(place + 1)));
}

void drop_optional(Phrase& left, Phrase& right, int columns) {
  while (left.columns() + right.columns() > columns) {
    int highest = 0;
    for (const Phrase* phrase : {&left, &right}) {
      for (const Span& span : phrase->spans) highest = std::max(highest, span.drop_rank);
    }
    if (highest == 0) return;
    for (Phrase* phrase : {&left, &right}) {
      std::erase_if(phrase->spans, [highest](const Span& span) { return span.drop_rank == highest; });
    }
  }
}

Phrase cut(Phrase phrase, int columns) {
  if (phrase.columns() <= columns) return phrase;
  Phrase kept;
  for (Span& span : phrase.spans) {
    if (columns <= 0) break;
    if (columns_of(span.text) >= columns) {
      span.text = span.text.substr(0, offset_of_character(span.text, at_least_zero(columns - 1))) + "…";
      span.meter.reset();
    }
    columns -= columns_of(span.text);
    kept.spans.push_back(std::move(span));
  }
  return kept;
}

std::string shorten_name(std::string_view name, int columns) {
  const std::size_t scope_end = name.rfind("::");
  const std::string_view own = scope_end == std::string_view::npos ? name : name.substr(scope_end + 2);
  if (columns_of(name) <= columns) return std::string(name);
  // A Go function has its package's path in front.
  if (own == name && name.find('/') != std::string_view::npos) return keep_end(name, at_least_zero(columns));
  if (columns_of(own) + 3 > columns) return keep_start(own, at_least_zero(columns));
  const std::string end = keep_end(name, at_least_zero(columns));
  return "…" + end.substr(end.find("::"));
}

std::vector<std::string> wrap(std::string_view text, int columns, int max_lines) {
  std::vector<std::string> lines;
  while (!text.empty() && columns > 0 && std::ssize(lines) < max_lines) {
    std::size_t end = offset_of_character(text, at_least_zero(columns));
    if (end == text.size() || std::ssize(lines) + 1 == max_lines) {
      lines.push_back(keep_start(text, at_least_zero(columns)));
      break;
    }
    const std::size_t space = text.rfind(' ', end);
    if (space != std::string_view::npos && space > end / 3) end = space;
    lines.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(text.find_first_not_of(' ', end), text.size()));
  }
  return lines;
}

std::vector<Phrase> flow(const std::vector<Phrase>& items, int columns) {
  std::vector<Phrase> lines;
  for (const Phrase& item : items) {
    if (lines.empty() || lines.back().columns() + 2 + item.columns() > columns) {
      lines.push_back(item);
    } else {
      lines.back() += label("  ") + item;
    }
  }
  return lines;
}

}  // namespace rsvp::ui
