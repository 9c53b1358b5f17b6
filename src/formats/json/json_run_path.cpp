#include "analysis/paths/run_path.h"
#include "analysis/wording/path_wording.h"
#include "formats/json/json_parts.h"

namespace rsvp {
namespace {

Json with_run_times(Json object, const RunStep& step) {
  object["ms"] = milliseconds_of(step.length());
  for (const Activity activity :
       {Activity::Running, Activity::Runnable, Activity::Waiting, Activity::Unknown})
    object[std::string(name_of(activity)) + "_ms"] = milliseconds_of(step.time(activity));
  object["inferred_links"] = step.inferred_links;
  return object;
}

Json longest_wait_json(const Snapshot& snapshot, const RunStep::Wait& wait) {
  if (wait.length <= Duration{}) return {};
  return with_stack({{"ms", milliseconds_of(wait.length)},
                     {"wait", wait_json(Activity::Waiting, wait.kind)},
                     {"waker", text_or_null(waker_text(snapshot, wait.ended_by, wait.kind))}},
                    snapshot, wait.stack);
}

Json with_run_step(Json object, const Snapshot& snapshot, const RunStep& step) {
  object = with_place(with_run_times(std::move(object), step), snapshot, place_of(snapshot, step));
  object["kept_samples"] = step.stacks.size();
  object["longest_wait"] = longest_wait_json(snapshot, step.longest_wait);
  return object;
}

}  // namespace

Json run_path_json(const Snapshot& snapshot) {
  if (!snapshot.whole_run) return {};
  const RunPath& path = *snapshot.whole_run;
  Json object = with_run_times({{"complete", snapshot.root().exit.has_value()}}, total_of(path));
  object["programs"] = Json::array();
  for (const ProgramTime& program : time_by_program(snapshot, path)) {
    object["programs"].push_back(
        with_run_step({{"name", program.name}, {"processes", program.processes}}, snapshot, program.sum));
  }
  object["steps"] = Json::array();
  for (const RunStep& step : path.steps) {
    const ProcessRecord* process = snapshot.find_process_of(step.thread);
    Json facts = process_keys_of(snapshot, step.thread);
    facts["command_line"] = process != nullptr ? text_or_null(process->command_line) : Json();
    facts["start_ms"] = milliseconds_of(step.begin - snapshot.start);
    facts["end_ms"] = milliseconds_of(step.end - snapshot.start);
    object["steps"].push_back(with_run_step(std::move(facts), snapshot, step));
  }
  Duration unlisted{};
  for (const ProgramTime& program : path.rest) unlisted += program.sum.length();
  object["unlisted_ms"] = milliseconds_of(unlisted);
  return object;
}

}  // namespace rsvp
