#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/address.h"
#include "model/ids.h"

namespace rsvp {

// An executable, a shared library, or a pseudo-module such as [vdso] or [jit].
struct Module {
  enum class Kind : std::uint8_t {
    File,
    Jit,
    System,  // the system maps it without a file, as it does the vdso
    Kernel,
    Unknown,
    Script,  // a Python source file
  };

  std::string name;  // the file's name alone
  std::string path;
  std::string build_id;            // hexadecimal; empty if there is none
  std::int64_t modified_at = 0;    // seconds since 1970; 0 if unknown. A script has its process's start
  FunctionId unnamed_code;         // for addresses that have no name, or none yet
  bool awaits_debug_data = false;  // until DebugDataRead, missing lines may still arrive
  Kind kind = Kind::File;
};

struct Function {
  std::string name;  // without template and function parameters
  std::string full_name;
  ModuleId module;
  bool unnamed = false;  // the name is only an address, such as libfoo.so+0x1a40
};

// One level of an address's inline chain, with the line that is running in it.
struct SourceFrame {
  FunctionId function;
  FileId file;  // none without line information
  std::uint32_t line = 0;

  bool operator==(const SourceFrame&) const = default;
};

// Each of these names a module and its one function, which stand for no code.
inline constexpr std::string_view kGilName = "[GIL]";
inline constexpr std::string_view kUnknownScriptName = "[python]";

// An instruction that was seen on a stack. For a caller, the address lies inside its call instruction. In a
// script it is the line.
struct Location {
  ModuleId module;
  ModuleAddress address;
  std::vector<SourceFrame> frames;  // the real function, then those inlined into it; never empty
  bool is_hidden = false;  // an interpreter's own, on a stack that has the frames of the script that it runs
};

}  // namespace rsvp
