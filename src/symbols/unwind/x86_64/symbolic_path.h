#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "symbols/unwind/x86_64/encoding.h"

namespace rsvp::x86 {

// An unknown number plus a constant. The first symbols are the registers' values where execution began.
struct Value {
  std::uint32_t symbol = 0;
  std::int64_t offset = 0;

  static Value initial(Register which) { return {which}; }
  bool is_from_register() const { return symbol < kUntracked; }
  Value plus(std::int64_t bytes) const { return {symbol, offset + bytes}; }
  bool operator==(const Value&) const = default;
};

// The other symbols, each of which is a word that was already in memory, or something that is not followed.
class Symbols {
 public:
  Value unknown() { return add(std::nullopt); }
  Value word_at(Value address) { return add(address); }
  std::optional<Value> address_of(std::uint32_t symbol) const { return addresses_[symbol]; }
  // Only if it is that word unchanged.
  std::optional<Value> address_of(Value word) const {
    return word.offset == 0 ? address_of(word.symbol) : std::nullopt;
  }

 private:
  Value add(std::optional<Value> address) {
    addresses_.push_back(address);
    return {static_cast<std::uint32_t>(addresses_.size() - 1)};
  }

  std::vector<std::optional<Value>> addresses_ = std::vector<std::optional<Value>>(kRegisterCount);
};

// The general registers and the stack along one way through the code.
class SymbolicPath {
 public:
  explicit SymbolicPath(Symbols& symbols);

  Value operator[](Register which) const { return registers_[which]; }
  Value load(Value address) const;
  // Where it first stored a value, of the places that still hold it.
  std::optional<Value> place_of(Value value) const;

  // A call counts as having returned. Other changes of flow do nothing.
  void execute(const Operation& operation);

 private:
  Value read(Register which) const { return which == kUntracked ? symbols_->unknown() : registers_[which]; }
  void store(Value address, Value value);
  void pop(Register into);

  Symbols* symbols_;
  std::array<Value, kRegisterCount> registers_;  // the last takes what is written to kUntracked
  std::vector<std::pair<Value, Value>> stored_;  // by address
};

}  // namespace rsvp::x86
