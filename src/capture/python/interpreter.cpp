#include "capture/python/interpreter.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "symbols/byte_reader.h"

namespace rsvp {
namespace {

bool is_in_any(const std::vector<CodeRange>& ranges, ModuleAddress address) {
  return std::ranges::any_of(ranges, [address](const CodeRange& range) { return range.contains(address); });
}

// As PY_VERSION_HEX has it.
struct PythonRelease {
  int minor = 0;
  bool is_final = true;  // or a candidate, whose layouts no longer change
};

// Py_Version came with 3.11. The two versions before are known by a function that each has added.
PythonRelease release_of(const BinaryFile& file) {
  if (const auto variable = file.variable_named("Py_Version")) {
    const auto hex = value_at<std::uint32_t>(file.bytes_at(*variable), 0);
    return {static_cast<int>(hex >> 16U & 0xffU), (hex & 0xf0U) >= 0xc0U};
  }
  PythonRelease release;
  file.for_each_function([&](std::string_view symbol, CodeRange /*code*/) {
    if (symbol == "PyCMethod_New") release.minor = std::max(release.minor, 9);
    if (symbol == "PyIter_Send") release.minor = 10;
  });
  return release;
}

PythonInterpreter unreadable(std::string_view what) {
  return {.why_unreadable = fmt::format("it is {}, and rsvp reads the usual builds of CPython 3.{} to 3.{}",
                                        what, kOldestPython, kNewestPython)};
}

void find_own_code(const BinaryFile& file, PythonInterpreter& python) {
  file.for_each_function([&](std::string_view symbol, CodeRange code) {
    if (symbol.starts_with("gc_collect") || symbol.starts_with("_PyGC_Collect") ||
        symbol.substr(0, symbol.find('.')) == "collect") {
      python.collector.push_back(code);
    } else if (!python.fills_its_binary && (symbol.starts_with("Py") || symbol.starts_with("_Py"))) {
      python.functions.push_back(code);
    }
  });
}

}  // namespace

bool PythonInterpreter::evaluates_at(ModuleAddress address) const {
  return is_in_any(evaluation, address);
}

bool PythonInterpreter::hides(ModuleAddress address) const {
  return fills_its_binary ? !is_in_any(collector, address)
                          : evaluates_at(address) || is_in_any(functions, address);
}

bool is_named_as_python(std::string_view path) {
  return file_name_of(path).find("python") != std::string_view::npos;
}

std::optional<PythonInterpreter> find_python(const BinaryFile& file, std::string_view file_name) {
  CodeRange evaluation;
  bool is_pypy = false;
  bool is_cpython = false;
  file.for_each_function([&](std::string_view symbol, CodeRange code) {
    if (code.size() == 0) return;
    if (symbol == "_PyEval_EvalFrameDefault") evaluation = code;
    is_cpython = is_cpython || symbol == "PyEval_EvalFrameEx";
    is_pypy = is_pypy || symbol == "pypy_main_startup";
  });
  if (is_pypy) return unreadable("PyPy");
  if (!is_cpython && evaluation.size() == 0) return std::nullopt;

  const auto [minor, is_final] = release_of(file);
  const auto runtime = file.variable_named("_PyRuntime");
  const std::optional<PythonVersion> version = python_version(minor);
  if (minor < kOldestPython) return unreadable(fmt::format("older than 3.{}", kOldestPython));
  if (!version) return unreadable(fmt::format("Python 3.{}", minor));
  if (!is_final) return unreadable(fmt::format("an alpha or beta of Python 3.{}", minor));
  if (!runtime || evaluation.size() == 0) return unreadable("a build that does not export _PyRuntime");
  if (is_free_threaded(file.bytes_at(*runtime))) return unreadable("a free-threaded build");

  PythonInterpreter python{.version = *version,
                           .runtime = *runtime,
                           .evaluation = {evaluation},
                           .fills_its_binary = is_named_as_python(file_name)};
  apply_debug_offsets(file.bytes_at(*runtime), python.version);
  // The later versions are merged by address, so only these need every part.
  if (const auto exits = version->walk.least_entry_mark == 0 ? file.exits(evaluation) : std::nullopt)
    python.evaluation = exits->parts;
  find_own_code(file, python);
  return python;
}

}  // namespace rsvp
