#include "autosave.h"

#include <chrono>
#include <cstdio>
#include <memory>
#include <utility>

#include "worker_pool.h"

namespace demo {
namespace {

constexpr std::chrono::seconds kSaveInterval{3};
constexpr std::size_t kReplayPixels = std::size_t{kWidth} * kHeight * 160;

struct Run {
  std::uint32_t pixel = 0;
  std::uint32_t length = 0;
};

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

std::vector<Run> compress(const std::vector<std::uint32_t>& pixels) {
  std::vector<Run> runs;
  Run run;
  for (const std::uint32_t pixel : pixels) {
    const std::uint32_t coarse = pixel & 0xc0c0c0U;
    if (coarse != run.pixel) runs.push_back(std::exchange(run, {coarse, 0}));
    ++run.length;
  }
  runs.push_back(run);
  return runs;
}

void save_replay(const std::vector<std::uint32_t>& pixels) {
  const std::vector<Run> runs = compress(pixels);
  const std::unique_ptr<std::FILE, CloseFile> file(std::tmpfile());
  if (!file || std::fwrite(runs.data(), sizeof(Run), runs.size(), file.get()) != runs.size()) {
    std::perror("rsvp-demo: autosave");
  }
}

}  // namespace

Autosave::Autosave() : thread_([this](const std::stop_token& stop) { run(stop); }) {}

void Autosave::record(const Image& frame) {
  const std::scoped_lock lock(mutex_);
  replay_.reserve(kReplayPixels);
  if (replay_.size() < kReplayPixels) replay_.insert(replay_.end(), frame.begin(), frame.end());
}

void Autosave::run(const std::stop_token& stop) {
  name_this_thread("autosave");
  for (;;) {
    std::unique_lock lock(mutex_);
    if (pause_.wait_for(lock, stop, kSaveInterval, [&] { return stop.stop_requested(); })) return;
    const std::vector<std::uint32_t> replay = std::exchange(replay_, {});
    lock.unlock();
    save_replay(replay);
  }
}

}  // namespace demo
