#include "platform/macos/process/process_handles.h"
#include "platform/sources/counters.h"

namespace rsvp {
namespace {

// The kernel counts them anyway, and Process::resources() reads them with the rest.
class MachCallCounter final : public SystemCallCounter {
 public:
  explicit MachCallCounter(macos::Counters& counters) : counters_(counters) {}
  std::optional<SystemCallCount> read(Timestamp /*now*/) override { return counters_.system_calls(); }

 private:
  macos::Counters& counters_;
};

}  // namespace

std::unique_ptr<SystemCallCounter> SystemCallCounter::start(const Process& process,
                                                            const Budget& /*budget*/) {
  return std::make_unique<MachCallCounter>(process.handles().counters);
}

}  // namespace rsvp
