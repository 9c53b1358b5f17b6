#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/time.h"
#include "model/code.h"
#include "model/frames.h"
#include "model/heap.h"
#include "model/ids.h"
#include "model/incident.h"
#include "model/locks.h"
#include "model/measures.h"
#include "model/origin.h"
#include "model/process.h"
#include "model/sampling.h"
#include "model/scheduling.h"
#include "model/sockets.h"
#include "model/warning.h"

// Everything rsvp learns about a target. An id is always introduced by its own event before another event
// uses it. Text in events comes from the target and is not yet safe to print.
namespace rsvp {

// The first event about a process, and again after an exec. The root's is the first of the run, and each new
// process has the next id.
struct ProcessFound {
  Target target;
  ProcessId id = kRootProcess;
  ProcessId parent;                 // none if that is not profiled
  std::string name;                 // as ps shows it; empty in an old recording
  bool created_during_run = false;  // the event's time is then that of its fork, and its counters start at 0
};

// An old recording has none. It comes again where the date may have moved, as it does while a laptop sleeps.
struct OriginRead {
  Origin origin;
};

// What --watch wrote this recording for.
struct IncidentFound {
  Incident incident;
};

// It follows a ProcessFound, and can hold secrets.
struct CommandLineRead {
  ProcessId process;
  std::vector<std::string> arguments;
};

// Its threads end with it, and the run with the last process.
struct ProcessExited {
  ExitStatus status;
  ProcessId process = kRootProcess;
  bool has_last_counters =
      true;  // otherwise it was gone before they could be read, and used more than they say
};

// rsvp has paused or resumed the target. This may arrive before events with earlier times.
struct TargetPaused {
  bool is_paused = true;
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
  bool is_hidden = false;  // as in Location
};

// May come again for the same id, as better debug data arrives.
struct LocationNamed {
  LocationId id;
  std::vector<SourceFrame> frames;
};

// The module's debug data, if it has any, has been applied to all its locations so far.
struct DebugDataRead {
  ModuleId module;
};

// Ids rise from one of these events to the next.
struct ThreadFound {
  ThreadId id;
  Tid tid;
  std::string name;
  bool created_during_run = false;
  ProcessId process = kRootProcess;
};

struct ThreadRenamed {
  ThreadId id;
  std::string name;
};

// Sent at each poll while a thread uses CPU time, and once more after it has stopped doing so.
struct ThreadRead {
  ThreadId id;
  ThreadState state = ThreadState::Unknown;
  Duration cpu_time{};  // used since the thread's last ThreadRead
  Duration interval{};  // the time since then
};

// The stack of a blocked thread. It is not a sample, and has no weight.
struct ThreadSeenBlocked {
  ThreadId id;
  std::vector<LocationId> stack;   // root first
  StackEnd end = StackEnd::Entry;  // an old recording does not say when outer frames are lacking
  WaitKind kind = WaitKind::Unknown;
  ObjectId object;  // what it waits on, if that is known
};

struct ThreadEnded {
  ThreadId id;
};

struct Sample {
  ThreadId thread;
  Duration weight{};
  std::vector<LocationId> stack;  // root first; never empty
  StackEnd end = StackEnd::Entry;
  std::vector<LocationId> kernel_stack;  // called from `stack`, outermost first; usually empty
};

// An amount of a measure other than time, such as a number of page faults, and its stack.
struct StackCounted {
  ThreadId thread;  // none for what was counted but not sampled: its stack is kNoStackLocation
  std::uint64_t amount = 1;
  std::vector<LocationId> stack;  // root first; never empty
  StackEnd end = StackEnd::Entry;
  Mode measure = Mode::Memory;
};

// Before the first block.
struct HeapWatchChanged {
  HeapWatch watch;
};

// A sampled block of the heap, or a sampled anonymous mapping. Ids rise from one of these events to the next.
// It is a state until the block is freed.
struct BlockAllocated {
  BlockId id;
  ThreadId thread;
  std::uint64_t size = 1;
  std::uint64_t bytes = 1;        // that it stands for: its size, divided by the chance of its being sampled
  std::vector<LocationId> stack;  // root first; never empty
  StackEnd end = StackEnd::Entry;
  bool is_followed = true;  // otherwise its free will not be seen, and it never counts as held
  bool is_new =
      true;  // otherwise it was counted before: it is what is left of a mapping, or older than the recording
};

// Its block may be unknown, if that event was dropped.
struct BlockFreed {
  BlockId id;
  bool is_gone_with_all =
      false;  // not by the program: its process has ended or run another, or is no longer followed
};

struct SamplesLost {
  std::uint64_t count = 0;
  LossReason reason = LossReason::KernelBuffer;
};

// One process's own counters. Where there are several, an idle one is not read again.
struct ResourcesRead {
  Resources resources;
  ProcessId process = kRootProcess;
};

// The counters of all processes together, ended ones included. Until the first of these, the root is the
// only process, and its counters are the totals. These continue them.
struct TotalsRead {
  Resources resources;
};

// Fewer were an icon or a splash screen, drawn before the program's real loop began.
inline constexpr std::uint64_t kFramesWorthKeeping = 10;

// Before a source's first frame.
struct FrameSourceChanged {
  FrameSource source;
  bool starts_over = true;             // its frames are not comparable with the earlier ones
  bool was_watched_all_along = false;  // from the moment that rsvp found its code
};

// The frame began when the one before it ended.
struct FrameEnded {
  ThreadId thread;
  Duration expected{};  // zero unless a marker gave it
};

// Some frame ends were missed, so the length of the next frame is unknown.
struct FramesLost {
  std::uint64_t count = 0;  // zero if unknown
};

struct SceneBegan {
  std::string name;
};

struct SceneEnded {
  std::string name;
};

enum class TransactionSource : std::uint8_t { Markers, Function, Input, Startup, Socket, EventLoop };

// Keys are per source. If a key begins again before it has ended, its first transaction is unfinished.
struct TransactionBegan {
  TransactionSource source = TransactionSource::Markers;
  TransactionKey key;
  ThreadId thread;
  std::string name;
  std::optional<LocationId> caller;  // of a function: the frame that is on the stack while the call lasts
};

// A function's call has jumped to another function, which replaces it on the stack until the call ends.
struct TailCalled {
  TransactionKey key;
};

// Where a function whose calls are transactions is, so that a call can be recognised on a stack.
struct FunctionWatched {
  std::string name;
  std::vector<LocationId> entries;
  bool has_probes = false;  // each call from now on has its TransactionBegan
  ProcessId process = kRootProcess;
};

struct TransactionEnded {
  TransactionSource source = TransactionSource::Markers;
  TransactionKey key;
  ThreadId thread;
};

// Beginnings, ends or hand-offs were missed, so this source's open transactions cannot be trusted.
struct TransactionsLost {
  TransactionSource source = TransactionSource::Markers;
  std::optional<ProcessId> process;  // nothing for all of them
};

// Begins a transaction that the next frame ends.
struct InputSeen {
  ThreadId thread;
  std::string name;  // "key press", or the function that the user named
};

// The thread's latest input of this name has turned out to be none: its key was a modifier.
struct InputWithdrawn {
  ThreadId thread;
  std::string name;
};

// An asynchronous call, and the start of its callback.
struct HandedOff {
  HandoffKey key;
  ThreadId thread;
};

struct TakenUp {
  HandoffKey key;
  ThreadId thread;
};

struct ObjectFound {
  ObjectId id;
  std::string name;  // "port 6379", "127.0.0.1:5432", a path or a symbol
};

// In order of time, though a write can come late. Only processes that accept connections have them.
struct SocketsUsed {
  std::vector<SocketUse> uses;
};

// The threads that have waited for a while for a lock with a known owner. They were all blocked at one
// moment, and the owners are those of that moment.
struct LockWaitsRead {
  std::vector<LockWait> waits;
};

struct WaitTracingChanged {
  WaitTracing tracing;
};

struct ExternalProcessFound {
  ExternalProcessId id;
  Pid pid;
  std::string name;
  bool is_kernel_thread = false;
};

// In order of time for each thread. They are batched because there are so many.
struct ThreadsSwitched {
  std::vector<Switch> switches;
};

// Describes the wait that a thread is in at the event's time. The switch that began the wait was sent
// earlier. A second event for the same wait refines the first.
struct WaitSeen {
  ThreadId thread;
  WaitKind kind = WaitKind::Unknown;
  std::vector<LocationId> stack;  // root first; empty if only the kind is known
  StackEnd end = StackEnd::Entry;
  bool by_polling = false;  // long waits are then likelier to be seen than short ones
  ObjectId object;          // what it waits on, if that is known
  LockKey lock;             // if it may be for a mutex or a reader-writer lock
  ThreadId gil_holder;      // of a wait for the GIL, or the thread itself if it has kept the GIL
};

// Where the target received the signal that killed it. It precedes ProcessExited.
struct ThreadFailed {
  ThreadId thread;
  std::vector<LocationId> stack;  // root first
  StackEnd end = StackEnd::Entry;
  bool inferred = false;  // the thread's last known stack, not one taken at the signal
};

// A watermark: all samples, switches, frames and markers up to the event's time have been sent. Between
// watermarks, the events of different sources are not ordered.
struct CaughtUp {
  bool is_last = false;  // capture is over
};

// The warning no longer holds.
struct WarningWithdrawn {
  Warning warning;
};

// For how long an event matters to those after it.
enum class Lifetime : std::uint8_t {
  Definition,  // for ever. It introduces an id, and belongs to no moment of the run
  State,       // until the next one of its kind about the same thread or process
  Moment,
};

// What becomes of an event when its reader falls too far behind.
enum class OnBacklog : std::uint8_t { Keep, Drop };

template <class What, Lifetime ItsLifetime, OnBacklog ItsOnBacklog>
struct EventKind {
  using Type = What;
  static constexpr Lifetime kLifetime = ItsLifetime;
  static constexpr OnBacklog kOnBacklog = ItsOnBacklog;
};

template <class... Kinds>
struct EventKindList {
  using Variant = std::variant<typename Kinds::Type...>;

