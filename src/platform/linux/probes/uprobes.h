#pragma once

#include <future>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "platform/linux/perf/perf_ring.h"
#include "platform/sources/call_probes.h"

namespace rsvp {

// A uprobe stays at its offset in the file. If a plug-in were overwritten in place and loaded again, the trap
// would land in the middle of another instruction. A running program cannot be written to, and packages
// replace files.
bool keeps_its_contents(const Process& process, const std::string& path);

// The type of perf's uprobe events, or nothing if this kernel has none.
std::optional<std::uint32_t> uprobe_event_type();
// The path by which the kernel gets at the very file that is mapped, whatever has become of its own path.
std::string path_for_uprobes(const RegularFile& file);

// Uprobes as perf events, one for each address and thread: an inherited one would make pthread_create fail.
//
// Closing is the hard part. The kernel takes milliseconds for each, one after another, so there are never
// many. Meanwhile it holds a lock that a new thread needs to inherit tracepoint events. So closing is put
// off, and this object should outlive all such events:
//
//   placed --(removed, or its thread ends)--> retired --(hit too often)--> closed on another thread
//
// A retired event still traps and counts, but records nothing. Most stay open until this is destroyed.
class Uprobes {
 public:
  explicit Uprobes(const Process& process);

  std::size_t capacity();
  bool place(const ProbeSite& site);
  void remove(Address address);

  // Call these around draining the rings. The second gives the probes to new threads.
  std::vector<Tid> ended_threads() const;
  void follow_threads(const std::vector<Tid>& ended);

  std::vector<PerfRing*> rings() const;

 private:
  struct Site {
    RegularFile file;
    std::uint64_t file_offset = 0;
    std::size_t stack_bytes = 0;
  };
  struct WatchedThread {
    std::unique_ptr<PerfRing> ring;
    std::map<Address, Descriptor> events;
  };

  struct Retired {
    Descriptor event;
    std::uint64_t hits = 0;
    Timestamp read_at;
  };

  std::vector<Tid> list_threads();
  bool open_on(Tid tid, Address address, const Site& site);
  void retire(Descriptor event);
  void close_hot_retired();

  const Process& process_;
  std::optional<std::uint32_t> event_type_;  // none if uprobes are not to be used
  std::size_t most_threads_ = 0;
  std::size_t threads_ended_ = 0;
  std::map<Address, Site> sites_;
  std::map<Tid, WatchedThread> threads_;
  std::vector<Retired> retired_;
  std::vector<std::future<void>> closing_;
};

}  // namespace rsvp
