#include "symbols/macho/unwind/prologue_analysis.h"
#include "symbols/unwind/arm64/encoding.h"

namespace rsvp {
namespace {

std::optional<std::int32_t> distance_in(Register which, const StackFrameShape& shape) {
  if (which == Sp) return shape.stack_pointer;
  return which == X29 ? shape.frame_pointer : std::nullopt;
}

void overwrite(Register which, std::optional<std::int32_t> distance, StackFrameShape& shape) {
  if (which == Sp) return void(shape.stack_pointer = distance);
  if (shape.return_address == UnwindRule::in_register(which)) shape.return_address = UnwindRule::kLost;
  if (which != X29) return;
  shape.frame_pointer = distance;
  if (shape.callers_frame_pointer == UnwindRule::kUnchanged) shape.callers_frame_pointer = UnwindRule::kLost;
}

void save_or_restore(Register which, std::optional<std::int32_t> slot, bool loads, StackFrameShape& shape) {
  // Register 31 is the zero register here.
  if (which == Sp) return;
  const bool is_in_frame = slot && *slot < 0 && *slot % 8 == 0;
  if (loads) overwrite(which, std::nullopt, shape);
  if (!is_in_frame || (which != X29 && which != X30)) return;
  UnwindRule::Place& place = which == X29 ? shape.callers_frame_pointer : shape.return_address;
  const UnwindRule::Place in_register = which == X29 ? UnwindRule::kUnchanged : UnwindRule::kWhereCallLeftIt;
  if (place == (loads ? *slot : in_register)) place = loads ? in_register : *slot;
}

void apply_transfer(const arm64::Transfer& transfer, Register base, StackFrameShape& shape) {
  // After a computed move of the stack pointer, taking the record back shows where it is again.
  if (base == Sp && !shape.stack_pointer && transfer.loads && transfer.first == X29 && transfer.second == X30)
    shape.stack_pointer = moved_by(shape.frame_pointer, -transfer.distance);
  const auto before = distance_in(base, shape);
  const auto slot = transfer.moves_whole_registers ? moved_by(before, transfer.distance) : std::nullopt;
  if (transfer.first) save_or_restore(*transfer.first, slot, transfer.loads, shape);
  if (transfer.second) save_or_restore(*transfer.second, moved_by(slot, 8), transfer.loads, shape);
  if (transfer.base_change != 0) overwrite(base, moved_by(before, transfer.base_change), shape);
}

FlowStep step_of(const arm64::Branch& branch) {
  using enum FlowStep::Kind;
  using From = arm64::Branch::Kind;
  FlowStep step{arm64::kInstructionBytes, Jump, branch.distance};
  if (branch.kind == From::Conditional) step.kind = Branch;
  if (branch.kind == From::Call) step.kind = Call;
  if (branch.kind == From::Return) step.kind = Return;
  return step;
}

}  // namespace

FlowStep step_over(Bytes code, StackFrameShape& shape) {
  const arm64::Word word = arm64::Word::at(code, 0);
  if (word.is_trap()) return {arm64::kInstructionBytes, FlowStep::Kind::Trap};
  if (const auto branch = arm64::branch_of(word)) return step_of(*branch);

  const bool is_move = word.is(0xaa0003e0, 0xffe0ffe0);
  if (is_move && shape.return_address == UnwindRule::in_register(static_cast<Register>(word.field(16, 5)))) {
    // Around a call of outlined code, the return address waits in another register.
    shape.return_address = UnwindRule::in_register(word.destination());
  } else if (const auto added = arm64::constant_added_by(word)) {
    overwrite(word.destination(), moved_by(distance_in(word.source(), shape), *added), shape);
  } else if (const auto transfer = arm64::transfer_of(word)) {
    apply_transfer(*transfer, word.source(), shape);
  } else if (const auto changed = arm64::register_changed_by(word)) {
    overwrite(*changed, std::nullopt, shape);
  }
  return {arm64::kInstructionBytes};
}

}  // namespace rsvp
