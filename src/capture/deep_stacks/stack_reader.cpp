#include "capture/deep_stacks/stack_reader.h"

#include <algorithm>
#include <random>

#include "platform/clock.h"
#include "platform/own_thread.h"

namespace rsvp {
namespace {

// Reading may take a fiftieth of the CPU time that the target spends in deep stacks. What is saved up lets it
// gather evidence quickly when the outer frames have changed.
constexpr int kDeepTimePerReadingTime = 50;
constexpr Duration kMostSavedReadingTime = std::chrono::milliseconds(100);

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

bool StackReader::has_pages() const {
  return std::ranges::any_of(shared_.stacks, [](const auto& entry) { return entry.second.page_count() > 0; });
}

void StackReader::run() {
  name_own_thread("rsvp-stacks");
  wake_own_thread_promptly();
  // Irregular intervals cannot lock in step with periodic work.
  std::minstd_rand random(std::random_device{}());
  std::uniform_real_distribution<double> jitter(0.5, 1.5);
  Duration saved = kMostSavedReadingTime;
  Duration used{};

  std::unique_lock lock(mutex_);
  for (bool is_last = false; !is_last;) {
    is_idle_ = true;
    wake_.wait(lock, [this] { return is_stopping_ || has_pages(); });
    is_idle_ = false;
    is_last = is_stopping_;
    // The owner may add and remove stacks during each read.
    for (auto next = shared_.stacks.begin(); next != shared_.stacks.end();) {
      const Tid tid = next->first;
      read(tid, lock);
      next = shared_.stacks.upper_bound(tid);
    }

    const Duration used_before = std::exchange(used, read_clock(CLOCK_THREAD_CPUTIME_ID));
    const Duration earned = std::exchange(shared_.deep_time, {}) / kDeepTimePerReadingTime;
    saved = std::min(saved + earned - (used - used_before), kMostSavedReadingTime);
    // A debt is slept off as if one thread stayed deep.
    const Duration rest = std::max(shared_.interval, -saved * kDeepTimePerReadingTime);
    saved = std::max(saved, Duration{});
    wake_.wait_for(lock, rest * jitter(random), [this] { return is_stopping_; });
  }
}

void StackReader::read(Tid tid, std::unique_lock<std::mutex>& lock) {
  const std::vector<Address> pages = shared_.stacks.at(tid).pages();
  if (pages.empty()) return;
  lock.unlock();
  buffer_.resize(std::max(buffer_.size(), pages.size()));
  std::vector<OuterStack::PageCopy> copies;
  const Timestamp begin = monotonic_now();
  for (std::size_t first = 0, end = 0; first < pages.size(); first = end) {
    for (++end; end < pages.size() && pages[end] - pages[end - 1] == OuterStack::kPageBytes;) ++end;
    const auto into = std::as_writable_bytes(std::span(buffer_).subspan(first, end - first));
    const std::size_t count = process_.read_memory(tid, pages[first], into) / OuterStack::kPageBytes;
    for (std::size_t i = first; i < first + count; ++i) copies.push_back({pages[i], &buffer_[i]});
  }
  const Range<Timestamp> when{begin, monotonic_now()};
  lock.lock();
  if (const auto stack = shared_.stacks.find(tid); stack != shared_.stacks.end())
    stack->second.add_read(when, copies);
}

}  // namespace rsvp
