// Something to profile: a small ray tracer with worker threads, and three stutters that games often have. It
// saves on the main thread, waits for a loader thread, and waits for a device. It knows nothing of rsvp.
// It runs until its window is closed, or for a few seconds where there is no display. With
// --end-with-parent it also ends with the process that started it.

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <exception>
#include <string_view>
#include <utility>

#include "autosave.h"
#include "display.h"
#include "loader.h"
#include "worker_pool.h"

namespace demo {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::nanoseconds kFrameTime{1'000'000'000 / 60};
constexpr std::chrono::seconds kRunWithoutDisplay{4};
constexpr int kTracers = 2;

// Counted in frames, and out of step so that they never fall on the same one.
struct Schedule {
  unsigned first = 0;
  unsigned period = 0;

  bool is_due(unsigned frame) const { return frame % period == first; }
};

constexpr Schedule kAutosave{.first = 120, .period = 240};
constexpr Schedule kNextLevel{.first = 210, .period = 420};
constexpr Schedule kGamepadScan{.first = 320, .period = 660};

std::atomic<bool> asked_to_stop = false;

// Stands for a driver that gives each port a while to answer.
void scan_for_gamepads() {
  std::this_thread::sleep_for(std::chrono::milliseconds(45));
}

void run_game(bool ends_with_parent) {
  const pid_t parent = getppid();
  Display display;
  Loader loader;
  unsigned level = 0;
  Scene scene(loader.load_level(level));
  Image image(std::size_t{kWidth} * kHeight);
  WorkerPool tracers("tracer", kTracers, [&](int worker) { render_rows(scene, image, worker, kTracers); });
  Replay replay;

  const Clock::time_point start = Clock::now();
  Clock::time_point due = start;
  for (unsigned frame = 0; !asked_to_stop; ++frame) {
    if (display.exists() ? display.was_closed() : due - start > kRunWithoutDisplay) return;
    if (ends_with_parent && getppid() != parent) return;
    if (kAutosave.is_due(frame)) autosave(std::exchange(replay, {}));
    if (kNextLevel.is_due(frame)) scene.set_floor(loader.load_level(++level));
    if (kGamepadScan.is_due(frame)) scan_for_gamepads();
    scene.animate(std::chrono::duration<float>(due - start).count());
    tracers.run();
    replay.push_back(image);

    // As with vertical sync, a frame that is ready early is still shown on the beat.
    due = std::max(due + kFrameTime, Clock::now());
    std::this_thread::sleep_until(due);
    if (display.exists()) display.present(image);
  }
}

}  // namespace
}  // namespace demo

int main(int argc, char** argv) try {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { demo::asked_to_stop = true; });
  demo::run_game(argc > 1 && std::string_view(argv[1]) == "--end-with-parent");
} catch (const std::exception& error) {
  std::fprintf(stderr, "rsvp-demo: %s\n", error.what());
  return 1;
}
