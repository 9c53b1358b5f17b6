#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>

#include "base/address.h"
#include "platform/sources/record.h"

namespace rsvp {

// A source of a stack's words other than a copy.
class StackWords {
 public:
  virtual ~StackWords() = default;
  virtual std::optional<std::uint64_t> word_at(Address address) = 0;
};

// The bytes that were copied with a sample: one piece, or more where a signal handler has its own stack.
// The target's own stack has moved on by the time that they are unwound.
class StackMemory {
 public:
  explicit StackMemory(std::span<const StackPiece> pieces) : pieces_(pieces) {}
  explicit StackMemory(StackWords& words) : words_(&words) {}

  // The return addresses of the frame records from the one at `first` on, as they were at the sample.
  void set_chain(Address first, std::span<const Address> return_addresses) {
    first_record_ = first;
    chain_ = return_addresses;
  }

  // That chain from one record on. Empty unless the copy shows that the chain passes through that record.
  std::span<const Address> chain_from(Address record) const {
    Address at = first_record_;
    for (std::size_t index = 0; index < chain_.size(); ++index) {
      if (at == record) return chain_.subspan(index);
      const auto next = word_at(at);
      if (!next || word_at(at + sizeof(std::uint64_t)) != chain_[index].value) break;
      at = {*next};
    }
    return {};
  }

  std::optional<std::uint64_t> word_at(Address address) const {
    for (const StackPiece& piece : pieces_) {
      const std::uint64_t offset = address - piece.begin;
      if (offset >= piece.bytes.size() || piece.bytes.size() - offset < sizeof(std::uint64_t)) continue;
      std::uint64_t word = 0;
      std::memcpy(&word, &piece.bytes[offset], sizeof word);
      return word;
    }
    return words_ == nullptr ? std::nullopt : words_->word_at(address);
  }

  bool in_one_piece(Address first, Address second) const {
    return std::ranges::any_of(pieces_, [&](const StackPiece& piece) {
      return first - piece.begin < piece.bytes.size() && second - piece.begin < piece.bytes.size();
    });
  }

 private:
  std::span<const StackPiece> pieces_;
  StackWords* words_ = nullptr;
  Address first_record_;
  std::span<const Address> chain_;
};

}  // namespace rsvp
