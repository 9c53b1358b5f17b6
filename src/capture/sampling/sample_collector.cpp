#include "capture/sampling/sample_collector.h"

#include <algorithm>

namespace rsvp {

SampleCollector::SampleCollector(ProcessContext& context, SampleSource& source, SampleAudit& audit)
    : context_(context),
      source_(source),
      audit_(audit),
      copies_whole_stacks_(source.sampling().abilities.deep_stacks == Support::Yes),
      joiner_(context.process, context.stacks, [this](Timestamp time, Sample sample) {
        last_sample_.time = time;
        last_sample_.what = sample;
        context_.events.add(time, std::move(sample));
      }) {}

Timestamp SampleCollector::settle(Timestamp until) {
  joiner_.settle(until);
  return std::min(until, joiner_.waiting_since().value_or(until));
}

void SampleCollector::add(const Record& record, const Record::Sampled& sampled) {
  if (record.time < first_time_) return;
  const int count = sampled.is_from_burst ? context_.burst_weights.count_of_sample(record.tid, sampled.weight)
                                          : sampled.count;
  if (count == 0) return;
  const ThreadId thread = context_.threads.identify(record.time, record.tid, record.generation);
  auto stack = sampled.work == KernelWork::None
                   ? context_.stacks.resolve(record.time, record.tid, sampled.stack, StackOrigin::Running)
                   : context_.stacks.resolve_in_kernel(sampled.stack, sampled.work);
  if (!stack) return;
  audit_.note_sample(record.time, sampled.weight * count, sampled.stopped_in_system_call);
  context_.session.usage.note_sample(context_.id, sampled.weight * count);
  source_.note_unwound(record, stack->unwound);

  // An empty copy means a fault on a new page of the stack, not a deep one.
  const bool needs_joining = !sampled.stack.bytes.empty() && !copies_whole_stacks_ && !stack->has_script;
  Sample sample{thread, sampled.weight, std::move(stack->frames), stack->end,
                std::move(stack->kernel_frames)};
  const std::optional<WalkState> cut = needs_joining ? stack->unwound.cut : std::nullopt;
  if (cut) {
    const Address begin{sampled.stack.registers[kStackPointer]};
    holes_.fill(record.tid, {begin, begin + sampled.stack.bytes.size()}, stack->unwound.missing);
  }
  for (int copy = 1; copy < count; ++copy) joiner_.add(record.time, record.tid, sample, cut);
  joiner_.add(record.time, record.tid, std::move(sample), cut);
}

}  // namespace rsvp
