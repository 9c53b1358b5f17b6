#include "ui/presenter/background_presenter.h"

namespace rsvp::ui {

BackgroundPresenter::BackgroundPresenter(const ViewServices& services, const Query& query,
                                         std::function<void()> wake)
    : wake_(std::move(wake)) {
  post([this, services = services, query = query] {
    presenter_.emplace(services, query, runner_on(reading_), runner_on(acting_));
  });
}

BackgroundPresenter::~BackgroundPresenter() {
  presenting_.finish();
  if (presenter_) presenter_->stop_reading();
  acting_.finish();
  reading_.drop_waiting_tasks();
  reading_.finish();
}

void BackgroundPresenter::tick() {
  // Ticks must not pile up behind a slow query, in front of the user's keys.
  if (tick_waiting_.exchange(true)) return;
  post([this] {
    presenter_->tick();
    tick_waiting_ = false;
  });
}

void BackgroundPresenter::perform(Input input, std::shared_ptr<const View> seen) {
  // A drag or a search carries its whole state, so it can replace the one just before it.
  const auto* pointed = std::get_if<Pointed>(&input);
  const bool replaces = input.typed() != nullptr || (pointed != nullptr && pointed->gesture == Gesture::Drag);
  if (replaces && last_is_superseded_ && last_kind_ == input.index()) *last_is_superseded_ = true;
  last_is_superseded_ = replaces ? std::make_shared<std::atomic<bool>>(false) : nullptr;
  last_kind_ = input.index();
  post([this, input = std::move(input), seen = std::move(seen), is_superseded = last_is_superseded_] {
    if (!is_superseded || !*is_superseded) presenter_->perform(input, seen);
  });
}

void BackgroundPresenter::resize(Viewport viewport) {
  post([this, viewport, number = ++resizes_] {
    if (number == resizes_) presenter_->resize(viewport);
  });
}

std::shared_ptr<const View> BackgroundPresenter::view() const {
  const std::scoped_lock lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  return view_;
}

void BackgroundPresenter::post(std::function<void()> task) {
  // This thread alone writes `view_` and `failure_`, so it reads them without the lock.
  presenting_.post([this, task = std::move(task)] {
    if (failure_) return;
    try {
      task();
      if (view_ == presenter_->view()) return;
      const std::scoped_lock lock(mutex_);
      view_ = presenter_->view();
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      failure_ = std::current_exception();
    }
    wake_();
  });
}

BackgroundRunner BackgroundPresenter::runner_on(TaskThread& thread) {
  return [this, &thread](BackgroundTask task) {
    thread.post([this, task = std::move(task)] {
      try {
        post(task());
      } catch (...) {
        post([failure = std::current_exception()] { std::rethrow_exception(failure); });
      }
    });
  };
}

}  // namespace rsvp::ui