  template <class What>
  static constexpr bool has(Lifetime lifetime) {
    return ((std::is_same_v<What, typename Kinds::Type> && Kinds::kLifetime == lifetime) || ...);
  }
  template <class What>
  static constexpr bool has(OnBacklog action) {
    return ((std::is_same_v<What, typename Kinds::Type> && Kinds::kOnBacklog == action) || ...);
  }
};

// Every event type needs a row here. The event queue and the recording read its traits from it.
using EventKinds = EventKindList<EventKind<ProcessFound, Lifetime::State, OnBacklog::Keep>,
                                 EventKind<OriginRead, Lifetime::State, OnBacklog::Keep>,
                                 EventKind<IncidentFound, Lifetime::Moment, OnBacklog::Keep>,
                                 EventKind<ProcessExited, Lifetime::State, OnBacklog::Keep>,
                                 EventKind<TargetPaused, Lifetime::State, OnBacklog::Keep>,
                                 EventKind<SamplingChanged, Lifetime::State, OnBacklog::Keep>,
                                 EventKind<ModuleFound, Lifetime::Definition, OnBacklog::Keep>,
                                 EventKind<FunctionFound, Lifetime::Definition, OnBacklog::Keep>,
                                 EventKind<FileFound, Lifetime::Definition, OnBacklog::Keep>,
                                 EventKind<LocationFound, Lifetime::Definition, OnBacklog::Keep>,
                                 EventKind<LocationNamed, Lifetime::Definition, OnBacklog::Keep>,
                                 EventKind<DebugDataRead, Lifetime::Definition, OnBacklog::Keep>,
                                 EventKind<ExternalProcessFound, Lifetime::Definition, OnBacklog::Keep>,
                                 EventKind<ThreadFound, Lifetime::State, OnBacklog::Keep>,
                                 EventKind<ThreadRenamed, Lifetime::State, OnBacklog::Keep>,
                                 EventKind<ThreadRead, Lifetime::State, OnBacklog::Keep>,
                                 EventKind<ThreadSeenBlocked, Lifetime::State, OnBacklog::Keep>,
                                 EventKind<ThreadEnded, Lifetime::State, OnBacklog::Keep>,
                                 EventKind<Sample, Lifetime::Moment, OnBacklog::Drop>,
                                 EventKind<StackCounted, Lifetime::Moment, OnBacklog::Drop>,
                                 EventKind<HeapWatchChanged, Lifetime::State, OnBacklog::Keep>,
                                 EventKind<BlockAllocated, Lifetime::State, OnBacklog::Drop>,
                                 EventKind<BlockFreed, Lifetime::State, OnBacklog::Keep>,
                                 EventKind<SamplesLost, Lifetime::Moment, OnBacklog::Keep>,
                                 EventKind<ResourcesRead, Lifetime::Moment, OnBacklog::Keep>,
                                 EventKind<TotalsRead, Lifetime::Moment, OnBacklog::Keep>,
                                 EventKind<CommandLineRead, Lifetime::State, OnBacklog::Keep>,
                                 EventKind<FrameSourceChanged, Lifetime::State, OnBacklog::Keep>,
                                 EventKind<FrameEnded, Lifetime::Moment, OnBacklog::Keep>,
                                 EventKind<FramesLost, Lifetime::Moment, OnBacklog::Keep>,
                                 EventKind<SceneBegan, Lifetime::State, OnBacklog::Keep>,
                                 EventKind<SceneEnded, Lifetime::State, OnBacklog::Keep>,
                                 EventKind<TransactionBegan, Lifetime::Moment, OnBacklog::Drop>,
                                 EventKind<TransactionEnded, Lifetime::Moment, OnBacklog::Drop>,
                                 EventKind<TransactionsLost, Lifetime::Moment, OnBacklog::Keep>,
                                 EventKind<InputSeen, Lifetime::Moment, OnBacklog::Keep>,
                                 EventKind<InputWithdrawn, Lifetime::Moment, OnBacklog::Keep>,
                                 EventKind<TailCalled, Lifetime::Moment, OnBacklog::Drop>,
                                 EventKind<FunctionWatched, Lifetime::State, OnBacklog::Keep>,
                                 EventKind<HandedOff, Lifetime::Moment, OnBacklog::Drop>,
                                 EventKind<TakenUp, Lifetime::Moment, OnBacklog::Drop>,
                                 EventKind<WaitTracingChanged, Lifetime::State, OnBacklog::Keep>,
                                 EventKind<ThreadsSwitched, Lifetime::State, OnBacklog::Drop>,
                                 EventKind<WaitSeen, Lifetime::State, OnBacklog::Drop>,
                                 EventKind<ObjectFound, Lifetime::Definition, OnBacklog::Keep>,
                                 EventKind<SocketsUsed, Lifetime::Moment, OnBacklog::Drop>,
                                 EventKind<LockWaitsRead, Lifetime::State, OnBacklog::Keep>,
                                 EventKind<ThreadFailed, Lifetime::Moment, OnBacklog::Keep>,
                                 EventKind<CaughtUp, Lifetime::Moment, OnBacklog::Keep>,
                                 EventKind<Warning, Lifetime::State, OnBacklog::Keep>,
                                 EventKind<WarningWithdrawn, Lifetime::State, OnBacklog::Keep>>;

template <class What>
concept Definition = EventKinds::has<What>(Lifetime::Definition);

// These need no time of their own.
template <class What>
concept Timeless = Definition<What> || std::same_as<What, Warning> || std::same_as<What, WarningWithdrawn>;

struct Event {
  Timestamp time;
  EventKinds::Variant what;
};

inline bool is_definition(const Event& event) {
  return std::visit([]<class What>(const What& /*what*/) { return Definition<What>; }, event.what);
}

using Events = std::vector<Event>;
using EventSink = std::function<void(Events)>;

}  // namespace rsvp
