#pragma once

#include <string>

#include "model/ids.h"
#include "platform/signals.h"

namespace rsvp {

// Traces a child from before its exec until its libraries are mapped, and lets it go when this ends. It asks
// only for stops that leave no signal behind, so the child goes on unharmed if rsvp is killed.
class LoaderStop {
 public:
  // Does nothing where ptrace is refused, or would cost the program the rights that its file gives it.
  LoaderStop(Pid child, const std::string& path);
  LoaderStop(const LoaderStop&) = delete;
  LoaderStop& operator=(const LoaderStop&) = delete;
  ~LoaderStop();

  // True if the program is now stopped, with none of its own code run unless its loader is an unusual one.
  bool wait_until_loaded();

 private:
  bool wait_for_stop(bool& has_interrupted);
  bool has_loader() const;
  bool has_protected_relocations() const;

  Pid child_;
  bool is_traced_ = false;
  int stop_ = 0;  // the signal, with the ptrace event above it
  JobStopDelay job_stop_delay_;
};

}  // namespace rsvp
