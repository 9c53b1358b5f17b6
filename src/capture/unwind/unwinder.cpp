#include "capture/unwind/unwinder.h"

#include "capture/unwind/expression_step.h"
#include "capture/unwind/frame_chain.h"

namespace rsvp {
namespace {

constexpr std::uint64_t kWord = sizeof(std::uint64_t);
// A word further up than this is garbage, not the rest of the stack. A frame pointer is trusted less.
constexpr std::uint64_t kLargestFrame = 64U << 20U;
constexpr std::uint64_t kLargestGuessedFrame = 64U << 10U;
// Only these steps may move down or stay in place, so limiting them ends any cycle.
constexpr int kMaxStackSwitches = 16;
// Their rows are not cached, so each takes about a microsecond.
constexpr int kMaxExpressionSteps = 4096;

// Empty when the step succeeded.
using Stop = std::optional<StackEnd>;

// One walk up one stack.
class Walk {
 public:
  Walk(const WalkState& state, const StackMemory& memory, CodeLookup& code, Unwound& result)
      : state_(state), memory_(memory), code_(code), result_(result), extent_begin_(stack_pointer()) {}

  void run() {
    result_.frames.clear();
    result_.extents.clear();
    result_.met_unknown_code = false;
    result_.lacks_frame_pointer.reset();
    result_.cut.reset();
    result_.end = find_frames();
    // A step that fails leaves the registers as they were.
    if (result_.end != StackEnd::CopyTooShort) return;
    if (follow_chain() == StackEnd::Entry) {
      result_.end = StackEnd::Entry;
    } else {
      result_.cut = state_;
    }
  }

 private:
  StackEnd find_frames() {
    CodeAddress& at = state_.at;
    for (bool is_found = state_.depth > 0; state_.depth < kMaxStackDepth; is_found = false) {
      const CodeSite* site = code_.site_at(at);
      if (site == nullptr) {
        result_.met_unknown_code = true;
        return StackEnd::NoUnwindData;
      }
      if (!is_found) {
        result_.frames.push_back({site->location, stack_pointer(), at.lookup_address()});
        ++state_.depth;
      }

      const UnwindRule::Kind kind = site->rule.kind;
      Stop stop;
      switch (kind) {
        case UnwindRule::Kind::Offsets:
        case UnwindRule::Kind::OffsetsWithInexactSp:
        case UnwindRule::Kind::OffsetsWithFrameRecord:
        case UnwindRule::Kind::StoredFrameAddress:
          if (site->rule.base == kFramePointer && !registers_.knows(kFramePointer))
            result_.lacks_frame_pointer = {at, stack_pointer(), site->rule};
          stop = site->rule.is_inferred ? follow_inferred(at, site->rule) : follow_offsets(site->rule);
          break;
        case UnwindRule::Kind::AfterClone:
          if (registers_.knows(kResultRegister) && registers_[kResultRegister] == 0) return StackEnd::Entry;
          stop = follow_offsets(site->rule);
          break;
        case UnwindRule::Kind::FramePointer:
          stop = follow_frame_pointer(at);
          break;
        case UnwindRule::Kind::UnprovenFramePointer:
          stop = follow_unproven_frame_pointer(at);
          break;
        case UnwindRule::Kind::OtherStack:
        case UnwindRule::Kind::OtherStackWithoutFrame:
          if (const Stop end = follow_chain()) return *end;
          if (kind != UnwindRule::Kind::OtherStack || follow_frame_pointer(at)) return StackEnd::NoUnwindData;
          break;
        case UnwindRule::Kind::Expression:
        case UnwindRule::Kind::Signal:
          stop = follow_expressions(at, code_.eh_frame_at(at), kind == UnwindRule::Kind::Signal);
          break;
        case UnwindRule::Kind::Entry:
          result_.extents.push_back({{extent_begin_, stack_pointer() + kWord}});
          return state_.may_lack_caller ? StackEnd::NoUnwindData : StackEnd::Entry;
        case UnwindRule::Kind::SavedContext:
          stop = follow_saved_context(site->rule);
          break;
        case UnwindRule::Kind::Unknown:
          return StackEnd::NoUnwindData;
      }
      if (stop) return *stop;
      callee_ = at;
      came_by_frame_pointer_ = kind == UnwindRule::Kind::FramePointer;
      at = kind == UnwindRule::Kind::Signal || kind == UnwindRule::Kind::SavedContext
               ? CodeAddress::instruction(instruction_pointer())
               : CodeAddress::return_address(instruction_pointer());
    }
    return StackEnd::TooDeep;
  }

  Address stack_pointer() const { return {registers_[kStackPointer]}; }
  Address instruction_pointer() const { return {registers_[kInstructionPointer]}; }

  StackEnd end_for_missing(Address word, std::uint64_t largest_frame) {
    result_.missing = word;
    return word - stack_pointer() < largest_frame ? StackEnd::CopyTooShort : StackEnd::NoUnwindData;
  }

