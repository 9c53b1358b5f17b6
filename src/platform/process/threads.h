#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/process.h"
#include "platform/cpu.h"
#include "platform/sources/script_stack.h"

namespace rsvp {

class Process;

// Tells apart two threads that had the same tid.
using ThreadGeneration = Id<struct ThreadGenerationTag, std::uint64_t>;

struct ThreadClock {
  Duration cpu_time{};     // lags by up to a scheduler tick while the thread runs
  std::uint64_t runs = 0;  // how often it has been given a CPU; 0 where the system does not count

  Duration queued_time{};  // spent waiting for a CPU
  // Where runs are not counted, only this shows a burst of work before it has ended.
  bool is_known_runnable = false;

  bool has_run_since(const ThreadClock& earlier) const {
    return cpu_time != earlier.cpu_time || runs != earlier.runs ||
           (is_known_runnable && !earlier.is_known_runnable);
  }
};

struct ThreadStatus {
  std::string name;
  ThreadState state = ThreadState::Unknown;
  ThreadGeneration generation;
  // The kernel runs it for io_uring. It has no stack of the program's, and a stop cuts its transfers short.
  bool is_io_worker = false;
  Duration user_time{};  // in all; 0 on macOS
};

// Names arrive from several sources and out of order, so each has the time at which it was valid.
struct ThreadName {
  std::string text;
  Timestamp as_of;  // when it was given, or a moment before it was read
};

struct BlockedThread {
  Timestamp time;
  ThreadState state = ThreadState::Unknown;
  std::optional<long> system_call;
  Registers registers;  // at least the call's arguments, and the stack and instruction pointers
  std::span<const std::byte> stack;
  ScriptStack script;
};

// A blocking call that a stop would break off.
enum class FragileWait : std::uint8_t {
  None,
  UntilDue,   // once its time is up, it ends as it should
  UntilLeft,  // it fails even then, for as long as the thread is inside it
};

// Reads one thread's figures without disturbing it. Each answer is empty once the thread has gone.
// It may keep descriptors open to be quick, so hold few of these at a time.
class ThreadProbe {
 public:
  ThreadProbe(const Process& process, Tid tid);
  virtual ~ThreadProbe();

  static constexpr unsigned kMaxDescriptors = 4;
  virtual void close_descriptors();

  virtual std::optional<ThreadClock> clock();
  virtual std::optional<ThreadStatus> status();

  enum class Place : std::uint8_t {
    OnCpu,
    BehindCaller,  // ready to run on the caller's CPU, so perhaps pushed off by the caller itself
    Queued,
    Blocked,
  };
  // `clock` must be fresh.
  virtual Place place(const ThreadClock& clock);
  // Far cheaper, but cannot tell the first three apart.
  bool is_runnable();
  FragileWait fragile_wait();
  // As of the last call to status(), or to place() that found it runnable.
  const std::string& name() const { return name_; }

  // Nothing unless the thread stays blocked throughout, and rsvp may see where.
  virtual std::optional<BlockedThread> copy_while_blocked(std::span<std::byte> room);

 protected:
  ThreadProbe();  // for a test double

 private:
  struct Handles;  // the system's

  const Process* process_ = nullptr;
  Tid tid_;
  std::string name_;
  std::unique_ptr<Handles> handles_;
};

// Finds new threads more cheaply than listing them all.
class NewThreadFinder {
 public:
  explicit NewThreadFinder(const Process& process);
  ~NewThreadFinder();

  // Threads that may be new since the last call; it can miss some. Nothing if all must be listed.
  std::optional<std::vector<Tid>> new_threads();

 private:
  struct Handles;
  std::unique_ptr<Handles> handles_;
};

}  // namespace rsvp
