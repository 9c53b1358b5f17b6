#include "app/push/push_queue.h"

#include <fmt/core.h>

#include "analysis/wording/wording.h"
#include "app/cli/messages.h"
#include "app/push/push_client.h"
#include "platform/clock.h"
#include "platform/system.h"

namespace rsvp {

PushQueue::PushQueue(PushDestination destination, PushLimits limits)
    : destination_(std::move(destination)),
      limits_(limits),
      client_(std::make_unique<PushClient>(destination_, limits.timeout)) {}

PushQueue::~PushQueue() {
  stop({});
}

void PushQueue::drop_oldest() {
  bytes_ -= waiting_.front().size();
  waiting_.pop_front();
}

// The thread starts late, since a program is launched by a fork, which is only safe before any thread.
void PushQueue::add(std::string request) {
  const std::scoped_lock lock(mutex_);
  bytes_ += request.size();
  waiting_.push_back(std::move(request));
  while (waiting_.size() > 1 && (waiting_.size() > limits_.profiles || bytes_ > limits_.bytes)) drop_oldest();
  if (added_++ == 0) thread_ = std::thread([this] { send_until_done(); });
  changed_.notify_one();
}

void PushQueue::send_until_done() {
  name_own_thread("rsvp-push");
  const auto is_ending = [this] { return give_up_at_.load() != Timestamp::max(); };
  const auto is_too_late = [this] { return monotonic_now() >= give_up_at_.load(); };
  Duration pause = limits_.first_pause;
  std::string told;
  std::unique_lock lock(mutex_);
  for (;;) {
    changed_.wait(lock, [&] { return !waiting_.empty() || is_ending(); });
    if (waiting_.empty() || is_too_late()) return;
    const std::string request = waiting_.front();
    drop_oldest();
    for (int attempt = 1; attempt <= limits_.attempts; ++attempt) {
      const bool is_last_attempt = is_ending();
      lock.unlock();
      const PushAnswer answer = client_->post(request, is_too_late);
      // A server that stays down is reported once. Its own text can differ each time.
      const std::string state = answer.reason.substr(0, answer.reason.find('('));
      if (std::exchange(told, state) != state) {
        tell_user(state.empty() ? fmt::format("{} takes the profiles again", destination_.server)
                                : fmt::format("cannot push to {}: {}", destination_.server, answer.reason));
      }
      lock.lock();
      if (answer.kind == PushAnswer::Kind::Taken) ++sent_;
      if (answer.kind != PushAnswer::Kind::TryLater) {
        pause = limits_.first_pause;
        break;
      }
      if (is_last_attempt || is_too_late()) return;
      changed_.wait_for(lock, pause, is_ending);
      pause = std::min(2 * pause, limits_.longest_pause);
    }
  }
}

void PushQueue::stop(Duration timeout) {
  {
    const std::scoped_lock lock(mutex_);
    give_up_at_ = monotonic_now() + timeout;
    changed_.notify_one();
  }
  if (thread_.joinable()) thread_.join();
}

bool PushQueue::finish() {
  stop(limits_.timeout_at_end);
  tell_user(sent_ == added_
                ? fmt::format("pushed {} to {}", counted(sent_, "profile"), destination_.server)
                : fmt::format("pushed only {} of {} to {}; the others are lost", count_text(sent_),
                              counted(added_, "profile"), destination_.server));
  return sent_ > 0 || added_ == 0;
}

}  // namespace rsvp
