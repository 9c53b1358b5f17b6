#include "autosave.h"

#include <cstdio>
#include <memory>
#include <utility>

namespace demo {
namespace {

struct Run {
  std::uint8_t value = 0;
  std::uint8_t length = 0;
};

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

// One colour at a time, which makes for longer runs.
std::vector<Run> compress(const Image& frame) {
  std::vector<Run> runs;
  Run run;
  for (const unsigned shift : {0U, 8U, 16U}) {
    for (const std::uint32_t pixel : frame) {
      const auto coarse = static_cast<std::uint8_t>(pixel >> shift & 0xf0U);
      if (coarse != run.value || run.length == 255) runs.push_back(std::exchange(run, {coarse, 0}));
      ++run.length;
    }
  }
  runs.push_back(run);
  return runs;
}

}  // namespace

void autosave(Replay replay) {
  const std::unique_ptr<std::FILE, CloseFile> file(std::tmpfile());
  for (; !replay.empty(); replay.pop_back()) {
    const std::vector<Run> runs = compress(replay.back());
    if (!file || std::fwrite(runs.data(), sizeof(Run), runs.size(), file.get()) != runs.size()) {
      return std::perror("rsvp-demo: autosave");
    }
  }
}

}  // namespace demo
