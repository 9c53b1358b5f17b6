#include "platform/linux/bpf/counters.h"

#include <utility>

#include "platform/clock.h"

namespace rsvp {

BpfCounters::BpfCounters(const BpfPrograms& programs, bool counts_calls)
    : programs_(programs), counts_calls_(counts_calls), read_at_(monotonic_now()) {
  if (counts_calls_) calling_ = programs_.attach("on_system_call");
}

KernelCounts BpfCounters::read(Timestamp now) {
  const Duration interval = now - std::exchange(read_at_, now);
  const BpfCpu before = std::exchange(last_, programs_.sum_over_cpus());
  const NetworkCounters network{last_.received_bytes, last_.sent_bytes};
  if (!counts_calls_) return {std::nullopt, network};
  if (calling_) {
    tally_.add_counted(interval, last_.system_calls - before.system_calls,
                       last_.all_system_calls - before.all_system_calls);
  } else {
    tally_.add_uncounted(interval);
  }
  if (!tally_.should_count())
    calling_.reset();
  else if (!calling_)
    calling_ = programs_.attach("on_system_call");

  return {tally_.total(), network};
}

}  // namespace rsvp
