#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/time.h"
#include "platform/cpu.h"
#include "platform/process/process.h"

namespace rsvp {

// A sampled call of an allocator, or the end of what such a call gave.
struct HeapRecord {
  enum class Kind : std::uint8_t {
    Started,  // the preloaded sampler is in this process, which has no blocks yet
    Allocated,
    Mapped,
    Freed,
    Unmapped,  // any range, sampled or not
  };

  Kind kind = Kind::Allocated;
  // It rises with time. The end of a block may be reported late, and then concerns no block that is newer.
  std::uint64_t order = 0;
  Timestamp time;
  Pid pid;
  Tid tid;
  Address address;  // 0 for a block whose end will not be reported
  std::uint64_t size = 0;
  Range<Address> moved_to;  // of a range that was remapped

  // The rest is for the two kinds that allocate.
  double chance = 1;  // with which the call was sampled
  Address caller;     // its return address
  Registers registers;
  std::vector<std::byte> stack;  // from the stack pointer up; empty if there was no room
  ScriptStack script;
};

struct HeapPace {
  std::uint64_t least_interval = 0;    // bytes for each sample, on average
  unsigned most_samples_a_second = 1;  // for each of three classes of size
};

// Samples allocations in all processes that it covers. It belongs to one thread.
class HeapSource {
 public:
  virtual ~HeapSource() = default;

  virtual void set_pace(HeapPace pace) = 0;
  // Appends the new records in their order. Returns how many have been lost since the last call.
  virtual std::uint64_t take(std::vector<HeapRecord>& into) = 0;
};

class PreloadRefused : public Error {
 public:
  PreloadRefused(const std::string& why, bool probes_can_work) : Error(why), allows_probes(probes_can_work) {}

  bool allows_probes;
};

// A library that a launched program loads ahead of its allocator, and passes on to its children. The program
// runs on unharmed when this ends, or rsvp is killed.
class PreloadedSampler : public HeapSource {
 public:
  // Throws PreloadRefused, in words that can follow "since".
  static std::unique_ptr<PreloadedSampler> for_program(const std::string& path);

  // For the program's environment, as NAME=value.
  virtual std::vector<std::string> variables() const = 0;
  // Before it starts.
  virtual void leave_out_children_of(Pid pid) = 0;
  // The most that the sampler has added to the resident size of a process.
  virtual std::uint64_t resident_bytes() const = 0;
};

inline constexpr std::string_view kPreloadedSampleFunction = "rsvp_note_sample";

// What a probe is on: the entry of a function with the arguments of one of these, or any return instruction.
enum class AllocatorCall : std::uint8_t {
  Malloc,
  Calloc,
  Realloc,
  ReallocArray,
  Memalign,
  PosixMemalign,
  Mmap,
  Return,
  ReturnThroughMemset,  // the jump with which calloc ends; memset returns its first argument
  // These only end blocks, so bursts do without them.
  Free,
  Munmap,
  Mremap,
  // The preloaded sampler has taken a sample, whose order is the argument. It leaves Python's frames to the
  // probe, which unlike it can follow a bad pointer without harm.
  PreloadedSample,
};

struct AllocatorSite {
  Address address;
  AllocatorCall call = AllocatorCall::Return;
  bool is_emulated = false;  // by the kernel, which costs far less than to single-step the instruction
};

// Uprobes on an allocator, sampled in BPF. They change no return address, and the kernel removes them when
// rsvp ends in any way.
class HeapProbes : public HeapSource {
 public:
  // Throws Error with what is lacking, in words that can follow "since".
  static std::unique_ptr<HeapProbes> load();

  // An instruction must start at each site, all of which lie in that mapping. Throws Error as load() does.
  virtual void add(const Process& process, const CodeMapping& mapping, std::vector<AllocatorSite> sites) = 0;
  virtual void remove(Pid pid) = 0;

  virtual void set_python(Pid pid, const std::optional<PythonRuntime>& runtime) = 0;
  // For a record of the last take(), be it this source's or the preloaded sampler's.
  virtual ScriptStack take_script(const HeapRecord& record) = 0;

  // What all traps so far have cost the target, by the time that such traps take in rsvp itself.
  virtual Duration cost() const = 0;
  // From now on the probes are in place for only a few milliseconds at a time, and no block's end is
  // reported. A record's chance includes that of falling into a burst.
  virtual void keep_to_bursts() = 0;
};

}  // namespace rsvp
