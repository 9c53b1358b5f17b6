#include "symbols/unwind/x86_64/symbolic_path.h"

#include <algorithm>

namespace rsvp::x86 {
namespace {

// The stores that matter are those of a prologue, which come first.
constexpr std::size_t kMaxStores = 64;

}  // namespace

SymbolicPath::SymbolicPath(Symbols& symbols) : symbols_(&symbols) {
  for (std::uint32_t number = 0; number < kRegisterCount; ++number) registers_[number] = {number};
}

Value SymbolicPath::load(Value address) const {
  const auto found = std::ranges::find(stored_, address, &std::pair<Value, Value>::first);
  return found != stored_.end() ? found->second : symbols_->word_at(address);
}

std::optional<Value> SymbolicPath::place_of(Value value) const {
  const auto found = std::ranges::find(stored_, value, &std::pair<Value, Value>::second);
  return found != stored_.end() ? std::optional(found->first) : std::nullopt;
}

void SymbolicPath::store(Value address, Value value) {
  const auto found = std::ranges::find(stored_, address, &std::pair<Value, Value>::first);
  if (found != stored_.end()) {
    found->second = value;
  } else if (stored_.size() < kMaxStores) {
    stored_.emplace_back(address, value);
  }
}

void SymbolicPath::pop(Register into) {
  const Value top = load(registers_[Rsp]);
  registers_[Rsp].offset += kBytesPushedByCall;
  registers_[into] = top;
}

void SymbolicPath::execute(const Operation& operation) {
  using enum Operation::Kind;
  switch (operation.kind) {
    case Add:
      registers_[operation.to] = read(operation.from).plus(operation.constant);
      return;
    case Load:
      registers_[operation.to] = load(read(operation.from).plus(operation.constant));
      return;
    case Store:
      if (operation.to != kUntracked)
        store(registers_[operation.to].plus(operation.constant), read(operation.from));
      return;
    case Clobber:
      registers_[operation.to] = symbols_->unknown();
      if (operation.from != kUntracked) registers_[operation.from] = symbols_->unknown();
      return;
    case Push:
      store(registers_[Rsp].plus(-kBytesPushedByCall), read(operation.from));
      registers_[Rsp].offset -= kBytesPushedByCall;
      return;
    case Leave:
      registers_[Rsp] = registers_[Rbp];
      return pop(Rbp);
    case Pop:
      return pop(operation.to);
    case Call:
    case IndirectCall:
      // Code that reads another register after a call knows that the callee keeps it.
      registers_[kResultRegister] = symbols_->unknown();
      return;
    default:
      return;
  }
}

}  // namespace rsvp::x86
