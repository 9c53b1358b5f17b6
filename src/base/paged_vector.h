#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <iterator>
#include <memory>
#include <utility>
#include <vector>

namespace rsvp {

// A copy-on-write vector, which is what makes snapshots cheap. A copy costs one pointer per page:
//
//   snapshot    [0]  [1]  [2]
//                |    |    |
//   pages        A    B    C    C'      edit() has cloned C before writing to it
//                |    |         |
//   history     [0]  [1]       [2]
//
// A shared page is never written to, so each copy can be used by a different thread without a lock.
// With a smaller FirstSize, the first page grows as a std::vector does, and so its items move.
template <class T, std::size_t PageSize = 256, std::size_t FirstSize = PageSize>
class PagedVector {
 public:
  class Iterator {
   public:
    using iterator_category = std::forward_iterator_tag;
    using value_type = T;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;
    Iterator(const PagedVector* items, std::size_t index) : items_(items), index_(index) {}
    const T& operator*() const { return (*items_)[index_]; }
    Iterator& operator++() {
      ++index_;
      return *this;
    }
    Iterator operator++(int) { return {items_, index_++}; }
    bool operator==(const Iterator&) const = default;

   private:
    const PagedVector* items_ = nullptr;
    std::size_t index_ = 0;
  };

  static constexpr std::size_t kPageSize = PageSize;

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  const T& operator[](std::size_t index) const { return pages_[index / PageSize].get()[index % PageSize]; }
  const T& front() const { return (*this)[0]; }
  const T& back() const { return (*this)[size_ - 1]; }
  Iterator begin() const { return {this, 0}; }
  Iterator from(std::size_t index) const { return {this, index}; }
  Iterator end() const { return {this, size_}; }

  // A binary search for the first item that is not `before`.
  template <class Predicate>
  std::size_t partition_point(Predicate before) const {
    std::size_t low = 0;
    for (std::size_t high = size_; low < high;) {
      const std::size_t middle = low + (high - low) / 2;
      if (before((*this)[middle])) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  // Visits [begin, end) in reverse, until `visit` returns false.
  template <class Visit>
  void visit_backwards(std::size_t begin, std::size_t end, Visit visit) const {
    while (end > begin) {
      const std::size_t first = std::max(begin, (end - 1) / PageSize * PageSize);
      const T* items = &(*this)[first];
      for (std::size_t i = end - first; i-- > 0;) {
        if (!visit(items[i])) return;
      }
      end = first;
    }
  }

  // Grows the vector if needed. Do not write through the reference after the vector has been copied.
  T& edit(std::size_t index) {
    if (index >= size_) grow_to(index + 1);
    return pages_[index / PageSize].own(page_capacity())[index % PageSize];
  }

  void push_back(T item) { edit(size_) = std::move(item); }

  // The first page must be full.
  void drop_first_page() {
    pages_.erase(pages_.begin());
    size_ -= PageSize;
  }

 private:
  class Page {
   public:
    explicit Page(std::size_t capacity, const T* items = nullptr, std::size_t count = 0)
        : items_(new T[capacity]()) {
      std::copy_n(items, count, items_.get());
    }

    const T* get() const { return items_.get(); }
    T* own(std::size_t capacity) {
      if (!is_sole_owner()) *this = Page(capacity, get(), capacity);
      return items_.get();
    }

   private:
    using Items = T[];  // NOLINT(*-avoid-c-arrays): the size is known only at run time

    bool is_sole_owner() const {
      if (items_.use_count() != 1) return false;
      // use_count() is a relaxed load. Dropping a reference synchronizes, which orders our writes after the
      // reads of the thread that last released the page.
      std::shared_ptr<Items>{items_}.reset();
      return true;
    }

    std::shared_ptr<Items> items_;
  };

  std::size_t page_capacity() const { return std::clamp(std::bit_ceil(size_), FirstSize, PageSize); }

  void grow_to(std::size_t size) {
    const std::size_t before = page_capacity();
    size_ = size;
    if (!pages_.empty() && page_capacity() > before)
      pages_[0] = Page(page_capacity(), pages_[0].get(), before);
    while (pages_.size() * PageSize < size) pages_.emplace_back(page_capacity());
  }

  std::vector<Page> pages_;
  std::size_t size_ = 0;
};

}  // namespace rsvp
