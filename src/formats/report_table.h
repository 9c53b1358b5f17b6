#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/comparison/change.h"

namespace rsvp {

// A section that is the same plain table in the text and in the HTML report.
struct ReportTable {
  struct Column {
    enum class Kind : std::uint8_t { Number, Word, Module, Name };  // a name gets the room that is left

    std::string_view heading;
    Kind kind = Kind::Number;
  };
  struct Cell {
    std::string text;
    std::optional<Change> change;  // that colours it
  };

  std::string_view id;
  std::string_view title;
  std::string remark;
  std::vector<Column> columns;
  std::vector<std::vector<Cell>> rows;
  std::vector<std::string> notes;  // sentences
};

}  // namespace rsvp
