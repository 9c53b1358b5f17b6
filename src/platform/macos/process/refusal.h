#pragma once

#include <optional>
#include <string>

#include "platform/macos/process/process_facts.h"

// task_for_pid() fails with the same code for every reason, so the reason is worked out from the facts.
namespace rsvp::macos {

// With the cause and fix.
std::string explain_refusal(Pid pid, const ProcessFacts& facts);

// What is sure to stand in the way, in a few words; empty if nothing is known to.
std::string obstacle_to(Pid pid, const ProcessFacts& facts);

// Why rsvp can expect the task of no process at all, with the fix.
std::optional<std::string> own_lack_of_rights();

}  // namespace rsvp::macos
