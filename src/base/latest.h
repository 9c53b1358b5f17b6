#pragma once

#include <cstdint>

#include "base/paged_vector.h"

namespace rsvp {

// Keeps the latest `limit` items, and counts those that it has dropped. It is as cheap to copy as a
// PagedVector.
template <class T>
class Latest {
  using Items = PagedVector<T, 256, 4>;

 public:
  explicit Latest(std::size_t limit = 0) : limit_(limit) {}

  void add(T item) {
    if (limit_ == 0) return;
    items_.push_back(std::move(item));
    if (items_.size() - first() <= limit_) return;
    ++dropped_;
    if (first() == 0) items_.drop_first_page();
  }

  auto begin() const { return items_.from(first()); }
  auto end() const { return items_.end(); }
  std::size_t limit() const { return limit_; }
  std::uint64_t dropped() const { return dropped_; }

 private:
  std::size_t first() const { return dropped_ % Items::kPageSize; }

  std::size_t limit_;
  Items items_;
  std::uint64_t dropped_ = 0;
};

}  // namespace rsvp
