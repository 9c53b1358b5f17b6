#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include "texture.h"

namespace demo {

// Prepares levels on a thread of its own. That helps little, since the game asks for one only when it needs
// it, and then waits.
class Loader {
 public:
  Loader();

  Texture load_level(unsigned level);

 private:
  void serve(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::optional<unsigned> wanted_;
  std::optional<Texture> ready_;
  std::jthread thread_;
};

}  // namespace demo
