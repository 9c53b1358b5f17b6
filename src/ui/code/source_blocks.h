#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ui/code/syntax.h"

namespace rsvp::ui {

// An inclusive range of lines, counted from 1.
struct LineSpan {
  std::uint32_t first = 0;
  std::uint32_t last = 0;

  bool holds(const LineSpan& other) const { return first <= other.first && other.last <= last; }
  bool operator==(const LineSpan&) const = default;
};

// The bodies of a file's functions, found by their braces or indents, since debug data does not say where
// they end.
class SourceBlocks {
 public:
  struct Block {
    LineSpan lines;  // from the first line of its heading
    std::uint32_t brace_line = 0;
    bool is_closure = false;
  };

  SourceBlocks(std::span<const std::string> lines, const Syntax& syntax);

  // The function with samples on these lines. `declared_at` is 0 if debug data does not tell, and then
  // `may_be_closure` decides between a closure and the function around it.
  std::optional<LineSpan> function_around(LineSpan sampled, std::uint32_t declared_at,
                                          bool may_be_closure) const;

 private:
  std::vector<Block> blocks_;  // an inner one before the one around it
};

}  // namespace rsvp::ui
