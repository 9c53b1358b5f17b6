#include "capture/session/process_capture.h"

namespace rsvp {
namespace {

// A process counts as exited a moment before its last thread has left its CPU.
constexpr Duration kLongestTeardown = std::chrono::milliseconds(20);

// Servers put their state into their command line soon after they start.
constexpr Duration kCommandLineSettles = std::chrono::seconds(1);

// An idle process's threads get a last reading, which shows that they have stopped.
constexpr int kReadingsAfterActivity = 3;

}  // namespace

ProcessCapture::ProcessCapture(SessionContext& session, std::shared_ptr<const Process> process,
                               ProcessFound found, Timestamp time, const CaptureOptions& options,
                               SampleSource& source, SampleAudit& audit)
    : process_(std::move(process)),
      options_(options),
      context_(session, *process_, std::move(found), time),
      samples_(context_, source, audit),
      active_at_(time),
      named_at_(time) {}

void ProcessCapture::watch_calls() {
  const bool is_launched = context_.id == kRootProcess && context_.session.starts_at_exec;
  calls_ = std::make_unique<CallWatcher>(context_, options_.probes, is_launched);
}

// The first samples would lack their Python frames.
void ProcessCapture::start() {
  context_.address_space.read_mappings();
  calls_->note_changed_files();
  if (context_.stacks.python().interpreter()) samples_.ignore_before(context_.sources.now());
}

void ProcessCapture::handle(const Record& record) {
  if (const auto* sampled = std::get_if<Record::Sampled>(&record.what)) {
    samples_.add(record, *sampled);
  } else if (const auto* mapped = std::get_if<Record::Mapped>(&record.what)) {
    context_.address_space.note_mapping(record.time, mapped->mapping);
    // The very next sample can have Python's frames.
    if (context_.awaits_python && !context_.stacks.python().interpreter() && watches_calls())
      calls_->note_changed_files();
  } else if (const auto* remapped = std::get_if<Record::Remapped>(&record.what)) {
    context_.address_space.note_mappings(record.time, remapped->mappings);
  } else if (const auto* created = std::get_if<Record::Created>(&record.what)) {
    context_.threads.created(record.time, record.tid, created->parent);
    failures_.note_new_thread();
  } else if (const auto* renamed = std::get_if<Record::Renamed>(&record.what)) {
    if (renamed->by_exec) {
      samples_.flush();
      context_.threads.note_exec(record.time, record.tid);
      context_.address_space.note_exec(record.time, renamed->name);
      context_.awaits_python = context_.stacks.python().interpreter() || is_named_as_python(renamed->name);
      context_.stacks.python().set_interpreter(nullptr);
      named_at_ = record.time;
    }
    context_.threads.identify(record.time, record.tid, record.generation,
                              ThreadName{std::string(renamed->name), renamed->read_at.value_or(record.time)});
  } else if (const auto* executed = std::get_if<Record::Executed>(&record.what)) {
    send_command_line(executed->arguments, record.time);
  } else if (const auto* signalled = std::get_if<Record::Signalled>(&record.what)) {
    failures_.note_signal(record, *signalled);
  } else if (const auto* ended = std::get_if<Record::Ended>(&record.what)) {
    note_end(record, ended->exit);
  }
}

void ProcessCapture::note_end(const Record& record, const ThreadExit* exit) {
  // With a tracer, the switches end the thread, after its last ones.
  if (context_.session.has_tracer && context_.switched.all().contains(record.tid)) {
    context_.threads.note_exiting(record.time, record.tid);
  } else {
    context_.threads.ended(record.time, record.tid);
  }
  thread_ended_at_ = record.time;
  may_have_exited_ = exit == nullptr;
  if (exit == nullptr) return;
  TreeUsage& usage = context_.session.usage;
  usage.note_ended_thread(context_.id, exit->used);
  if (!exit->status) return;
  exit_ = {*exit->status, context_.id};
  exit_seen_at_ = record.time;
  usage.note_parent(context_.id, context_.session.id_of(exit->parent));
  usage.note_exit(context_.id, true);
}

void ProcessCapture::send_command_line(std::vector<std::string> arguments, Timestamp time) {
  // A program that writes over its arguments leaves empty ones behind.
  while (!arguments.empty() && arguments.back().empty()) arguments.pop_back();
  if (arguments.empty() || arguments == arguments_) return;
  arguments_ = std::move(arguments);
  context_.events.add(time, CommandLineRead{context_.id, arguments_});
}

void ProcessCapture::read_counters(bool even_if_idle) {
  if (exit_) return;
  if (!even_if_idle && cpu_time_ && process_->cpu_time() == cpu_time_) return;
  // The parent may collect the status at any moment.
  const bool has_exited = process_->has_exited();
  const ExitStatus exit_status = has_exited ? process_->exit_status() : ExitStatus{};
  const auto status = process_->status();
  const auto resources = status ? process_->resources() : std::nullopt;
  const Timestamp now = context_.sources.now();

  TreeUsage& usage = context_.session.usage;
  if (resources) {
    usage.note_parent(context_.id, context_.session.id_of(status->parent));
    usage.note_reading(context_.id, *resources, status->ended_children);
    failures_.note_resources(*resources, now);
    cpu_time_ = resources->cpu_time;
    has_new_counters_ = true;
    active_at_ = now;
  }
  if (!has_exited) {
    if (!resources) check_for_exit(true);
    return;
  }
  exit_ = {exit_status, context_.id, resources.has_value()};
  exit_seen_at_ = now;
  usage.note_exit(context_.id, resources.has_value());
}

void ProcessCapture::check_for_exit(bool even_without_sign) {
  if (!exit_ && (std::exchange(may_have_exited_, false) || even_without_sign) && process_->has_exited())
    read_counters(true);
}

bool ProcessCapture::watches_calls() {
  if (!calls_ && !exit_ && !process_->has_exited()) watch_calls();
  return calls_ != nullptr;
}

Timestamp ProcessCapture::collect(Timestamp drained_until) {
  if (watches_calls()) calls_->collect();
  return samples_.settle(drained_until);
}

void ProcessCapture::note_reading(Reading& reading) {
  if (exit_ && context_.id != kRootProcess) return;
  if (reading.time - active_at_ > kReadingsAfterActivity * std::max(reading.interval, kReadingInterval))
    return;
  threads_.read(reading, cpu_time_);
  context_.address_space.forget_unmapped_code(context_.session.has_lifecycle);
  if (options_.reads_command_lines && reading.time - named_at_ < kCommandLineSettles)
    send_command_line(process_->arguments(), reading.time);
}

std::optional<Resources> ProcessCapture::take_resources() {
  if (!std::exchange(has_new_counters_, false)) return std::nullopt;
  return context_.session.usage.own(context_.id);
}

bool ProcessCapture::is_over(Timestamp drained_until) const {
  return exit_ && drained_until - exit_seen_at_ > kLongestTeardown;
}

std::optional<Event> ProcessCapture::finish() {
  samples_.finish();
  if (exit_) failures_.note_exit(exit_->status, samples_.last_sample());
  if (calls_) {
    calls_->finish();
  } else {
    CallWatcher::warn_of_missed_marks(context_);
  }
  context_.session.presenter.release(context_.id);
  context_.session.modules.forget(process_->pid());
  has_new_counters_ = has_new_counters_ || exit_;
  if (!exit_) return std::nullopt;
  return Event{thread_ended_at_.value_or(exit_seen_at_), *exit_};
}

}  // namespace rsvp