  Stop follow_offsets(const UnwindRule& rule) {
    if (!registers_.knows(rule.base)) return StackEnd::NoUnwindData;
    Address frame{registers_[rule.base] + static_cast<std::uint64_t>(rule.offset)};
    if (rule.kind == UnwindRule::Kind::StoredFrameAddress) {
      const auto stored = memory_.word_at(frame);
      if (!stored) return end_for_missing(frame, kLargestFrame);
      frame = {*stored + static_cast<std::uint64_t>(rule.added_to_stored)};
    }
    if (kHasLinkRegister && state_.is_stack_pointer_inexact && rule.base == kStackPointer) {
      const Address by_record{registers_[kFramePointer] - static_cast<std::uint64_t>(rule.saved[0])};
      if (rule.kind != UnwindRule::Kind::OffsetsWithFrameRecord || !registers_.knows(kFramePointer) ||
          by_record < frame)
        return StackEnd::NoUnwindData;
      frame = by_record;
    }
    std::uint64_t return_address = 0;
    if (const Stop stop = take_return_address(rule, frame, return_address)) return stop;
    // Assembly may keep its frame address in any register that it knows its callees to leave alone.
    const bool is_sure = !rule.is_inferred && (rule.base == kStackPointer || rule.base == kFramePointer);
    if (!is_sure && !is_return_address({without_signature(return_address)})) return StackEnd::NoUnwindData;

    for (std::size_t i = 0; i < kCalleeSaved.size(); ++i) {
      if (rule.saved[i] == UnwindRule::kUnchanged) continue;
      const Address slot = frame + static_cast<std::uint64_t>(rule.saved[i]);
      // Compilers leave the rule in place after an epilogue has popped the register.
      if (rule.saved[i] != UnwindRule::kLost && slot < stack_pointer()) continue;
      if (const auto value = rule.saved[i] == UnwindRule::kLost ? std::nullopt : memory_.word_at(slot)) {
        registers_.set(kCalleeSaved[i], *value);
      } else {
        registers_.forget(kCalleeSaved[i]);
      }
    }
    if (kHasLinkRegister) registers_.keep_only_callee_saved();
    registers_.set(kStackPointer, frame.value);
    registers_.set(kInstructionPointer, without_signature(return_address));
    state_.is_stack_pointer_inexact = rule.kind == UnwindRule::Kind::OffsetsWithInexactSp;
    return {};
  }

  Stop take_return_address(const UnwindRule& rule, Address frame, std::uint64_t& return_address) {
    const UnwindRule::Place place = kHasLinkRegister ? rule.return_address : UnwindRule::kWhereCallLeftIt;
    if (kHasLinkRegister && UnwindRule::is_register(place)) {
      const Register holder = UnwindRule::register_at(place);
      if (frame < stack_pointer() || !registers_.knows(holder)) return StackEnd::NoUnwindData;
      return_address = registers_[holder];
      // This step need not move up the stack, so it must not be able to repeat.
      registers_.forget(holder);
      return {};
    }
    if (frame <= stack_pointer()) return StackEnd::NoUnwindData;
    const Address slot = frame + static_cast<std::uint64_t>(place);
    const auto word = memory_.word_at(slot);
    if (!word) return end_for_missing(slot, kLargestFrame);
    return_address = *word;
    return {};
  }

  bool is_return_address(Address word) {
    const auto verdict = code_.judge(word);
    if (verdict == CodeLookup::ReturnAddress::InNoCode) result_.met_unknown_code = true;
    return verdict == CodeLookup::ReturnAddress::Possible;
  }

  Stop follow_inferred(CodeAddress at, const UnwindRule& rule) {
    if (came_by_frame_pointer_ && rule.base == kStackPointer && rule.saved[0] == -2 * kBytesPushedByCall)
      skip_interpreters_locals();
    const Stop stop = follow_offsets(rule);
    return stop == StackEnd::NoUnwindData ? follow_unproven_frame_pointer(at) : stop;
  }

  // The JVM's interpreter puts its locals between its return address and the frame of a compiled caller,
  // which always begins by saving rbp:
  //
  //   | caller's frame     |
  //   +--------------------+ <-+
  //   | arguments, locals  |   |
  //   +--------------------+   | <- the stack pointer that a step by the frame pointer gives
  //   | return address     |   |
  //   | caller's rbp       |   |
  //   | caller's rsp       | --+
  void skip_interpreters_locals() {
    const auto stored = memory_.word_at(stack_pointer() - 3 * kWord);
    if (stored && *stored % (2 * kWord) == 0 && *stored - stack_pointer().value < kLargestGuessedFrame)
      registers_.set(kStackPointer, *stored);
  }

  // If the frame pointer is not this function's own, its return address lies somewhere below that.
  Stop follow_unproven_frame_pointer(CodeAddress at) {
    const Address record{registers_[kFramePointer]};
    if (!registers_.knows(kFramePointer) || record - stack_pointer() >= kLargestGuessedFrame)
      return StackEnd::NoUnwindData;
    for (Address slot = stack_pointer(); slot < record; slot = slot + kWord) {
      const auto word = memory_.word_at(slot);
      if (!word || code_.judge({*word}) == CodeLookup::ReturnAddress::Possible) return StackEnd::NoUnwindData;
    }
    return follow_frame_pointer(at);
  }

