#include "analysis/paths/episode.h"

namespace rsvp {

std::shared_ptr<const Episode> with_moved_stacks(const Episode& episode, const StackMove& move) {
  auto moved = std::make_shared<Episode>(episode);
  for (StackWeight& weight : moved->weights) weight.stack = move(weight.stack);
  for (PathStep& step : moved->path) {
    step.stack = move(step.stack);
    step.woken_in = move(step.woken_in);
    for (StackWeight& weight : step.weights) weight.stack = move(weight.stack);
  }
  return moved;
}

}  // namespace rsvp
