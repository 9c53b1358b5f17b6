#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "model/code.h"
#include "model/ids.h"
#include "model/process.h"
#include "model/sampling.h"
#include "model/time.h"

// Everything rsvp learns about a target. An id is always introduced by its own event before another event
// uses it. Text in events comes from the target and is not yet safe to print.
namespace rsvp {

// The first event of a run, and again after an exec.
struct TargetFound {
  Target target;
};

struct TargetExited {
  ExitStatus status;
};

struct SamplingChanged {
  Sampling sampling;
};

struct ModuleFound {
  ModuleId id;
  Module module;
};

// May come again for the same id, with a better name.
struct FunctionFound {
  FunctionId id;
  Function function;
};

struct FileFound {
  FileId id;
  std::string path;
};

struct LocationFound {
  LocationId id;
  ModuleId module;
  ModuleAddress address;
};

// May come again for the same id, as better debug data arrives.
struct LocationNamed {
  LocationId id;
  std::vector<SourceFrame> frames;
};

// Ids rise from one of these events to the next.
struct ThreadFound {
  ThreadId id;
  Tid tid;
  std::string name;
  bool born_during_run = false;
};

struct ThreadRenamed {
  ThreadId id;
  std::string name;
};

// Sent at each reading while a thread uses CPU time, and once more when it has ceased to.
struct ThreadRead {
  ThreadId id;
  ThreadState state = ThreadState::Unknown;
  Duration cpu_time{};  // used since the thread's last reading
  Duration interval{};  // the time since that reading
};

// Where a blocked thread sits. This is no sample: it weighs nothing.
struct ThreadSeenBlocked {
  ThreadId id;
  std::vector<LocationId> stack;  // root first; may lack its outer frames
};

struct ThreadEnded {
  ThreadId id;
};

struct Sample {
  ThreadId thread;
  Duration weight{};
  std::vector<LocationId> stack;  // root first; never empty
  StackEnd end = StackEnd::Entry;
};

struct SamplesLost {
  std::uint64_t count = 0;
  LossReason reason = LossReason::KernelBuffer;
};

struct ResourcesRead {
  Resources resources;
};

// The part of the window or report that a warning concerns.
enum class Topic : std::uint8_t { Sampling, Cpu, Io, Threads, Stacks, Names, Source };

// Something rsvp cannot deliver, in one line that gives the cause and the cure.
struct Warning {
  Topic topic = Topic::Sampling;
  std::string text;

  bool operator==(const Warning&) const = default;
};

struct Event {
  Timestamp time;
  std::variant<TargetFound, TargetExited, SamplingChanged, ModuleFound, FunctionFound, FileFound,
               LocationFound, LocationNamed, ThreadFound, ThreadRenamed, ThreadRead, ThreadSeenBlocked,
               ThreadEnded, Sample, SamplesLost, ResourcesRead, Warning>
      what;
};

using Events = std::vector<Event>;
using EventSink = std::function<void(Events)>;

}  // namespace rsvp
