#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "platform/cpu.h"
#include "platform/process.h"

namespace rsvp {

// Tells apart two threads that had the same tid.
using BirthMark = Id<struct BirthTag, std::uint64_t>;

struct ThreadClock {
  Duration cpu_time{};     // lags by up to a scheduler tick while the thread runs
  std::uint64_t runs = 0;  // how often it has been given a CPU; 0 where the system does not count

  Duration queued_time{};  // spent waiting for a CPU

  bool has_run_since(const ThreadClock& earlier) const {
    return cpu_time != earlier.cpu_time || runs != earlier.runs;
  }
};

struct ThreadStatus {
  std::string name;
  ThreadState state = ThreadState::Unknown;
  BirthMark birth;
};

struct BlockedThread {
  Timestamp time;
  ThreadState state = ThreadState::Unknown;
  std::optional<long> system_call;
  Registers registers;  // only the call's arguments, and the stack and instruction pointers
  std::span<const std::byte> stack;
};

// A thread is on a CPU if it has arrived once more than it has left. The kernel now and then fails to count
// an arrival, so this keeps learning what the two counts differ by.
class CpuPresence {
 public:
  bool is_on_cpu(const ThreadClock& clock, std::uint64_t departures);

 private:
  ThreadClock clock_;
  std::uint64_t departures_ = 0;
  std::int64_t lead_while_away_ = 0;
};

// Reads one thread's figures without disturbing it. Each answer is empty once the thread has gone.
// It keeps descriptors open to be quick, so hold few of these at a time.
class ThreadProbe {
 public:
  ThreadProbe(const Process& process, Tid tid) : process_(&process), tid_(tid) {}

  static constexpr unsigned kMaxDescriptors = 4;
  void close_descriptors();

  std::optional<ThreadClock> clock();
  std::optional<ThreadStatus> status();

  enum class Place : std::uint8_t {
    OnCpu,
    BehindCaller,  // ready to run on the caller's CPU, so perhaps pushed off by the caller itself
    Queued,
    Blocked,
  };
  // `clock` must be fresh.
  Place place(const ThreadClock& clock);
  // Far cheaper, but cannot tell the first three apart.
  bool is_runnable();
  // Whether it is blocked in a call that a stop would break off.
  bool waits_in_fragile_call();
  // As of the last call to place() or status().
  const std::string& name() const { return name_; }

  // Nothing unless the thread stays blocked throughout, and rsvp may see where.
  std::optional<BlockedThread> copy_while_blocked(std::span<std::byte> room);

 private:
  const Descriptor& file(Descriptor& slot, const char* name) const;

  const Process* process_;
  Tid tid_;
  std::string name_;
  CpuPresence presence_;
  Descriptor schedstat_;
  Descriptor stat_;
  Descriptor status_;
  Descriptor syscall_;
};

// Finds new threads more cheaply than listing them all.
class BirthWatch {
 public:
  explicit BirthWatch(const Process& process);

  // Threads that may be new since the last call. It can miss some; nothing means that only a list will tell.
  std::optional<std::vector<Tid>> newcomers();

 private:
  const Process& process_;
  Descriptor loadavg_;
  std::optional<int> last_tid_;
  std::vector<int> unclaimed_;
};

}  // namespace rsvp
