#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "platform/python/walk_state.h"

namespace rsvp {

// How a frame says which instruction it is at.
enum class PythonInstruction : std::uint8_t { ByteOffset, WordOffset, Pointer };

enum class PythonLineFormat : std::uint8_t { Increments, Ranges, Locations };

// Where an instance of a Python class has the values of its attributes, for as long as it needs no dict.
enum class PythonAttributes : std::uint8_t { AlwaysInDict, BeforeDict, InPlaceOfDict, AfterObject };

// All that differs between the versions of CPython. Offsets are in bytes. A test checks them against each
// version's headers.
struct PythonVersion {
  int minor = 0;
  PythonLayout walk{};
  PythonInstruction instruction = PythonInstruction::Pointer;
  PythonLineFormat line_format = PythonLineFormat::Locations;
  unsigned code_first_line = 0;
  unsigned code_instructions = 0;  // for PythonInstruction::Pointer
  unsigned frame_locals = 0;
  PythonAttributes attributes = PythonAttributes::AfterObject;
  unsigned type_shared_keys = 0;

  bool has_qualified_names() const { return walk.code_name != walk.code_short_name; }
};

inline constexpr int kOldestPython = 9;
inline constexpr int kNewestPython = 14;

// Nothing for a version that is not known.
std::optional<PythonVersion> python_version(int minor);

// From 3.13 on, _PyRuntime begins with _Py_DebugOffsets, which also shows what a patch release or the options
// of a build have moved. These take that variable's bytes.
bool is_free_threaded(std::span<const std::byte> runtime);
void apply_debug_offsets(std::span<const std::byte> runtime, PythonVersion& version);

}  // namespace rsvp
