#pragma once

#include <cstdint>
#include <deque>
#include <utility>

namespace rsvp {

// Keeps the latest `limit` items, and counts those that it has dropped.
template <class T>
struct Latest {
  std::size_t limit = 0;
  std::deque<T> items;
  std::uint64_t dropped = 0;

  void add(T item) {
    if (limit > 0) items.push_back(std::move(item));
    for (; items.size() > limit; items.pop_front()) ++dropped;
  }
};

}  // namespace rsvp
