#include "platform/linux/bpf/counters.h"

#include <utility>

#include "platform/clock.h"

namespace rsvp {

BpfCounters::BpfCounters(const BpfPrograms& programs) : programs_(programs), read_at_(monotonic_now()) {}

KernelCounts BpfCounters::read(Timestamp now) {
  const Duration interval = now - std::exchange(read_at_, now);
  const BpfCpu before = std::exchange(last_, programs_.sum_over_cpus());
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

  return {tally_.total(), NetworkCounters{last_.received_bytes, last_.sent_bytes}};
}

}  // namespace rsvp
