#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "platform/descriptor.h"
#include "platform/linux/bpf/loading.h"
#include "platform/linux/bpf/program/shared.h"

struct bpf_link;
struct ring_buffer;

namespace rsvp {

// Keeps a program attached to its tracepoint.
using BpfLink = std::unique_ptr<bpf_link, int (*)(bpf_link*)>;

// Some BPF ring buffers, read one after another.
class BpfRings {
 public:
  // The record's bytes are good only during the call. Returning false ends the reading after it.
  using Handle = std::function<bool(std::span<const std::byte>)>;

  // Throws Error.
  explicit BpfRings(const std::vector<int>& descriptors);
  void read(const Handle& handle);

 private:
  struct Reading;
  std::shared_ptr<Reading> reading_;
  std::unique_ptr<ring_buffer, void (*)(ring_buffer*)> rings_;
};

// The programs of program/capture.bpf.c in the kernel, with their maps. All of it hangs on descriptors, and
// none is pinned.
class BpfPrograms {
 public:
  // Throws Error, with what is lacking.
  BpfPrograms(const std::vector<int>& cpus, bool small_rings);

  // Those for sockets that the kernel has taken, which are all or none.
  std::span<const char* const> loaded_socket_programs() const { return socket_programs_; }

  BpfGlobals& globals() const { return *globals_; }
  int program(const char* name) const;
  int map(const char* name) const;
  std::vector<int> switch_rings() const;

  // Null on failure, with errno set.
  BpfLink attach(const char* name) const;

  // The counters of all CPUs together.
  BpfCpu sum_over_cpus() const;

 private:
  bool load(__u32 stream_bytes, int possible_cpus);

  std::span<const char* const> socket_programs_;
  BpfObject object_;
  std::vector<Descriptor> switch_rings_;
  std::shared_ptr<BpfGlobals> globals_;
};

}  // namespace rsvp
