#include <fmt/core.h>

#include <future>

#include "app/cli/messages.h"
#include "app/runs/process_loads.h"
#include "app/runs/runs.h"
#include "platform/clock.h"
#include "platform/signals.h"
#include "ui/dialogs/process_picker.h"

namespace rsvp {
namespace {

constexpr Duration kLoadInterval = std::chrono::seconds(1);

// Reading a command line can wait for its process, so it is not done on the view's thread.
class BackgroundProcessLoads {
 public:
  std::optional<std::vector<OfferedProcess>> poll() {
    if (!pending_.valid() && monotonic_now() >= next_)
      pending_ = std::async(std::launch::async, [this] { return loads_.measure(); });
    if (!pending_.valid() || pending_.wait_for(Duration{}) != std::future_status::ready) return std::nullopt;
    next_ = monotonic_now() + kLoadInterval;
    return pending_.get();
  }

 private:
  ProcessLoads loads_{own_pid()};
  Timestamp next_;
  std::future<std::vector<OfferedProcess>> pending_;
};

}  // namespace

void run_with_picker(Options options) {
  const auto view = try_to_open_view(options);
  if (!view) {
    throw UsageError(fmt::format("{}; the busiest are:{}", kNoTarget,
                                 busiest_few_text(ProcessLoads(own_pid()).measure())));
  }
  BackgroundProcessLoads loads;
  ui::ProcessPicker picker([&] { return loads.poll(); });
  while (view->run(picker, interrupt_requested) && picker.choice()) {
    options.targets = {std::to_string(picker.choice().value)};
    try {
      ChosenTarget target(options);
      return run_in_view(*view, target, options);
    } catch (const Error& refusal) {
      tell_user(refusal.what());
      picker.refuse(refusal.what());
    }
  }
}

}  // namespace rsvp
