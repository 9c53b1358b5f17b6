#pragma once

#include <mach/mach.h>

#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "base/time.h"
#include "model/ids.h"

// Mach port rights and queries. Nothing here allocates or locks, so a fork of rsvp may use it.
namespace rsvp::macos {

// Owns one reference to a send right.
class Port {
 public:
  Port() = default;
  explicit Port(mach_port_t name) : name_(name) {}
  Port(Port&& other) noexcept : name_(std::exchange(other.name_, MACH_PORT_NULL)) {}
  Port& operator=(Port other) noexcept {
    std::swap(name_, other.name_);
    return *this;
  }
  ~Port();

  mach_port_t get() const { return name_; }
  explicit operator bool() const { return MACH_PORT_VALID(name_); }

 private:
  mach_port_t name_ = MACH_PORT_NULL;
};

// Empty if it is refused. It dies with an exec, since that makes a new task.
Port task_port_of(Pid pid);

// Owns the array that task_threads() maps, and the rights in it. It is empty if the task has gone.
class ThreadPorts {
 public:
  explicit ThreadPorts(const Port& task);
  ThreadPorts(const ThreadPorts&) = delete;
  ThreadPorts& operator=(const ThreadPorts&) = delete;
  ~ThreadPorts();

  // The oldest thread comes first. Whoever keeps a right puts MACH_PORT_NULL in its place.
  std::span<thread_act_t> names() const { return names_; }

 private:
  std::span<thread_act_t> names_;
};

// Asks for a structure, as thread_info(), task_info() and thread_get_state() hand them out.
template <class Answer, class Flavor, class Word>
std::optional<Answer> ask(kern_return_t (*call)(mach_port_t, Flavor, Word*, mach_msg_type_number_t*),
                          mach_port_t port, int flavor) {
  Answer answer{};
  mach_msg_type_number_t words = sizeof answer / sizeof(natural_t);
  const kern_return_t result =
      call(port, static_cast<Flavor>(flavor), reinterpret_cast<Word*>(&answer), &words);
  return result == KERN_SUCCESS ? std::optional(answer) : std::nullopt;
}

// No two threads since the system started have had the same.
using MachThreadId = Id<struct MachThreadTag, std::uint64_t>;

// These are empty once the thread has ended.
MachThreadId id_of_thread(thread_act_t thread);
std::optional<thread_basic_info> basic_info_of(thread_act_t thread);

// While the thread is on a CPU, this stands still for up to a quantum.
Duration cpu_time_in(const thread_basic_info& info);

}  // namespace rsvp::macos
