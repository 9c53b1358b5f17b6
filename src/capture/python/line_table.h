#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "capture/python/layouts.h"

namespace rsvp {

// Which line each instruction of one code object is from.
class PythonLineTable {
 public:
  PythonLineTable(PythonLineFormat format, std::span<const std::byte> table, std::int32_t first_line);

  // By its offset in bytes. An instruction that is from no line counts for the line before it, and a frame
  // that has not begun for the first.
  std::uint32_t line_at(std::int64_t offset) const;

 private:
  struct Row {
    std::int64_t begin;
    std::int64_t line;
  };

  void add(std::int64_t begin, std::int64_t change);

  std::vector<Row> rows_;
};

}  // namespace rsvp
