#pragma once

#include <nlohmann/json.hpp>

#include <cmath>
#include <optional>

#include "analysis/paths/step_place.h"
#include "formats/report.h"

// What the files that write the JSON report share.
namespace rsvp {

using Json = nlohmann::ordered_json;

inline double rounded(double value) {
  return std::round(value * 1000) / 1000;
}

inline double milliseconds_of(Duration duration) {
  return rounded(to_milliseconds(duration));
}

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

inline Json text_or_null(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

// These add keys to an object: "stack" and "addresses", and for a place also "split".
Json with_stack(Json object, const Snapshot& snapshot, StackId stack);
Json with_place(Json object, const Snapshot& snapshot, const StepPlace& place);
// The "pid" and the "process" of a thread.
Json process_keys_of(const Snapshot& snapshot, ThreadId thread);
// Null unless the state is a wait.
Json wait_json(Activity state, WaitKind kind);

// Its times, cause, stacks and critical path.
Json episode_json(const Snapshot& snapshot, const Episode& episode, const Cause& cause);

Json origin_json(const std::optional<Origin>& origin, const Target& target);
// The root's exit, once all processes have ended.
Json run_exit_json(const Snapshot& snapshot);
Json baseline_json(const Report& report);
Json processes_json(const Report& report);
Json heap_json(const Report& report);
// The bytes and blocks for each span. Null if there are no spans.
Json mean_allocation_json(const AllocatedInSpans& allocated);
Json deadlocks_json(const Snapshot& snapshot);
Json locks_json(const Snapshot& snapshot);
Json frames_json(const Report& report);
Json run_path_json(const Snapshot& snapshot);
Json transactions_json(const Snapshot& snapshot);
Json waits_json(const Report& report);
Json exit_json(const Snapshot& snapshot);

}  // namespace rsvp
