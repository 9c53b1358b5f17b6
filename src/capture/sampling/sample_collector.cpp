#include "capture/sampling/sample_collector.h"

#include <algorithm>

namespace rsvp {
namespace {

// The kernel reports lost records with the next one that it can write.
constexpr Duration kLossReportDelay = std::chrono::milliseconds(150);

}  // namespace

SampleCollector::SampleCollector(ProcessContext& context, const SampleOptions& options)
    : context_(context),
      source_(context.sources.samples(context.process, options, context.own_stops)),
      joiner_(context.process, context.stacks, [this](Timestamp time, Sample sample) {
        last_sample_.time = time;
        last_sample_.what = sample;
        context_.events.add(time, std::move(sample));
      }) {}

void SampleCollector::start() {
  // A launched program's mappings all arrive as records.
  if (source_->reports_each_mapping() && !context_.starts_at_exec) context_.address_space.read_mappings();
  source_->start(handle_);
  publish();
}

void SampleCollector::set_rate(unsigned rate_hz) {
  if (rate_hz == published_->rate_hz) return;
  collect();
  source_->set_rate(rate_hz);
  // Code may have been mapped while it had no events open.
  if (source_->reports_each_mapping()) context_.address_space.read_mappings();
  publish();
}

void SampleCollector::set_attached(bool attached) {
  if (std::exchange(is_attached_, attached) == attached) return;
  source_->set_attached(attached);
  if (!attached) collect(true);
}

void SampleCollector::collect(bool is_last) {
  collected_at_ = source_->drain(handle_, is_last);
  joiner_.settle(collected_at_);
  if (std::exchange(has_lost_mappings_, false)) context_.address_space.read_mappings();
}

Timestamp SampleCollector::collected_at() const {
  return std::min(collected_at_, joiner_.waiting_since().value_or(Timestamp::max()));
}

void SampleCollector::handle(const Record& record) {
  ThreadRegistry& threads = context_.threads;
  if (const auto* sampled = std::get_if<Record::Sampled>(&record.what)) {
    add_sample(record, *sampled);
  } else if (const auto* mapped = std::get_if<Record::Mapped>(&record.what)) {
    context_.address_space.note_mapping(record.time, mapped->mapping);
  } else if (const auto* remapped = std::get_if<Record::Remapped>(&record.what)) {
    context_.address_space.note_mappings(record.time, remapped->mappings);
  } else if (const auto* created = std::get_if<Record::Created>(&record.what)) {
    threads.created(record.time, record.tid, created->parent);
  } else if (const auto* renamed = std::get_if<Record::Renamed>(&record.what)) {
    if (renamed->by_exec) {
      joiner_.flush();
      threads.note_exec(record.time, record.tid);
      context_.address_space.note_exec(record.time);
    }
    threads.identify(record.time, record.tid, record.generation,
                     ThreadName{std::string(renamed->name), renamed->read_at.value_or(record.time)});
  } else if (const auto* lost = std::get_if<Record::Lost>(&record.what)) {
    audit_.note_loss(record.time, lost->records, lost->reason);
    has_lost_mappings_ = source_->reports_each_mapping();
  } else if (const auto* warning = std::get_if<Warning>(&record.what)) {
    context_.events.add(*warning);
  } else {
    threads.ended(record.time, record.tid);
  }
}

void SampleCollector::add_sample(const Record& record, const Record::Sampled& sampled) {
  const ThreadId thread = context_.threads.identify(record.time, record.tid, record.generation);
  auto stack = sampled.has_user_stack
                   ? context_.stacks.resolve(record.time, record.tid, sampled.stack, StackOrigin::Running)
                   : context_.stacks.resolve_in_kernel(sampled.stack);
  if (!stack) return;
  audit_.note_sample(record.time, sampled.weight * sampled.count, sampled.stopped_in_system_call);
  source_->note_unwound(record, stack->unwound);
  // An empty copy means a fault on a new page of the stack, not a deep one.
  const bool needs_joining =
      !sampled.stack.bytes.empty() && published_->abilities.deep_stacks != Support::Yes;

  Sample sample{thread, sampled.weight, std::move(stack->frames), stack->unwound.end,
                std::move(stack->kernel_frames)};
  const std::optional<WalkState> cut = needs_joining ? stack->unwound.cut : std::nullopt;
  if (cut) {
    const Address begin{sampled.stack.registers[kStackPointer]};
    holes_.fill(record.tid, {begin, begin + sampled.stack.bytes.size()}, stack->unwound.missing);
  }
  for (int copy = 1; copy < sampled.count; ++copy) joiner_.add(record.time, record.tid, sample, cut);
  joiner_.add(record.time, record.tid, std::move(sample), cut);
}

void SampleCollector::note_reading(const CounterReader::Reading& reading, Timestamp now) {
  source_->note_active(reading.active, reading.switches, handle_);
  context_.address_space.forget_unmapped_code(source_->reports_each_mapping());
  if (reading.resources) audit_.note_resources(now, *reading.resources);
  audit_.settle(collected_at_ - kLossReportDelay, now);
}

void SampleCollector::publish() {
  const Sampling sampling = source_->sampling();
  audit_.set_sampling(sampling);
  if (std::exchange(published_, sampling) != sampling)
    context_.events.add(context_.sources.now(), SamplingChanged{sampling});
}

void SampleCollector::stop() {
  source_->set_attached(false);
  collect(true);
  joiner_.finish();
  collected_at_ = Timestamp::max();
}

}  // namespace rsvp
