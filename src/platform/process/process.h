#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "model/process.h"
#include "platform/files/files.h"
#include "platform/process/mapping.h"
#include "platform/process/threads.h"
#include "platform/python/frame_reader.h"

namespace rsvp {

// Where a JIT compiler in the target would list its functions.
struct PerfMapLocation {
  std::string path;  // in the target's file tree
  std::uint32_t owner = 0;
};

// There is no such process, or it has exited.
class ProcessGone : public Error {
 public:
  using Error::Error;
};

struct ProcessStatus {
  Pid parent;
  std::string name;             // the system's, which may be cut short
  Resources ended_children;     // the times and page faults of those that it has waited for, and of theirs
  std::int64_t started_at = 0;  // seconds since 1970, give or take two; 0 on macOS
};

// A running process, observed without touching it. It stays bound to that process even if the pid is reused.
// Any thread may call it.
class Process {
 public:
  // A thread's id stands for its process. Throws Error if there is none, or if rsvp may not look at it.
  explicit Process(Pid pid);
  // For a child that may be gone already, in which case only its files can be opened. It never throws.
  static std::unique_ptr<Process> forked_from(const Process& parent, Pid pid, Timestamp forked_at);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  virtual ~Process();

  virtual Pid pid() const;
  virtual Target describe() const;  // its path is empty once the process has gone

  virtual bool has_exited() const;
  virtual int exit_descriptor() const;  // becomes readable at the exit; negative where the system has none
  virtual ExitStatus exit_status() const;

  // Everything except rsvp's own CPU time and what takes a KernelTracer. On Linux, its I/O includes that of
  // the children that it has waited for.
  virtual std::optional<Resources> resources() const;
  virtual std::optional<Duration> cpu_time() const;
  virtual std::optional<ProcessStatus> status() const;
  virtual std::vector<std::string> arguments() const;
  // As it was at the exec, as NAME=value. Empty on macOS.
  virtual std::vector<std::string> environment() const;

  // Whether it listens on a TCP or Unix socket, going by its first descriptors. False on macOS.
  virtual bool accepts_connections() const;

  virtual std::vector<Tid> threads() const;

  virtual std::unique_ptr<ThreadProbe> probe(Tid thread) const {
    return std::make_unique<ThreadProbe>(*this, thread);
  }
  virtual MemoryLayout memory_layout() const;
  // Through one of its living threads. Returns how many bytes could be read.
  virtual std::size_t read_memory(Tid thread, Address address, std::span<std::byte> into) const;

  PythonFrameReader& python_frames() const { return python_frames_; }

  // As of now, or of the last call while the process lived: it can chroot, or enter another mount namespace.
  virtual FileTree file_tree() const;
  virtual PerfMapLocation perf_map() const;
  // The very file that is mapped, never another that has since taken its path.
  virtual std::optional<RegularFile> open_mapped_file(const CodeMapping& mapping) const;
  // For a mapping without a file to open: as much of its binary as is in memory. It may be empty.
  virtual std::vector<std::byte> binary_from_memory(const CodeMapping& mapping) const;
  // Judges the code of this mapping around one address.
  virtual CodeCopy origin_of_code(const CodeMapping& mapping, Address address) const;

  // What the system's own parts need.
  struct Handles;
  const Handles& handles() const { return *handles_; }

 protected:
  Process();  // for a test double, which overrides all that is virtual

 private:
  std::unique_ptr<Handles> handles_;
  mutable PythonFrameReader python_frames_;
};

// "x86-64", "32-bit x86", "arm64" and so on; empty if the file is no executable, such as a script.
std::string architecture_of(const RegularFile& executable);

// Why programs of this architecture cannot be profiled, or nothing if they can.
std::optional<std::string> architecture_refusal(const std::string& path, const std::string& architecture);

}  // namespace rsvp
