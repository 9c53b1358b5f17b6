#pragma once

#include <atomic>
#include <exception>
#include <mutex>
#include <optional>

#include "ui/presenter/presenter.h"
#include "ui/toolkit/task_thread.h"

namespace rsvp::ui {

// Runs a Presenter on its own thread, so that no query or file holds up drawing. Only the destructor waits.
//
//   UI thread --input, tick--> presenting_ --task--> reading_ (source files, binaries)
//       ^                        |     ^     \-----> acting_  (saving, starting another rsvp)
//       +------view_, wake_------+     +-------- each task's follow-up
//
// Only `presenting_` touches the presenter, so that needs no lock. A slow query must not build up a backlog:
// at most one tick is queued, and a drag, search text or resize is skipped once a newer one supersedes it.
// The first exception stops the presenter for good.
class BackgroundPresenter {
 public:
  // `wake` is called on another thread whenever there is a new view.
  BackgroundPresenter(const ViewServices& services, const Query& query, std::function<void()> wake);

  // Carries out the commands given so far, so that quitting right after saving still saves.
  ~BackgroundPresenter();

  void tick();
  void perform(Input input, std::shared_ptr<const View> seen);
  void resize(Viewport viewport);

  // Null until the first is ready. Throws what the background work has thrown.
  std::shared_ptr<const View> view() const;

 private:
  void post(std::function<void()> task);
  BackgroundRunner runner_on(TaskThread& thread);

  std::function<void()> wake_;
  std::optional<Presenter> presenter_;  // touched only by `presenting_`
  std::atomic<bool> tick_waiting_ = false;
  std::atomic<std::uint64_t> resizes_ = 0;
  std::shared_ptr<std::atomic<bool>> last_is_superseded_;  // set after a drag or a search
  std::size_t last_kind_ = 0;

  mutable std::mutex mutex_;
  std::shared_ptr<const View> view_;
  std::exception_ptr failure_;

  TaskThread presenting_;
  TaskThread reading_;
  TaskThread acting_;
};

}  // namespace rsvp::ui
