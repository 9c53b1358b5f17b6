#include "capture/naming/namer.h"

#include <gmock/gmock.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <utility>

namespace rsvp {
namespace {

using testing::ElementsAre;

// Has lines once `has_arrived` is set, and waits for a download until then.
class LateLines : public CodeNames {
 public:
  explicit LateLines(std::shared_ptr<std::atomic<bool>> has_arrived) : has_arrived_(std::move(has_arrived)) {}

  std::vector<NamedFrame> frames_at(ModuleAddress /*address*/) override {
    return {{.identity = "draw", .name = "draw", .line = has_lines_ ? 7U : 0U}};
  }

  bool learn_more() override {
    const bool had_lines = std::exchange(has_lines_, has_arrived_->load());
    return has_lines_ != had_lines;
  }

  bool is_downloading() const override { return !has_lines_; }

  std::vector<Warning> take_warnings() override {
    if (std::exchange(has_warned_, true)) return {};
    return {{"uncoded", Topic::Names, {"looked"}}};
  }

 private:
  std::shared_ptr<std::atomic<bool>> has_arrived_;
  bool has_lines_ = false;
  bool has_warned_ = false;
};

class NamingLog {
 public:
  void add(const Events& events) {
    const std::scoped_lock lock(mutex_);
    for (const Event& event : events) {
      if (const auto* named = std::get_if<LocationNamed>(&event.what))
        entries_.push_back("line " + std::to_string(named->frames.front().line));
      if (const auto* warning = std::get_if<Warning>(&event.what)) entries_.push_back(text_of(*warning));
      if (std::holds_alternative<DebugDataRead>(event.what)) entries_.emplace_back("read");
    }
    changed_.notify_all();
  }

  std::vector<std::string> once_it_has(std::size_t count) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, std::chrono::seconds(30), [&] { return entries_.size() >= count; });
    return entries_;
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::string> entries_;
};

TEST(Namer, SaysThatDebugDataIsReadOnlyAfterItsDownloadAndItsLines) {
  NamingLog log;
  const auto has_arrived = std::make_shared<std::atomic<bool>>(false);
  Namer namer([&](const Events& events) { log.add(events); });
  const ModuleId module{0};
  NamingWork work{.locations = {{kFirstLocation, module, {0x1000}}}};
  work.modules.push_back({module, [has_arrived] { return std::make_unique<LateLines>(has_arrived); }});
  namer.submit(std::move(work));
  EXPECT_THAT(log.once_it_has(2), ElementsAre("line 0", "looked"));

  *has_arrived = true;
  namer.refresh();
  EXPECT_THAT(log.once_it_has(4), ElementsAre("line 0", "looked", "line 7", "read"));
}

}  // namespace
}  // namespace rsvp
