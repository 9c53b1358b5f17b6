#include "platform/sources/system_call_counter.h"

#include "platform/macos/process/process_handles.h"

namespace rsvp {

// The kernel counts them anyway, and Process::resources() reads them with the rest.
class SystemCallCounter::Source {
 public:
  macos::Counters& counters;
};

SystemCallCounter::SystemCallCounter(const Process& process)
    : source_(std::make_unique<Source>(Source{process.handles().counters})) {}

SystemCallCounter::~SystemCallCounter() = default;

std::optional<SystemCallCount> SystemCallCounter::read(Timestamp /*now*/) {
  return source_->counters.system_calls();
}

}  // namespace rsvp
