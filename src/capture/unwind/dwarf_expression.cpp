#include "capture/unwind/dwarf_expression.h"

#include <algorithm>
#include <array>

namespace rsvp {
namespace {

// DW_OP_*, as far as they make sense in unwind data. macOS has no <dwarf.h>.
// clang-format off
enum class DwarfOp : std::uint8_t {
  Deref = 0x06,
  Const1u = 0x08, Const1s, Const2u, Const2s, Const4u, Const4s, Const8u, Const8s, Constu, Consts,
  Dup, Drop, Over, Pick, Swap, Rot,
  Abs = 0x19, And, Div, Minus, Mod, Mul, Neg, Not, Or, Plus, PlusUconst, Shl, Shr, Shra, Xor,
  Bra, Eq, Ge, Gt, Le, Lt, Ne, Skip,
  Lit0 = 0x30, Lit31 = 0x4f,
  Breg0 = 0x70, Breg31 = 0x8f,
  Bregx = 0x92, DerefSize = 0x94, Nop = 0x96,
};
// clang-format on

// Real expressions have a dozen operations. This ends one that loops.
constexpr int kMaxDwarfOperations = 256;

std::optional<std::uint64_t> apply_binary_operation(DwarfOp operation, std::uint64_t left,
                                                    std::uint64_t right) {
  constexpr std::uint64_t kBits = 64;
  const auto signed_left = static_cast<std::int64_t>(left);
  const auto signed_right = static_cast<std::int64_t>(right);
  // clang-format off
  switch (operation) {
    case DwarfOp::And: return left & right;
    case DwarfOp::Or: return left | right;
    case DwarfOp::Xor: return left ^ right;
    case DwarfOp::Plus: return left + right;
    case DwarfOp::Minus: return left - right;
    case DwarfOp::Mul: return left * right;
    case DwarfOp::Div:
      if (right == 0) return std::nullopt;
      return signed_right == -1 ? -left : static_cast<std::uint64_t>(signed_left / signed_right);
    case DwarfOp::Mod: return right == 0 ? std::nullopt : std::optional(left % right);
    case DwarfOp::Shl: return right < kBits ? left << right : 0;
    case DwarfOp::Shr: return right < kBits ? left >> right : 0;
    case DwarfOp::Shra: return signed_left >> std::min(right, kBits - 1);
    case DwarfOp::Eq: return left == right;
    case DwarfOp::Ne: return left != right;
    case DwarfOp::Ge: return signed_left >= signed_right;
    case DwarfOp::Gt: return signed_left > signed_right;
    case DwarfOp::Le: return signed_left <= signed_right;
    case DwarfOp::Lt: return signed_left < signed_right;
    default: return std::nullopt;
  }
  // clang-format on
}

// Every failure is noted in the reader, and ends the run.
class ExpressionMachine {
 public:
  ExpressionMachine(Bytes expression, const Registers& registers, const ReadWord& read_word)
      : expression_(expression), in_(expression), registers_(registers), read_word_(read_word) {}

  std::optional<std::uint64_t> run(std::optional<std::uint64_t> pushed) {
    if (pushed) push(pushed);
    for (int count = 0; !in_.at_end(); ++count) {
      if (count == kMaxDwarfOperations) return std::nullopt;
      execute(in_.read<DwarfOp>());
    }
    const std::uint64_t result = pop();
    return in_.failed() ? std::nullopt : std::optional(result);
  }

