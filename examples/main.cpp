// Something to profile: a small ray tracer with worker threads, a growing replay and an autosave.
// It runs until its window is closed, or for a few seconds where there is no display. With
// --end-with-parent it also ends with the process that started it.

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <string_view>

#include "autosave.h"
#include "display.h"
#include "worker_pool.h"

namespace demo {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::nanoseconds kFrameTime{1'000'000'000 / 60};
constexpr std::chrono::seconds kRunWithoutDisplay{4};
constexpr int kTracers = 2;
constexpr unsigned kFramesPerReplayFrame = 2;

std::atomic<bool> asked_to_stop = false;

void run_game(bool ends_with_parent) {
  const pid_t parent = getppid();
  Display display;
  Scene scene;
  Image image(std::size_t{kWidth} * kHeight);
  WorkerPool tracers("tracer", kTracers, [&](int worker) { render_rows(scene, image, worker, kTracers); });
  Autosave autosave;

  const Clock::time_point start = Clock::now();
  Clock::time_point due = start;
  for (unsigned frame = 0; !asked_to_stop; ++frame) {
    if (display.exists() ? display.was_closed() : due - start > kRunWithoutDisplay) return;
    if (ends_with_parent && getppid() != parent) return;
    scene.animate(std::chrono::duration<float>(due - start).count());
    tracers.run();
    if (frame % kFramesPerReplayFrame == 0) autosave.record(image);
    if (display.exists()) display.present(image);

    due = std::max(due + kFrameTime, Clock::now());
    std::this_thread::sleep_until(due);
  }
}

}  // namespace
}  // namespace demo

int main(int argc, char** argv) {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { demo::asked_to_stop = true; });
  demo::run_game(argc > 1 && std::string_view(argv[1]) == "--end-with-parent");
}
