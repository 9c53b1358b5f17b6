#include "ui/code/code_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace rsvp::ui {
namespace {

// Cool hues, which leave the warm ones to the heat.
Colour token_colour(Token token) {
  switch (token) {
    case Token::Keyword:
      return {0xb9a3f0};
    case Token::Type:
      return {0x7fc4d8};
    case Token::Number:
      return {0xd9b8a0};
    case Token::String:
      return {0x93c7a0};
    case Token::Comment:
      return {0x6f7b91};
    case Token::Directive:
      return {0x8fa3cf};
    case Token::Plain:
      break;
  }
  return theme::kText;
}

Phrase without_first(Phrase phrase, int columns) {
  for (Span& span : phrase.spans) {
    const int dropped = std::clamp(columns, 0, columns_of(span.text));
    span.text.erase(0, offset_of_character(span.text, static_cast<std::size_t>(dropped)));
    columns -= dropped;
  }
  return phrase;
}

Phrase operands_phrase(std::string_view operands) {
  Phrase phrase;
  const auto is_word = [](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; };
  while (!operands.empty()) {
    const bool in_word = is_word(operands[0]);
    const auto* end = std::ranges::find_if(operands, [&](char c) { return is_word(c) != in_word; });
    const std::string_view part(operands.begin(), end);
    Colour colour = in_word && !part.ends_with("word") && part != "byte" ? theme::kText : theme::kLabel;
    if (std::isdigit(static_cast<unsigned char>(part[0])) != 0) colour = token_colour(Token::Number);
    phrase += Phrase(std::string(part), colour);
    operands.remove_prefix(part.size());
  }
  return phrase;
}

}  // namespace

std::string address_text(ModuleAddress address) {
  return fmt::format("{:x}", address.value);
}

Phrase source_phrase(const CodeListing& listing, const CodeRow& row, int first_column) {
  const SourceFile* source = listing.source_of(row);
  if (source == nullptr) return {};
  const std::string& line = source->text->lines[row.line - 1];
  Phrase phrase;
  source->syntax.for_each_run(row.line - 1, line, [&](std::string_view text, Token token) {
    phrase += Phrase(std::string(text), token_colour(token));
  });
  const std::size_t indent = std::min<std::size_t>(row.indent, line.find_first_not_of(' '));
  return without_first(std::move(phrase), static_cast<int>(indent) + first_column);
}

Phrase instruction_phrase(const Instruction& instruction, int first_column, int columns) {
  const std::string mnemonic = fmt::format("{:<7} ", instruction.mnemonic);
  if (instruction.kind == Instruction::Kind::Undecoded)
    return without_first(faint(mnemonic + instruction.operands), first_column);
  Phrase phrase(mnemonic,
                token_colour(instruction.kind == Instruction::Kind::Plain ? Token::Type : Token::Keyword));
  if (!instruction.target_name.empty()) {
    phrase += figure(shorten_name(instruction.target_name, columns + first_column - phrase.columns()));
  } else if (instruction.target) {
    phrase += plain(address_text(*instruction.target)) +
              label(*instruction.target > instruction.address ? " ↓" : " ↑");
  } else {
    phrase += operands_phrase(instruction.operands);
  }
  return without_first(std::move(phrase), first_column);
}

}  // namespace rsvp::ui