 private:
  void execute(DwarfOp operation) {
    const auto number_from = [operation](DwarfOp first) {
      return static_cast<unsigned>(operation) - static_cast<unsigned>(first);
    };
    if (operation >= DwarfOp::Lit0 && operation <= DwarfOp::Lit31) return push(number_from(DwarfOp::Lit0));
    if (operation >= DwarfOp::Breg0 && operation <= DwarfOp::Breg31)
      return push_register(number_from(DwarfOp::Breg0));
    // clang-format off
    switch (operation) {
      case DwarfOp::Const1u: return push(in_.read<std::uint8_t>());
      case DwarfOp::Const1s: return push(in_.read<std::int8_t>());
      case DwarfOp::Const2u: return push(in_.read<std::uint16_t>());
      case DwarfOp::Const2s: return push(in_.read<std::int16_t>());
      case DwarfOp::Const4u: return push(in_.read<std::uint32_t>());
      case DwarfOp::Const4s: return push(in_.read<std::int32_t>());
      case DwarfOp::Const8u:
      case DwarfOp::Const8s: return push(in_.read<std::uint64_t>());
      case DwarfOp::Constu: return push(in_.uleb128());
      case DwarfOp::Consts: return push(in_.sleb128());
      case DwarfOp::Bregx: return push_register(in_.uleb128());
      case DwarfOp::Deref: return dereference(sizeof(std::uint64_t));
      case DwarfOp::DerefSize: return dereference(in_.read<std::uint8_t>());
      case DwarfOp::Dup: return pick(0);
      case DwarfOp::Over: return pick(1);
      case DwarfOp::Pick: return pick(in_.read<std::uint8_t>());
      case DwarfOp::Drop: pop(); return;
      case DwarfOp::Swap: return sink_top(1);
      case DwarfOp::Rot: return sink_top(2);
      case DwarfOp::Neg: return push(-pop());
      case DwarfOp::Not: return push(~pop());
      case DwarfOp::Abs: { const std::uint64_t value = pop(); return push(std::min(value, -value)); }
      case DwarfOp::PlusUconst: return push(pop() + in_.uleb128());
      case DwarfOp::Skip: return branch(true);
      case DwarfOp::Bra: return branch(pop() != 0);
      case DwarfOp::Nop: return;
      default: break;
    }
    // clang-format on
    const std::uint64_t right = pop();
    push(apply_binary_operation(operation, pop(), right));
  }

  void push(std::optional<std::uint64_t> value) {
    if (!value || depth_ == stack_.size()) return in_.fail();
    stack_[depth_++] = *value;
  }

  std::uint64_t pop() {
    if (depth_ > 0) return stack_[--depth_];
    in_.fail();
    return 0;
  }

  void pick(std::size_t below_top) {
    if (below_top >= depth_) return in_.fail();
    push(stack_[depth_ - 1 - below_top]);
  }

  void sink_top(std::size_t places) {
    if (places >= depth_) return in_.fail();
    const auto moved = std::span(stack_).first(depth_).last(places + 1);
    std::ranges::rotate(moved, moved.end() - 1);
  }

  void push_register(std::uint64_t number) {
    const auto which = static_cast<Register>(number);
    if (number >= kRegisterCount || !registers_.knows(which)) return in_.fail();
    push(registers_[which] + static_cast<std::uint64_t>(in_.sleb128()));
  }

  void dereference(unsigned bytes) {
    const Address address{pop()};
    if (in_.failed() || bytes == 0 || bytes > sizeof(std::uint64_t)) return in_.fail();
    const auto word = read_word_(address);
    if (!word) return in_.fail();
    push(*word & (UINT64_MAX >> (64 - 8 * bytes)));
  }

  void branch(bool is_taken) {
    const std::int64_t distance = in_.read<std::int16_t>();
    if (is_taken && !in_.failed())
      in_ = ByteReader(expression_, in_.offset() + static_cast<std::uint64_t>(distance));
  }

  Bytes expression_;
  ByteReader in_;
  const Registers& registers_;
  const ReadWord& read_word_;
  std::array<std::uint64_t, 32> stack_{};
  std::size_t depth_ = 0;
};

}  // namespace

std::optional<std::uint64_t> evaluate_expression(Bytes expression, std::optional<std::uint64_t> pushed,
                                                 const Registers& registers, const ReadWord& read_word) {
  return ExpressionMachine(expression, registers, read_word).run(pushed);
}

}  // namespace rsvp
