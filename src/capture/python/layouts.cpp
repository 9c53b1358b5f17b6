#include "capture/python/layouts.h"

#include <algorithm>
#include <array>

#include "symbols/byte_reader.h"

namespace rsvp {
namespace {

constexpr PythonVersion kPython39{.minor = 9,
                                  .walk = {.runtime_interpreters = 32,
                                           .interpreter_next = 0,
                                           .interpreter_threads = 8,
                                           .runtime_gil = 352,
                                           .thread_next = 8,
                                           .thread_id = 176,
                                           .thread_frame = 24,
                                           .frame_bytes = 112,
                                           .frame_previous = 24,
                                           .frame_code = 32,
                                           .frame_instruction = 104,
                                           .frame_generator = 96,
                                           .generator_link = 88,
                                           .code_file = 104,
                                           .code_short_name = 112,
                                           .code_name = 112,
                                           .code_lines = 120,
                                           .ascii_header = 48,
                                           .text_header = 72},
                                  .instruction = PythonInstruction::ByteOffset,
                                  .line_format = PythonLineFormat::Increments,
                                  .code_first_line = 40,
                                  .frame_locals = 360,
                                  .attributes = PythonAttributes::AlwaysInDict};

constexpr PythonVersion kPython310 = [] {
  PythonVersion version = kPython39;
  version.minor = 10;
  version.walk.frame_instruction = 96;
  version.walk.frame_generator = 88;
  version.walk.generator_link = 80;
  version.instruction = PythonInstruction::WordOffset;
  version.line_format = PythonLineFormat::Ranges;
  version.frame_locals = 352;
  return version;
}();

constexpr PythonVersion kPython311{.minor = 11,
                                   .walk = {.runtime_interpreters = 40,
                                            .interpreter_next = 0,
                                            .interpreter_threads = 16,
                                            .runtime_gil = 360,
                                            .thread_next = 8,
                                            .thread_id = 152,
                                            .thread_frame = 56,
                                            .cframe_frame = 8,
                                            .cframe_previous = 16,
                                            .frame_bytes = 72,
                                            .frame_previous = 48,
                                            .frame_code = 32,
                                            .frame_instruction = 56,
                                            .frame_entry_mark = 68,
                                            .least_entry_mark = 1,
                                            .frame_owner = 69,
                                            .generator_link = 24,
                                            .code_file = 112,
                                            .code_short_name = 120,
                                            .code_name = 128,
                                            .code_lines = 136,
                                            .ascii_header = 48,
                                            .text_header = 72},
                                   .code_first_line = 72,
                                   .code_instructions = 184,
                                   .frame_locals = 72,
                                   .attributes = PythonAttributes::BeforeDict,
                                   .type_shared_keys = 872};

constexpr PythonVersion kPython312{.minor = 12,
                                   .walk = {.runtime_interpreters = 40,
                                            .interpreter_next = 0,
                                            .interpreter_threads = 72,
                                            .interpreter_gil = 384,
                                            .thread_next = 8,
                                            .thread_id = 136,
                                            .thread_frame = 56,
                                            .cframe_frame = 0,
                                            .cframe_previous = 8,
                                            .frame_bytes = 72,
                                            .frame_previous = 8,
                                            .frame_code = 0,
                                            .frame_instruction = 56,
                                            .frame_entry_mark = 70,
                                            .least_entry_mark = 3,
                                            .is_entry_a_record = 1,
                                            .frame_owner = 70,
                                            .generator_link = 24,
                                            .code_file = 112,
                                            .code_short_name = 120,
                                            .code_name = 128,
                                            .code_lines = 136,
                                            .ascii_header = 40,
                                            .text_header = 56,
                                            .has_code_versions = 1},
                                   .code_first_line = 68,
                                   .code_instructions = 192,
                                   .frame_locals = 72,
                                   .attributes = PythonAttributes::InPlaceOfDict,
                                   .type_shared_keys = 880};

// apply_debug_offsets() replaces the rest.
constexpr PythonVersion kPython313 = [] {
  PythonVersion version = kPython312;
  version.minor = 13;
  version.walk.cframe_previous = 0;
  version.attributes = PythonAttributes::AfterObject;
  return version;
}();

constexpr PythonVersion kPython314 = [] {
  PythonVersion version = kPython313;
  version.minor = 14;
  version.walk.frame_bytes = 80;
  return version;
}();

constexpr std::array kPythonVersions{kPython39, kPython310, kPython311, kPython312, kPython313, kPython314};
static_assert(kPythonVersions.front().minor == kOldestPython &&
              kPythonVersions.back().minor == kNewestPython);

// Where some fields of _Py_DebugOffsets are, in words. The others that are used follow these.
struct DebugOffsetPlaces {
  std::size_t gil;
  std::size_t thread_next;
  std::size_t frame_previous;
  std::size_t code_file;
};

bool has_debug_offsets(std::span<const std::byte> runtime) {
  return as_text(runtime).starts_with("xdebugpy");
}

unsigned debug_word(std::span<const std::byte> runtime, std::size_t index) {
  return static_cast<unsigned>(value_at<std::uint64_t>(runtime, index * sizeof(std::uint64_t)));
}

}  // namespace

std::optional<PythonVersion> python_version(int minor) {
  const auto* found = std::ranges::find(kPythonVersions, minor, &PythonVersion::minor);
  return found == kPythonVersions.end() ? std::nullopt : std::optional(*found);
}

bool is_free_threaded(std::span<const std::byte> runtime) {
  return has_debug_offsets(runtime) && debug_word(runtime, 2) != 0;
}

void apply_debug_offsets(std::span<const std::byte> runtime, PythonVersion& version) {
  if (!has_debug_offsets(runtime)) return;
  const auto word = [runtime](std::size_t index) { return debug_word(runtime, index); };
  const auto [gil, thread, frame, code] =
      version.minor == 13 ? DebugOffsetPlaces{14, 21, 29, 35} : DebugOffsetPlaces{15, 24, 32, 40};
  PythonLayout& walk = version.walk;
  walk.runtime_interpreters = word(5);
  walk.interpreter_next = word(8);
  walk.interpreter_threads = word(9);
  walk.interpreter_gil = word(gil);
  walk.thread_next = word(thread);
  walk.thread_frame = word(thread + 2);
  walk.thread_id = word(thread + 3);
  walk.frame_previous = word(frame);
  walk.frame_code = word(frame + 1);
  walk.frame_instruction = word(frame + 2);
  version.frame_locals = word(frame + 3);
  walk.frame_entry_mark = walk.frame_owner = word(frame + 4);
  walk.code_file = word(code);
  walk.code_short_name = word(code + 1);
  walk.code_name = word(code + 2);
  walk.code_lines = word(code + 3);
  version.code_first_line = word(code + 4);
  version.code_instructions = word(code + 8);
}

}  // namespace rsvp
