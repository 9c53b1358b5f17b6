#pragma once

#include <deque>
#include <string>

#include "support/story.h"

namespace rsvp::test {

// Adds blocks to a story, from the moment that it is made.
class HeapStory {
 public:
  explicit HeapStory(Story& story, HeapWatch watch = {.has_sampler = true}) : story_(story) {
    story.add(HeapWatchChanged{watch});
  }

  // Without `bytes`, the block was sure to be sampled.
  BlockId allocate(const std::string& stack, std::uint64_t size, std::uint64_t bytes = 0,
                   const std::string& thread = "main") {
    story_.add(
        BlockAllocated{next_, story_.thread(thread), size, bytes != 0 ? bytes : size, story_.stack(stack)});
    return {next_.value++};
  }

  void free(BlockId block) { story_.add(BlockFreed{block}); }

  // Each takes 10 ms, frees 10 KB, and keeps 2 KB. Past `most_kept` blocks, the oldest is freed.
  void serve(int requests, std::size_t most_kept = SIZE_MAX) {
    for (int request = 0; request < requests; ++request) {
      story_.wait(std::chrono::milliseconds(10));
      free(allocate("main;handle;parse", 1024, 10'240));
      kept_.push_back(allocate("main;handle;remember@41;xmalloc;libc.so!strdup", 256, 2048));
      if (kept_.size() <= most_kept) continue;
      free(kept_.front());
      kept_.pop_front();
    }
    story_.add(CaughtUp{});
  }

 private:
  Story& story_;
  BlockId next_{0};
  std::deque<BlockId> kept_;
};

}  // namespace rsvp::test
