#pragma once

#include <libproc.h>
#include <mach/mach.h>

#include <array>
#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/address.h"
#include "base/time.h"
#include "model/ids.h"
#include "platform/cpu.h"
#include "platform/descriptor.h"

// A Mac with one target, behind the calls in ../sdk. It keeps count of rights and suspensions, and of every
// misuse that the real kernel would punish.
namespace rsvp::simulation {

inline constexpr Pid kTargetPid{4242};
inline constexpr std::uint32_t kUser = 501;
inline constexpr std::uint32_t kSignedForDebugging = 0x4;
inline constexpr std::uint32_t kSignedAsHardened = 0x10000;
inline constexpr std::uint32_t kSignedByApple = 0x4000000;
inline constexpr std::size_t kMostThreads = 64;

struct MacThread {
  enum class Doing : std::uint8_t { Running, Queued, Waiting, Paging, Ended };

  std::uint64_t id = 0;
  std::string name;
  Doing doing = Doing::Running;
  Registers registers;
  int program = 0;  // how many execs come before it

  Duration cpu_time{};
  Duration counted_cpu_time{};  // as of its last switch, or the end of a quantum
  std::optional<Timestamp> ran_until;
  Duration waits_at_cpu_time = Duration::max();
};

struct MacRegion {
  std::string bytes;
  vm_prot_t protection = VM_PROT_READ;
  bool is_shared_cache = false;
  std::string file;
  mutable int reads = 0;
};
using MacMemory = std::map<Address, MacRegion>;

struct MacProcess {
  std::string path = "/Users/ada/game";
  std::vector<std::string> arguments;
  Pid parent{1};
  std::uint32_t user = kUser;
  long started_at = 1000;
  int flags = P_EXEC;
  std::uint32_t signing_flags = 0;
  bool is_zombie = false;
  rusage_info_v2 usage{};
};

// What a fork of the test, such as the guardian, can change or must see changed.
struct SharedState {
  std::array<std::atomic<int>, kMostThreads> suspensions{};  // by the thread's index
  std::atomic<int> task_suspensions = 0;
  std::atomic<int> program = 0;
  std::atomic<int> resumes_by_forks = 0;
  std::atomic<int> last_fork_with_task = 0;
};

struct Mac {
  // A test sets these, in change() once rsvp has other threads.
  std::map<Pid, MacProcess> processes{{kTargetPid, {}}};
  std::vector<MacThread> threads;
  MacMemory memory;
  MacMemory own_memory;
  Address image_infos;
  task_events_info events{};
  std::vector<proc_fdinfo> files;
  mach_timebase_info_data_t timebase{125, 3};
  std::uint32_t own_user = 0;
  bool has_sip = true;
  bool is_entitled = false;
  bool gives_task = true;
  bool gives_task_to_forks = true;
  bool tells_exit_status = true;
  std::set<std::string_view> failing_calls;
  // It runs before and after each Mach call, with the Mac unlocked.
  std::function<void(std::string_view call, bool is_done)> around_call;

  // The kernel's books.
  std::map<mach_port_t, int> rights;
  std::map<vm_address_t, std::vector<thread_act_t>> arrays;
  std::map<std::string_view, int> calls;
  std::vector<std::string> misuses;
  Descriptor exit_queue;
  std::uint32_t exit_notes = 0;
  int wait_status = 0;
  mach_port_t next_token = 0;
  bool is_fork = false;
  SharedState* shared = nullptr;

  MacProcess& target() { return processes.at(kTargetPid); }
  bool lives(const MacThread& thread) const;
  bool target_lives() const;
  // Brings the CPU time of running threads up to now.
  void run_threads();
  void exit(int status);
  void exec(std::string path);
};

Mac& mac();
std::recursive_mutex& mac_mutex();
// Starts afresh, with a target that has no threads or memory yet.
void reset_mac();

template <class Change>
auto change(const Change& with_mac) {
  const std::scoped_lock lock(mac_mutex());
  mac().run_threads();
  return with_mac(mac());
}

}  // namespace rsvp::simulation
