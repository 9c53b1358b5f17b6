#include "capture/deep_stacks/stack_reader.h"

#include <algorithm>

#include "capture/sources/jitter.h"
#include "platform/clock.h"
#include "platform/system.h"

namespace rsvp {
namespace {

// Reading may take a fiftieth of the CPU time that the target spends in deep stacks. What is saved up lets it
// gather evidence quickly when the outer frames have changed.
constexpr int kDeepTimePerReadingTime = 50;
constexpr Duration kMostSavedReadingTime = std::chrono::milliseconds(100);
// Reading pauses while this many pages wait for take().
constexpr std::size_t kMostUntakenPages = 4096;

}  // namespace

StackReader::StackReader(const Process& process) : process_(process), thread_([this] { run(); }) {}

StackReader::~StackReader() {
  stop();
}

void StackReader::stop() {
  {
    const std::scoped_lock lock(mutex_);
    is_stopping_ = true;
  }
  wake_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void StackReader::follow(Plan plan, Duration deep_time) {
  const std::scoped_lock lock(mutex_);
  if (plan_->pages.empty() && !plan.pages.empty()) wake_.notify_one();
  plan_ = std::make_shared<Plan>(std::move(plan));
  deep_time_ += deep_time;
}

std::vector<StackReader::Read> StackReader::take() {
  const std::scoped_lock lock(mutex_);
  untaken_pages_ = 0;
  return std::exchange(reads_, {});
}

void StackReader::run() {
  name_own_thread("rsvp-stacks");
  wake_own_thread_promptly();
  Jitter jitter;
  Duration saved = kMostSavedReadingTime;
  Duration used{};

  std::unique_lock lock(mutex_);
  for (bool is_last = false; !is_last;) {
    wake_.wait(lock, [this] { return is_stopping_ || !plan_->pages.empty(); });
    is_last = is_stopping_;
    const std::shared_ptr<const Plan> plan = plan_;
    std::erase_if(latest_, [&](const auto& entry) { return !plan->pages.contains(entry.first); });
    for (const auto& [tid, pages] : plan->pages) {
      if (untaken_pages_ > kMostUntakenPages) break;
      lock.unlock();
      std::size_t new_pages = 0;
      Read done = read(tid, pages, new_pages);
      lock.lock();
      reads_.push_back(std::move(done));
      untaken_pages_ += std::max<std::size_t>(new_pages, 1);
    }

    const Duration used_before = std::exchange(used, read_clock(CLOCK_THREAD_CPUTIME_ID));
    const Duration earned = std::exchange(deep_time_, {}) / kDeepTimePerReadingTime;
    saved = std::min(saved + earned - (used - used_before), kMostSavedReadingTime);
    // When over budget, sleep as long as one deep thread would need to earn the difference.
    const Duration pause = std::max(plan_->interval, -saved * kDeepTimePerReadingTime);
    saved = std::max(saved, Duration{});
    wake_.wait_for(lock, jitter.around(pause), [this] { return is_stopping_; });
  }
}

StackReader::Read StackReader::read(Tid tid, const std::vector<Address>& pages, std::size_t& new_pages) {
  buffer_.resize(std::max(buffer_.size(), pages.size()));
  std::vector<std::size_t> readable;
  const Timestamp begin = monotonic_now();
  for (std::size_t first = 0, end = 0; first < pages.size(); first = end) {
    for (++end; end < pages.size() && pages[end] - pages[end - 1] == OuterStack::kPageBytes;) ++end;
    const auto into = std::as_writable_bytes(std::span(buffer_).subspan(first, end - first));
    const std::size_t count = process_.read_memory(tid, pages[first], into) / OuterStack::kPageBytes;
    for (std::size_t i = first; i < first + count; ++i) readable.push_back(i);
  }
  Read done{tid, {begin, monotonic_now()}};

  std::vector<OuterStack::PageCopy>& latest = latest_[tid];
  for (const std::size_t i : readable) {
    const auto old = std::ranges::lower_bound(latest, pages[i], {}, &OuterStack::PageCopy::page);
    const bool is_new = old == latest.end() || *old->words != buffer_[i];
    done.pages.push_back(
        {pages[i], is_new ? std::make_shared<OuterStack::PageWords>(buffer_[i]) : old->words});
    new_pages += is_new ? 1 : 0;
  }
  latest = done.pages;
  return done;
}

}  // namespace rsvp
