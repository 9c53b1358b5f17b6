#include <array>

#include "analysis/requests/handlers.h"
#include "analysis/transactions/transaction_causes.h"
#include "analysis/wording/path_wording.h"
#include "formats/json/json_parts.h"

namespace rsvp {
namespace {

// Scripts depend on these, so they do not follow the wording of the window.
constexpr std::array<std::string_view, kWaitKindCount> kWaitKeys{"unknown", "lock",  "disk", "stream",
                                                                 "sleep",   "event", "other"};
constexpr auto kLinkKeys =
    std::to_array<std::string_view>({"same_thread", "woken", "created", "handed_off", "awaited"});
constexpr auto kTransactionSourceKeys =
    std::to_array<std::string_view>({"markers", "function", "input", "startup", "socket", "event_loop"});
constexpr auto kRoleKeys =
    std::to_array<std::string_view>({"own", "behind_request", "behind_other_work", "call", "pending"});
constexpr std::array<std::string_view, kUntimedCount> kUntimedKeys{"pipelined", "streamed", "unanswered",
                                                                   "unseen"};
constexpr auto kWaitSourceKeys = std::to_array<std::string_view>({"polling", "switches", "stacks"});

template <std::size_t Size, class Enum>
std::string_view key_in(const std::array<std::string_view, Size>& keys, Enum value) {
  return keys.at(static_cast<std::size_t>(value));
}

Json names_json(const Snapshot& snapshot, StackId stack) {
  Json names = Json::array();
  for (const FunctionId function : functions_of(snapshot, stack)) names.push_back(snapshot[function].name);
  return names;
}

Json on_thread(const Snapshot& snapshot, ThreadId thread, const Json& rest) {
  const auto index = snapshot.index_of(thread);
  const Tid tid = index ? snapshot.threads[*index].tid : Tid{};
  Json object{{"thread", bare_thread_name(snapshot, thread)}, {"tid", tid ? Json(tid.value) : Json()}};
  object.update(process_keys_of(snapshot, thread));
  object.update(rest);
  return object;
}

Json path_json(const Snapshot& snapshot, const Episode& episode) {
  Json steps = Json::array();
  for (const PathStep& step : episode.path) {
    const Json facts{{"state", name_of(step.state)},
                     {"start_ms", milliseconds_of(step.begin - snapshot.start)},
                     {"ms", milliseconds_of(step.length())},
                     {"wait", wait_json(step.state, step.kind)},
                     {"waker", text_or_null(waker_text(snapshot, step.ended_by, step.kind))},
                     {"link", key_in(kLinkKeys, step.link)},
                     {"inferred", step.link_is_inferred},
                     {"queued", step.is_queued || (step.is_behind() && !step.role_is_inferred)},
                     {"role", key_in(kRoleKeys, step.role)},
                     {"role_inferred", step.role_is_inferred},
                     {"object", step.object ? Json(snapshot[step.object]) : Json()},
                     {"line", text_or_null(line_text(snapshot, line_of(snapshot, step)))},
                     {"pieces", step.pieces},
                     {"woken_in", names_json(snapshot, step.woken_in)}};
    steps.push_back(with_place(on_thread(snapshot, step.thread, facts), snapshot, place_of(snapshot, step)));
  }
  return steps;
}

Json sampled_stacks_json(const Snapshot& snapshot, const Episode& episode) {
  Json stacks = Json::array();
  for (const StackWeight& weight : most_sampled_stacks(episode)) {
    const Json facts{{"samples", weight.tally.samples}, {"ms", milliseconds_of(weight.tally.time())}};
    stacks.push_back(with_stack(on_thread(snapshot, weight.thread, facts), snapshot, weight.stack));
  }
  return stacks;
}

Json lanes_json(const Snapshot& snapshot, const Episode& episode) {
  Json lanes = Json::array();
  for (const Lane& lane : episode.lanes) {
    Json times;
    for (const Activity activity :
         {Activity::Running, Activity::Runnable, Activity::Waiting, Activity::Unknown}) {
      Duration sum{};
      for (const Lane::Stretch& stretch : lane.stretches) {
        if (stretch.activity == activity) sum += stretch.end - stretch.begin;
      }
      times[std::string(name_of(activity)) + "_ms"] = milliseconds_of(sum);
    }
    lanes.push_back(on_thread(snapshot, lane.thread, times));
  }
  return lanes;
}

Json shape_step_json(const Snapshot& snapshot, const ShapeStep& step) {
  return with_stack({{"thread", step.thread},
                     {"state", name_of(step.state)},
                     {"ms", milliseconds_of(step.mean)},
                     {"wait", wait_json(step.state, step.kind)}},
                    snapshot, step.stack);
}

Json shapes_json(const Snapshot& snapshot, const std::vector<PathShape>& shapes) {
  Json list = Json::array();
  for (const PathShape& shape : shapes) {
    Json steps = Json::array();
    for (const ShapeStep& step : shape.steps) steps.push_back(shape_step_json(snapshot, step));
    list.push_back({{"shape", shape_text(shape)},
                    {"count", shape.count},
                    {"share", rounded(shape.share)},
                    {"median_ms", milliseconds_of(shape.median)},
                    {"steps", std::move(steps)}});
  }
  return list;
}

Json open_json(const Snapshot& snapshot, const TransactionKind& kind) {
  Json list = Json::array();
  for (const OpenTransaction& open : kind.open) {
    Json object = on_thread(snapshot, open.thread,
                            episode_json(snapshot, *open.episode, explain(snapshot, kind, open)));
    object["ms"] = milliseconds_of(open.age);
    object["began_earlier"] = open.began_earlier;
    list.push_back(std::move(object));
  }
  return list;
}

Json handlers_json(const Snapshot& snapshot, const TransactionKind& kind) {
  Json list = Json::array();
  for (const Handler& handler : handlers_of(snapshot, kind)) {
    list.push_back({{"function", snapshot[handler.function].name},
                    {"count", handler.lengths.count()},
                    {"inferred", handler.inferred},
                    {"median_ms", milliseconds_of(handler.lengths.quantile(0.5))},
                    {"p99_ms", milliseconds_of(handler.lengths.quantile(0.99))},
                    {"total_ms", milliseconds_of(handler.time())}});
  }
  return list;
}

Json untimed_json(const TransactionKind& kind) {
  Json counts;
  for (std::size_t i = 0; i < kUntimedCount && kind.source == TransactionSource::Socket; ++i)
    counts[kUntimedKeys.at(i)] = kind.untimed.at(i);
  return counts;
}

Json transaction_kind_json(const Snapshot& snapshot, const TransactionKind& kind) {
  const TransactionSummary summary = summarize(kind);
  const auto length = [&](Duration time) { return summary.count > 0 ? Json(milliseconds_of(time)) : Json(); };
  Json varying;
  if (summary.most_varying) {
    varying = shape_step_json(snapshot, summary.most_varying->step);
    varying["share"] = rounded(summary.most_varying->share);
  }
  Json outliers = Json::array();
  for (const auto& episode : summary.outliers)
    outliers.push_back(episode_json(snapshot, *episode, explain(snapshot, kind, *episode)));
  return {{"name", kind.name},
          {"source", key_in(kTransactionSourceKeys, kind.source)},
          {"count", summary.count},
          {"unfinished", kind.unfinished},
          {"untimed", untimed_json(kind)},
          {"allocated", mean_allocation_json(kind.allocated)},
          {"open_count", kind.open_count},
          {"open", open_json(snapshot, kind)},
          {"traced", summary.traced},
          {"median_ms", length(summary.median)},
          {"p95_ms", length(summary.p95)},
          {"p99_ms", length(summary.p99)},
          {"longest_ms", length(summary.longest)},
          {"paths", shapes_json(snapshot, summary.shapes)},
          {"handlers", handlers_json(snapshot, kind)},
          {"most_varying_step", std::move(varying)},
          {"outlier_count", summary.outlier_count},
          {"outliers", std::move(outliers)}};
}

}  // namespace

Json with_stack(Json object, const Snapshot& snapshot, StackId stack) {
  object["stack"] = names_json(snapshot, stack);
  object["addresses"] = addresses_of(snapshot, stack);
  return object;
}

Json with_place(Json object, const Snapshot& snapshot, const StepPlace& place) {
  object = with_stack(std::move(object), snapshot, place.stack);
  object["stack"].get_ref<Json::array_t&>().resize(place.depth);
  object["split"] = Json::array();
  for (const CalleeTime& callee : place.split)
    object["split"].push_back(
        {{"function", snapshot[callee.function].name}, {"ms", milliseconds_of(callee.time)}});
  return object;
}

Json process_keys_of(const Snapshot& snapshot, ThreadId thread) {
  const ProcessRecord* process = snapshot.find_process_of(thread);
  if (process == nullptr) return {{"pid", nullptr}, {"process", nullptr}};
  return {{"pid", process->target.pid ? Json(process->target.pid.value) : Json()},
          {"process", process->name}};
}

Json wait_json(Activity state, WaitKind kind) {
  return state == Activity::Waiting ? Json(key_in(kWaitKeys, kind)) : Json();
}

Json episode_json(const Snapshot& snapshot, const Episode& episode, const Cause& cause) {
  Json object = with_stack({{"start_ms", milliseconds_of(episode.begin - snapshot.start)},
                            {"ms", milliseconds_of(episode.length())},
                            {"cause", cause.sentence},
                            {"group", cause.group},
                            {"function", cause.function ? Json(snapshot[cause.function].name) : Json()},
                            {"excess_ms", milliseconds_of(cause.excess)}},
                           snapshot, cause.stack);
  object["critical_path"] = path_json(snapshot, episode);
  object["lanes"] = lanes_json(snapshot, episode);
  object["stacks"] = sampled_stacks_json(snapshot, episode);
  return object;
}

Json transactions_json(const Snapshot& snapshot) {
  Json kinds = Json::array();
  for (const TransactionKind* kind : kinds_in_order(snapshot))
    kinds.push_back(transaction_kind_json(snapshot, *kind));
  return kinds;
}

Json waits_json(const Report& report) {
  Query query = report.query;
  query.mode = Mode::Wait;
  const WaitTotals totals =
      report.query.mode == Mode::Cpu ? make_profile(report.snapshot, query).waits : report.profile.waits;
  Json by_kind;
  for (std::size_t i = 0; i < kWaitKindCount; ++i)
    by_kind[kWaitKeys.at(i)] = milliseconds_of(totals.by_kind.at(i));
  const WaitTracing& tracing = report.snapshot.waits.tracing;
  return {{"source", key_in(kWaitSourceKeys, tracing.source)},
          {"knows_wakers", tracing.knows_wakers},
          {"thinned", tracing.thinned},
          {"ms_by_kind", std::move(by_kind)},
          {"runnable_ms", milliseconds_of(totals.runnable)},
          {"estimated_ms", milliseconds_of(totals.estimated)},
          {"idle_threads", totals.idle_threads}};
}

Json exit_json(const Snapshot& snapshot) {
  if (!snapshot.exit) return {};
  const Failure failure = snapshot.failure.value_or(Failure{});
  Json exit = with_stack({{"code", or_null(snapshot.exit->code)}, {"signal", or_null(snapshot.exit->signal)}},
                         snapshot, failure.stack);
  exit["path"] = failure.episode ? path_json(snapshot, *failure.episode) : Json::array();
  if (!snapshot.failure) return exit;
  exit.update(on_thread(snapshot, failure.thread,
                        {{"inferred", failure.inferred}, {"action", text_or_null(failure.action)}}));
  return exit;
}

}  // namespace rsvp
