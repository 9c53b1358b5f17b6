#include "capture/unwind/expression_step.h"

#include <algorithm>

#include "capture/unwind/dwarf_expression.h"

namespace rsvp {
namespace {

// Works out the values that one row describes, and notes its reads in `step`.
class RowEvaluator {
 public:
  struct Value {
    std::uint64_t value = 0;
    std::optional<Address> read_from;
  };

  RowEvaluator(const CfiRow& row, const Registers& registers, const StackMemory& memory, ExpressionStep& step)
      : row_(row), registers_(registers), memory_(memory), step_(step) {}

  std::optional<Value> frame_address() {
    if (row_.is_computed) return evaluate(row_.expression, std::nullopt);
    auto base = in_register(row_.base);
    if (base) base->value += static_cast<std::uint64_t>(row_.offset);
    return base;
  }

  std::optional<Value> callers_value(Register which, const Value& frame) {
    using Is = CfiRow::Column::Is;
    const CfiRow::Column& column = row_.columns[which];
    const auto offset = static_cast<std::uint64_t>(column.offset);
    switch (column.is) {
      case Is::Unchanged:
        if (which == kStackPointer) return frame;
        // A return address that stays would make the function its own caller.
        return which == row_.return_address_column ? std::nullopt : in_register(which);
      case Is::AtOffset:
        return read({frame.value + offset});
      case Is::Offset:
        return Value{frame.value + offset};
      case Is::InRegister:
        return in_register(offset);
      case Is::AtExpression: {
        const auto place = evaluate(column.expression, frame.value);
        return place ? read({place->value}) : std::nullopt;
      }
      case Is::Expression:
        return evaluate(column.expression, frame.value);
      case Is::Undefined:
        break;
    }
    return std::nullopt;
  }

 private:
  std::optional<Value> in_register(std::uint64_t number) const {
    const auto which = static_cast<Register>(number);
    if (number >= kRegisterCount || !registers_.knows(which)) return std::nullopt;
    return Value{registers_[which]};
  }

  std::optional<Value> read(Address address) {
    const auto word = memory_.word_at(address);
    if (!word) {
      step_.missing = address;
      return std::nullopt;
    }
    step_.highest_read = std::max(step_.highest_read, address);
    return Value{*word, address};
  }

  std::optional<Value> evaluate(Bytes expression, std::optional<std::uint64_t> pushed) {
    std::optional<Value> last_read;
    const auto value = evaluate_expression(expression, pushed, registers_, [&](Address address) {
      last_read = read(address);
      return last_read ? std::optional(last_read->value) : std::nullopt;
    });
    if (!value) return std::nullopt;
    return last_read && last_read->value == *value ? last_read : Value{*value};
  }

  const CfiRow& row_;
  const Registers& registers_;
  const StackMemory& memory_;
  ExpressionStep& step_;
};

}  // namespace

ExpressionStep step_by_expressions(const Registers& registers, CodeAddress at, const LoadedEhFrame& frame,
                                   const StackMemory& memory) {
  ExpressionStep step;
  // With a link register the stack pointer may be known only roughly, and would lead to a false caller.
  if (kHasLinkRegister) return step;

  const CfiRow& row = frame.entry.row;
  RowEvaluator evaluator(row, registers, memory, step);
  const auto frame_address = evaluator.frame_address();
  if (!frame_address) return step;
  const auto stack_pointer = evaluator.callers_value(kStackPointer, *frame_address);
  const auto return_address = evaluator.callers_value(row.return_address_column, *frame_address);
  if (!stack_pointer || !return_address || return_address->value == 0) return step;

  Registers caller;
  const Range<Address> own_frame{{registers[kStackPointer]}, {stack_pointer->value}};
  for (unsigned number = 0; number < kRegisterCount; ++number) {
    const auto which = static_cast<Register>(number);
    if (row.columns[which].is == CfiRow::Column::Is::Undefined) continue;
    const auto saved = evaluator.callers_value(which, *frame_address);
    // Compilers keep a rule after an epilogue restores its register, so it points outside the frame.
    const bool is_restored = !at.is_caller() && std::ranges::count(kCalleeSaved, which) > 0 &&
                             (!saved || (saved->read_from && !own_frame.contains(*saved->read_from)));
    if (is_restored && registers.knows(which)) {
      caller.set(which, registers[which]);
    } else if (saved) {
      caller.set(which, saved->value);
    }
  }
  caller.set(kInstructionPointer, return_address->value);
  step.caller = caller;
  step.stack_pointer_at = stack_pointer->read_from;
  return step;
}

}  // namespace rsvp
