#pragma once

#include <cstddef>
#include <utility>

namespace rsvp {

// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(long number) : number_(static_cast<int>(number)) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

// Raises rsvp's limit on open descriptors as far as it may, and returns it. Launch the target before this,
// or it inherits the raised limit.
std::size_t descriptor_limit();

}  // namespace rsvp
