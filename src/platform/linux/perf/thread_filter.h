#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/ids.h"

// Narrows a tracepoint event on the CPUs to about the target's threads.
namespace rsvp {

// Tracepoints number threads as that namespace does, so only there can a filter be made.
bool is_in_outermost_pid_namespace();
Tid newest_thread_on_machine();

// In the kernel's syntax, and short however many threads there are: it passes these, all that are numbered
// above `newest`, and as few others as it can.
std::string thread_filter(std::string_view field, std::vector<Tid> threads, Tid newest);

}  // namespace rsvp
