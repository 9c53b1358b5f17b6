#pragma once

#include <optional>
#include <unordered_map>

#include "capture/python/objects.h"
#include "platform/process/process.h"

namespace rsvp {

// The global lock of one process's main interpreter: who waits for it, and who has it.
class PythonGil {
 public:
  PythonGil(const Process& process, const PythonVersion& version, Address runtime)
      : process_(process), version_(version), runtime_(runtime) {}

  // For a blocked thread: the lock's address, if that is what it waits for.
  std::optional<Address> awaited_by(Tid tid, const Registers& registers);

  // For each stack, in order of time.
  void note_thread(Tid tid, const ScriptStack& script);
  // At the instant of that stack, or now. None if it is free, or if that is unknown. The first may give a
  // thread that has ended, if a new one has taken its place.
  Tid holder_at(const ScriptStack& script, Timestamp time);
  Tid present_holder();

 private:
  std::optional<Address> address(Tid tid);
  Tid thread_with_id(Address id) const;

  const Process& process_;
  const PythonVersion& version_;
  Address runtime_;
  std::optional<Address> address_;
  std::unordered_map<std::uint64_t, Tid> threads_;  // by pthread_t
  Timestamp next_search_;
};

}  // namespace rsvp
