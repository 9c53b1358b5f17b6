#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace rsvp {

// The classes and functions of a source file. Before Python 3.11, code does not know its qualified name.
class PythonOutline {
 public:
  explicit PythonOutline(std::string_view source);

  // `name` itself, unless the source has that code at that line.
  std::string qualified_name(const std::string& name, std::uint32_t first_line) const;

 private:
  struct Definition {
    std::string name;
    std::string qualified_name;
    bool is_class = false;
    std::size_t indent = 0;
    std::uint32_t first_line = 0;  // with its decorators
    std::uint32_t own_line = 0;
    std::uint32_t body_line = 0;  // 0 if the body is on the heading's own lines
    std::uint32_t end_line = UINT32_MAX;
    std::vector<std::string> globals;  // what it defines under these names is not local to it

    std::string qualify(std::string_view inner) const {
      if (std::ranges::count(globals, inner) > 0) return std::string(inner);
      return qualified_name + (is_class ? "." : ".<locals>.") + std::string(inner);
    }
  };

  void add_statement(std::string_view text, std::size_t indent, std::uint32_t line);
  void add_globals(std::string code);

  std::vector<Definition> definitions_;  // by line
  std::vector<std::size_t> open_;
  std::uint32_t decorated_from_ = 0;
};

}  // namespace rsvp
