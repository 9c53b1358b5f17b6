#include "analysis/wording/crash_wording.h"

#include <fmt/core.h>

#include <cctype>

#include "base/text.h"

namespace rsvp {
namespace {

constexpr std::size_t kPlaceNameLength = 100;

struct ReasonWords {
  std::string_view reason;
  std::string_view before_place = " in ";
};

ReasonWords reason_words(FatalCall call) {
  switch (call) {
    case FatalCall::Throw:
      return {"an uncaught C++ exception", ", thrown in "};
    case FatalCall::Rethrow:
      return {"an uncaught C++ exception", ", rethrown in "};
    case FatalCall::Unwind:
      return {"an uncaught C++ exception", ", last seen in "};
    case FatalCall::Terminate:
      return {"a call of std::terminate"};
    case FatalCall::Assertion:
      return {"a failed assertion"};
    case FatalCall::Panic:
      return {"a Rust panic"};
    case FatalCall::Abort:
    case FatalCall::None:
      break;
  }
  return {};
}

// The native code that crashes is seldom the Python programmer's own.
std::string script_caller_text(const Snapshot& snapshot, const Failure& failure, const CallPlace& place) {
  for (StackId row = failure.stack; row; row = snapshot[row].parent) {
    const Location& location = snapshot[snapshot[row].location];
    if (!location.module || !is_own_script(snapshot[location.module])) continue;
    const SourceFrame& frame = location.frames.front();
    return frame == place.caller ? "" : ", from " + call_place_text(snapshot, {frame});
  }
  return {};
}

}  // namespace

std::string call_place_text(const Snapshot& snapshot, const CallPlace& place) {
  const auto name = [&](FunctionId function) { return keep_end(snapshot[function].name, kPlaceNameLength); };
  const SourceFrame& caller = place.caller;
  std::string text = place.called ? name(place.called) : "";
  if (caller.function) text += (text.empty() ? "" : ", called by ") + name(caller.function);
  if (caller.file && caller.line > 0)
    text += fmt::format(" ({}:{})", printable(source_name_of(snapshot[caller.file])), caller.line);
  return text;
}

std::string crash_text(const Snapshot& snapshot, const Failure& failure) {
  const CrashReason reason = crash_reason(snapshot, failure);
  const ReasonWords words = reason_words(reason.call);
  const std::string place =
      call_place_text(snapshot, reason.place) + script_caller_text(snapshot, failure, reason.place);
  if (words.reason.empty()) {
    const ProcessRecord* process = snapshot.find_process_of(failure.thread);
    const std::optional<ExitStatus>& exit = process != nullptr ? process->exit : snapshot.exit;
    const bool knows_signal = exit && !exit->signal_name.empty();
    const std::string signal = knows_signal ? printable(exit->signal_name) : "A fatal signal";
    return place.empty() ? signal
                         : fmt::format("{}{} in {}", signal, failure.inferred ? ", perhaps" : "", place);
  }
  std::string text = fmt::format("{}{}{}{}", failure.inferred ? "probably " : "", words.reason,
                                 place.empty() ? "" : words.before_place, place);
  text[0] = static_cast<char>(std::toupper(text[0]));
  return text;
}

}  // namespace rsvp
