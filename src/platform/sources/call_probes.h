#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "platform/cpu.h"
#include "platform/process/process.h"
#include "platform/sources/budget.h"

namespace rsvp {

enum class ProbeKind : std::uint8_t {
  Breakpoint,  // a debug register; new threads inherit it
  Uprobe,      // a trap in the code; it needs root, and a new thread gets it at the next take()
};

// An instruction to watch.
struct ProbeSite {
  Address address;
  // The code that it is in. Give it only if an instruction is sure to start there, since a uprobe changes
  // that byte. Without it, only a breakpoint is possible.
  std::optional<CodeMapping> mapping;
  std::size_t stack_bytes = 48;  // to copy at each hit: the return address and five arguments

  bool operator==(const ProbeSite&) const = default;
};

struct ProbeRecord {
  enum class Type : std::uint8_t {
    Placed,   // each hit of the address is reported from now on
    Hit,      // a thread is about to run the instruction
    Removed,  // its hits are no longer reported
    Expired,  // removed by the kernel, at an exec or an exit
    Lost,     // hits of any address may be missing from now until the next record
  };

  Type type = Type::Hit;
  Timestamp time;
  Address address;

  // For a hit.
  ProbeKind kind = ProbeKind::Breakpoint;
  Tid tid;
  Registers registers;
  std::vector<std::byte> stack;  // from the stack pointer up
};

// How many addresses can be watched at once.
struct ProbeCapacity {
  std::size_t breakpoints = 0;
  std::size_t uprobes = 0;
};

// Reports when threads reach given instructions. It never stops a thread, and the kernel removes all probes
// when rsvp ends in any way. It belongs to one thread, and costs nothing until it is used.
class CallProbes {
 public:
  static std::unique_ptr<CallProbes> create(const Process& process, const Budget& budget);
  virtual ~CallProbes() = default;

  // It shrinks as the target gains threads, and after a refusal.
  virtual ProbeCapacity capacity() = 0;

  struct Outcome {
    bool is_placed = false;
    std::string problem;  // with its cause and fix; a probe that is placed may still lack some threads
  };
  virtual Outcome place(const ProbeSite& site, ProbeKind kind) = 0;
  virtual void remove(Address address) = 0;

  // All that has happened up to now, in order of time.
  virtual std::vector<ProbeRecord> take() = 0;
};

}  // namespace rsvp
