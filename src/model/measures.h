#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace rsvp {

// What a profile measures.
enum class Mode : std::uint8_t { Cpu, Wait, Wall, Memory, Heap, Allocations };

// A measure is either time, which comes from samples and waits, or an amount, which comes from StackCounted
// events or from the heap's blocks. The history, the queries, the views and the reports know no more of it
// than its row here.
struct Measure {
  Mode mode;
  std::string_view name;          // as --mode takes it and the JSON report gives it
  std::string_view title = name;  // as people read it
  std::string_view help = name;   // in --help
  bool has_running = false;
  bool has_waits = false;
  bool is_of_blocks = false;  // a count is then a byte, and capture takes them only when it is asked to
  std::string_view noun = "sample";  // for one of its counts
  std::string_view short_noun = "sample";
  std::string_view unit;       // what a count stands for; for time, after "1 ms of"
  std::string_view why_empty;  // a sentence
  std::string_view note;       // likewise, for the top of a report; may be empty
  std::string_view pprof_type = name;
  std::string_view pprof_unit = "nanoseconds";

  constexpr bool is_time() const { return has_running || has_waits; }
};

// In the order of Mode.
inline constexpr std::array kMeasures{
    Measure{.mode = Mode::Cpu,
            .name = "cpu",
            .has_running = true,
            .unit = "CPU time",
            .why_empty = "No samples: the threads used next to no CPU time."},
    Measure{.mode = Mode::Wait,
            .name = "wait",
            .has_waits = true,
            .unit = "waiting",
            .why_empty = "No samples: the threads were idle, or were not seen waiting."},
    Measure{.mode = Mode::Wall,
            .name = "wall",
            .help = "wall (both)",
            .has_running = true,
            .has_waits = true,
            .unit = "running or waiting",
            .why_empty = "No samples: the threads were idle, or were not seen waiting."},
    Measure{.mode = Mode::Memory,
            .name = "memory",
            .title = "page faults",
            .help = "memory (page faults)",
            .noun = "page fault",
            .short_noun = "fault",
            .unit = "one page fault",
            .why_empty = "No page faults were seen.",
            .note = "A fault falls on the code that first touches a page, not on the code that allocates or "
                    "keeps it, so this does not find leaks: --mode heap does.",
            .pprof_type = "page_faults",
            .pprof_unit = "count"},
    Measure{.mode = Mode::Heap,
            .name = "heap",
            .help = "heap (bytes still held)",
            .is_of_blocks = true,
            .noun = "byte",
            .short_noun = "byte",
            .unit = "one byte still held",
            .why_empty = "None of the blocks that were seen is still held.",
            .pprof_type = "inuse_space",
            .pprof_unit = "bytes"},
    Measure{.mode = Mode::Allocations,
            .name = "allocations",
            .help = "allocations (bytes, freed or not)",
            .is_of_blocks = true,
            .noun = "byte",
            .short_noun = "byte",
            .unit = "one byte allocated",
            .why_empty = "No allocation was seen.",
            .pprof_type = "alloc_space",
            .pprof_unit = "bytes"},
};

constexpr const Measure& measure_of(Mode mode) {
  return kMeasures.at(static_cast<std::size_t>(mode));
}

}  // namespace rsvp
