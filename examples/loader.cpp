#include "loader.h"

#include <utility>

#include "worker_pool.h"

namespace demo {

Loader::Loader() : thread_([this](const std::stop_token& stop) { serve(stop); }) {}

Texture Loader::load_level(unsigned level) {
  std::unique_lock lock(mutex_);
  wanted_ = level;
  changed_.notify_all();
  changed_.wait(lock, [this] { return ready_.has_value(); });
  return *std::exchange(ready_, std::nullopt);
}

void Loader::serve(const std::stop_token& stop) {
  name_this_thread("loader");
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [this] { return wanted_.has_value(); })) {
    ready_ = bake_texture(*std::exchange(wanted_, std::nullopt));
    changed_.notify_all();
  }
}

}  // namespace demo
