#pragma once

#include <optional>
#include <string>
#include <vector>

#include "capture/python/layouts.h"
#include "symbols/binary_file.h"

namespace rsvp {

// What a binary shows of the Python in it. The symbols that it exports are enough.
struct PythonInterpreter {
  // In words that can follow "since". If there are any, the rest is not filled in.
  std::string why_unreadable;
  PythonVersion version;
  ModuleAddress runtime;
  std::vector<CodeRange> evaluation;  // _PyEval_EvalFrameDefault, with its cold parts

  // A program that has Python linked into it has code of its own in the same binary, and then the
  // interpreter's functions are known only by their names.
  bool fills_its_binary = true;
  std::vector<CodeRange> functions;  // otherwise
  std::vector<CodeRange> collector;  // garbage collection is worth showing

  bool evaluates_at(ModuleAddress address) const;
  // Whether code of its binary is the interpreter's own.
  bool hides(ModuleAddress address) const;
};

// Such as python3.13 and libpython3.13.so.
bool is_named_as_python(std::string_view path);

std::optional<PythonInterpreter> find_python(const BinaryFile& file, std::string_view file_name);

}  // namespace rsvp