  // Empty if the kernel's chain does not pass through this frame.
  Stop follow_chain() {
    const auto chain = registers_.knows(kFramePointer) ? memory_.chain_from({registers_[kFramePointer]})
                                                       : std::span<const Address>{};
    if (chain.empty()) return {};
    const bool is_whole = add_chained_frames(state_.at, callee_, chain, code_, result_.frames);
    return is_whole ? StackEnd::Entry : StackEnd::NoUnwindData;
  }

  Stop follow_frame_pointer(CodeAddress at) {
    const Address frame{registers_[kFramePointer]};
    if (!registers_.knows(kFramePointer) || frame < stack_pointer() || frame.value % kWord != 0)
      return StackEnd::NoUnwindData;
    const auto caller_frame = memory_.word_at(frame);
    const auto return_address = memory_.word_at(frame + kWord);
    if (!caller_frame || !return_address) return end_for_missing(frame, kLargestGuessedFrame);
    if (kHasLinkRegister && !at.is_caller()) {
      // A function that has not set up a frame is not in the chain, and only the link register has its
      // caller. But after a call that register is stale, so a mismatch is not proof of a missing caller.
      const Register link = kLinkRegister.value_or(Register{});
      if (!registers_.knows(link) ||
          without_signature(registers_[link]) != without_signature(*return_address))
        state_.may_lack_caller = true;
    }
    state_.is_stack_pointer_inexact = kHasLinkRegister;
    registers_ = {};
    registers_.set(kFramePointer, *caller_frame);
    registers_.set(kStackPointer, frame.value + 2 * kWord);
    registers_.set(kInstructionPointer, without_signature(*return_address));
    return {};
  }

  Stop follow_saved_context(const UnwindRule& rule) {
    if (!registers_.knows(rule.base) || (state_.is_stack_pointer_inexact && rule.base == kStackPointer))
      return StackEnd::NoUnwindData;
    const Address context{registers_[rule.base] + static_cast<std::uint64_t>(rule.offset)};
    Registers interrupted;
    Address slot = context;
    Address link;
    for (const Register which : kSignalContextRegisters) {
      const auto value = memory_.word_at(slot);
      if (!value) return end_for_missing(slot, kLargestFrame);
      interrupted.set(which, *value);
      if (which == kStackPointer) link = slot;
      slot = slot + kWord;
    }
    if (!move_to_stack({interrupted[kStackPointer]}, link, slot)) return StackEnd::NoUnwindData;
    registers_ = interrupted;
    state_.is_stack_pointer_inexact = false;
    return {};
  }

  // For steps that may lead anywhere. `link` is the word of a signal frame that holds the next stack pointer,
  // and `top` the end of what that frame needs.
  bool move_to_stack(Address next, std::optional<Address> link, Address top) {
    if (next <= stack_pointer() && ++state_.stack_switches > kMaxStackSwitches) return false;
    if (link && (next < stack_pointer() || !memory_.in_one_piece(stack_pointer(), next))) {
      result_.extents.push_back({{extent_begin_, top}, link});
      extent_begin_ = next;
    }
    return true;
  }

  Stop follow_expressions(CodeAddress at, const std::optional<LoadedEhFrame>& frame, bool is_signal) {
    if (!frame) return StackEnd::NoUnwindData;
    if (++state_.expression_steps > kMaxExpressionSteps) return StackEnd::TooDeep;
    const ExpressionStep step = step_by_expressions(registers_, at, *frame, memory_);
    if (!step.caller)
      return step.missing ? end_for_missing(*step.missing, kLargestFrame) : StackEnd::NoUnwindData;

    if (!is_signal && !is_return_address({(*step.caller)[kInstructionPointer]}))
      return StackEnd::NoUnwindData;

    const Address caller_stack{(*step.caller)[kStackPointer]};
    if (!move_to_stack(caller_stack, is_signal ? step.stack_pointer_at : std::nullopt,
                       step.highest_read + kWord))
      return StackEnd::NoUnwindData;

    registers_ = *step.caller;
    return {};
  }

  WalkState state_;
  Registers& registers_ = state_.registers;
  CodeAddress callee_ = state_.at;  // the frame before, if there is one
  bool came_by_frame_pointer_ = false;
  const StackMemory& memory_;
  CodeLookup& code_;
  Unwound& result_;
  Address extent_begin_;
};

}  // namespace

const Unwound& Unwinder::unwind(const Registers& registers, const StackMemory& memory, CodeLookup& code) {
  return resume({registers, CodeAddress::instruction({registers[kInstructionPointer]})}, memory, code);
}

const Unwound& Unwinder::resume(const WalkState& cut, const StackMemory& memory, CodeLookup& code) {
  Walk(cut, memory, code, result_).run();
  return result_;
}

}  // namespace rsvp
