#include "capture/session/process_table.h"

#include <fmt/core.h>

#include "model/warn.h"

namespace rsvp {
namespace {

// Where forks are reported, listing is only a safeguard.
constexpr Duration kRareListingInterval = std::chrono::seconds(1);
constexpr Duration kFrequentListingInterval = std::chrono::milliseconds(30);

Target target_of(const Process& process, const std::optional<std::string>& launched_path) {
  Target target = process.describe();
  if (launched_path) target.path = *launched_path;
  if (target.path.empty()) throw ProcessGone(fmt::format("PID {} has already exited", process.pid().value));
  if (const auto refusal = architecture_refusal(target.path, target.arch)) throw Error(*refusal);
  return target;
}

}  // namespace

ProcessTable::ProcessTable(SessionContext& session, const Process& root, const CaptureOptions& options)
    : session_(session), options_(options) {
  const auto take = [this](Candidate candidate) {
    session_.processes.add(*candidate.process);
    first_.push_back(std::move(candidate));
  };
  // The caller owns the root.
  take({{std::shared_ptr<void>(), &root}, target_of(root, options.launched_path)});
  for (const Pid pid : options.other_targets) {
    auto process = session.sources.process(pid);
    if (session.processes.find(process->pid()) == nullptr)
      take({process, target_of(*process, {}), session.sources.parent(process->pid())});
  }
  finder_.look({});
  finder_.take([&](Pid pid, Pid parent) {
    if (auto candidate = open(pid, parent)) take(std::move(*candidate));
  });
  Events warnings = session.events.take();  // the root comes first

  session.starts_at_exec = options.launched_path.has_value();
  source_ = session.sources.samples(session.processes,
                                    {options.sampler, options.rate_hz, session.starts_at_exec,
                                     options.kernel_frames, options.reads_command_lines, options.is_light},
                                    session.own_stops);
  session.has_tracer = !session.sources.tracer_refusal();
  session.has_lifecycle = !source_->lack_of_lifecycle();

  const Timestamp now = session.sources.now();
  for (Candidate& candidate : first_) {
    const bool is_launched = session.starts_at_exec && captures_.empty();
    ProcessCapture& added = add(std::move(candidate), is_launched, now);
    added.watch_calls();
  }
  first_.clear();
  for (Event& event : warnings) session.events.add(now, std::move(event.what));

  waits_.emplace(session);
  sockets_.emplace(session, waits_->tracer());
  faults_.emplace(session, period_for(options.rate_hz), session.usage.totals());
  if (!session.has_tracer) captures_.front().failures().trap_page_faults(session.starts_at_exec);
}

void ProcessTable::start() {
  // A launched program's mappings all arrive as records.
  for (ProcessCapture& process : captures_) {
    if (session_.has_lifecycle && !session_.starts_at_exec) process.start();
  }
  source_->start();
}

// A process that the user has not named is no reason to give up.
std::optional<ProcessTable::Candidate> ProcessTable::open(Pid pid, Pid parent) {
  try {
    auto process = session_.sources.process(pid);
    Target target = target_of(*process, {});
    return Candidate{std::move(process), std::move(target), parent};
  } catch (const ProcessGone&) {
    return std::nullopt;
  } catch (const Error& error) {
    session_.events.add(warning("process_unprofiled", error.what()));
    return std::nullopt;
  }
}

ProcessCapture& ProcessTable::add(std::shared_ptr<const Process> process, ProcessFound found,
                                  Timestamp time) {
  const Pid pid = process->pid();
  found.id = {next_id_.value++};
  if (found.created_during_run) session_.forked_at = time;
  session_.usage.add(found.id, found.parent, found.created_during_run);
  session_.processes.add(*process);
  ProcessCapture& added = captures_.emplace_back(session_, std::move(process), std::move(found), time,
                                                 options_, *source_, audit_);
  places_[pid] = std::prev(captures_.end());
  session_.by_pid[pid] = &added.context();
  return added;
}

// A launched program still has rsvp's name.
ProcessCapture& ProcessTable::add(Candidate candidate, bool created_during_run, Timestamp time) {
  const bool is_launched = session_.starts_at_exec && next_id_ == kRootProcess;
  std::string name = process_name(
      is_launched ? "" : candidate.process->status().value_or(ProcessStatus{}).name, candidate.target.path);
  ProcessCapture& added = add(std::move(candidate.process),
                              {std::move(candidate.target),
                               {},
                               session_.id_of(candidate.parent),
                               std::move(name),
                               created_during_run},
                              time);
  added.read_counters(true);
  return added;
}

void ProcessTable::adopt(Candidate candidate, bool created_during_run) {
  ProcessCapture& added = add(std::move(candidate), created_during_run, session_.sources.now());
  const Process& process = added.context().process;
  source_->add(process, false);
  waits_->add(process, false);
  added.context().address_space.read_mappings();
  if (const auto why = source_->lack_of_lifecycle()) session_.events.add(warning("processes_polled", *why));
}

void ProcessTable::fork(const Record& record, const Record::Created& created) {
  ProcessContext* parent = session_.find(created.parent_process);
  if (parent == nullptr || !session_.processes.follows_children()) return;
  if (const auto known = places_.find(record.pid); known != places_.end()) {
    // Either a listing has found it first, or its pid has been reused.
    if (known->second->context().found_at >= record.time) return;
    known->second->check_for_exit(true);
    if (!known->second->has_exited()) return;
    remove(known->second);
  }

  ProcessFound found = parent->address_space.description();
  found.target.pid = record.pid;
  found.parent = parent->id;
  found.created_during_run = true;
  ProcessContext& child =
      add(session_.sources.forked(parent->process, record.pid, record.time), std::move(found), record.time)
          .context();
  child.was_fork_reported = true;
  child.address_space.copy_from(parent->address_space);
  child.stacks.python().set_interpreter(parent->stacks.python().interpreter());
  child.threads.close_initial_list();
  child.threads.created(record.time, record.tid, parent->threads, created.parent);
  source_->add(child.process, true);
  waits_->add(child.process, true);
}

void ProcessTable::cover_heaps(bool is_held) {
  for (ProcessCapture& process : captures_) {
    if (heap_ && process.calls() != nullptr && !process.has_exited())
      heap_->coverage().cover(process.context(), process.calls()->binaries(), is_held);
  }
}

void ProcessTable::handle(const Record& record) {
  if (heap_) heap_->advance(record.time);
  if (const auto* lost = std::get_if<Record::Lost>(&record.what)) {
    audit_.note_loss(record.time, lost->samples, lost->reason);
    has_gap_ = has_gap_ || lost->reason == LossReason::KernelBuffer;
    return;
  }
  if (const auto* warning = std::get_if<Warning>(&record.what)) return session_.events.add(*warning);
  if (const auto* created = std::get_if<Record::Created>(&record.what);
      created != nullptr && created->parent_process != record.pid)
    return fork(record, *created);

  const auto place = places_.find(record.pid);
  if (place == places_.end()) return;
  ProcessCapture& process = *place->second;
  if (const auto* blocking = std::get_if<Record::Blocking>(&record.what))
    return waits_->add(process.context(), record, *blocking);
  if (const auto* faulted = std::get_if<Record::Faulted>(&record.what))
    return faults_->add(process.context(), record, *faulted);
  if (const auto* renamed = std::get_if<Record::Renamed>(&record.what);
      renamed != nullptr && renamed->by_exec && heap_)
    heap_->note_exec(record.pid, record.time);
  process.handle(record);
}

void ProcessTable::look_for_processes(bool is_urgent) {
  const bool is_frequent = !session_.has_lifecycle || !options_.cgroup.empty();
  finder_.look(std::exchange(needs_listing_, false) || is_urgent ? Duration{}
               : is_frequent                                     ? kFrequentListingInterval
                                                                 : kRareListingInterval);
}

Timestamp ProcessTable::drain(bool is_last) {
  const Timestamp until = source_->drain(handle_, is_last);
  finder_.take([this](Pid pid, Pid parent) {
    if (auto candidate = open(pid, parent)) adopt(std::move(*candidate), session_.find(parent) != nullptr);
  });
  if (std::exchange(has_gap_, false)) {
    needs_listing_ = true;
    for (ProcessCapture& process : captures_) process.context().address_space.read_mappings();
  }
  if (heap_) heap_->advance(is_last ? Timestamp::max() : until);
  return until;
}

void ProcessTable::set_phase(SamplingPhase phase) {
  const bool is_in_bursts = phase != SamplingPhase::Continuous;
  if (std::exchange(session_.is_in_bursts, is_in_bursts) != is_in_bursts) {
    waits_->note_bursts(is_in_bursts);
    audit_.note_bursts(is_in_bursts);
    for (ProcessCapture& process : captures_) process.context().burst_weights.clear();
    ProcessCapture& oldest = captures_.front();
    if (is_in_bursts) {
      faults_->stop();
      oldest.failures().drop_trap();
    } else {
      faults_->start(false);
      if (oldest.context().id == kRootProcess) oldest.failures().trap_page_faults(false);
    }
  }
  if (phase == SamplingPhase::Burst) {
    for (ProcessCapture& process : captures_) process.context().burst_weights.begin_burst();
  }
  source_->set_phase(phase);
}

void ProcessTable::remove_ended(Timestamp drained_until) {
  // Children go first, since their counters pass to their parents.
  for (auto place = captures_.end(); place != captures_.begin();) {
    if (std::prev(place)->is_over(drained_until)) {
      remove(std::prev(place));
    } else {
      --place;
    }
  }
}

void ProcessTable::remove(Place place) {
  ProcessContext& context = place->context();
  const Pid pid = context.process.pid();
  if (pause_) pause_->remove(pid);
  source_->remove(pid);
  Event exit = place->finish().value_or(Event{});
  waits_->remove(context, exit.time);
  if (const auto resources = place->take_resources())
    session_.events.add(exit.time, ResourcesRead{*resources, context.id});
  session_.events.add(exit.time, std::move(exit.what));
  if (heap_) heap_->remove(context, exit.time);

  session_.usage.remove(context.id);
  session_.processes.remove(pid);
  session_.by_pid.erase(pid);
  places_.erase(pid);
  captures_.erase(place);
}

}  // namespace rsvp
