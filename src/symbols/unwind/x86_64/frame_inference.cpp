#include "symbols/unwind/x86_64/frame_inference.h"

#include <algorithm>
#include <deque>
#include <ranges>
#include <set>
#include <unordered_map>
#include <utility>
#include <vector>

#include "symbols/unwind/x86_64/symbolic_path.h"

namespace rsvp::x86 {
namespace {

// Unrolled vector code runs for thousands of instructions. Each takes some tens of nanoseconds.
constexpr int kMaxInstructions = 20'000;
constexpr int kMaxCalleeDepth = 3;
constexpr std::size_t kMaxBytesToStart = 4096;
constexpr std::int64_t kCallAlignment = 16;

std::size_t target_of(const Operation& operation, std::size_t end) {
  return end + static_cast<std::size_t>(operation.constant);
}

UnwindRule::Place place_in_frame(std::optional<Value> slot, Value frame) {
  if (!slot || slot->symbol != frame.symbol) return UnwindRule::kLost;
  const std::int64_t distance = slot->offset - frame.offset;
  return distance < 0 && std::in_range<UnwindRule::Place>(distance) ? static_cast<UnwindRule::Place>(distance)
                                                                    : UnwindRule::kLost;
}

bool is_seen_to_return(Bytes code, std::size_t function, int& instructions_left, int depth);

// Searches for a way to a return. Branches are certain, since compilers and people alike keep one frame size
// at each instruction. Two kinds of step are guesses, and ways that need fewer of them are tried first:
//
//  - A call may never return, and then the next function follows. That one returns with the stack as it was
//    at the call, so the call seems to have been made with no frame. The ABI rules that out, and it is
//    believed only of a callee that is seen to return.
//  - An indirect jump is a tail call if a frame has just been taken down. Otherwise it is taken for a switch,
//    whose first case comes next. One through a function pointer may be either, so both must agree,
//    unless there is no return at all.
class ReturnSearch {
 public:
  ReturnSearch(Bytes code, int& instructions_left, int depth = 0)
      : code_(code), instructions_left_(instructions_left), depth_(depth) {}

  std::optional<UnwindRule> run(std::size_t offset, bool is_caller) {
    Way first{offset, SymbolicPath(symbols_)};
    if (const auto call = is_caller ? call_before(code_, offset) : std::nullopt) note_call(first, *call);
    ways_.push_back(std::move(first));
    bool has_met_return = false;
    while (!ways_.empty()) {
      Way way = std::move(ways_.front());
      ways_.pop_front();
      if (!follow(way)) continue;
      if (const auto rule = rule_at_return(way)) return rule;
      has_met_return = true;
    }
    return !has_met_return && instructions_left_ > 0 && depth_ == 0 ? as_tail_call_ : std::nullopt;
  }

 private:
  struct Call {
    Value stack_pointer;
    std::optional<std::size_t> callee;
  };
  struct Way {
    std::size_t at;
    SymbolicPath path;
    std::vector<Call> calls;
    bool has_restored = false;       // a callee-saved register, since the last call or push
    std::optional<Value> tail_call;  // the stack pointer at a jump that may have been one
  };

  static void note_call(Way& way, const Operation& call) {
    way.has_restored = false;
    const bool is_direct = call.kind == Operation::Kind::Call;
    way.calls.push_back({way.path[Rsp], is_direct ? std::optional(target_of(call, way.at)) : std::nullopt});
  }

  // True at a return or a tail call.
  bool follow(Way& way) {
    using enum Operation::Kind;
    while (--instructions_left_ >= 0) {
      const Operation operation = operation_at(code_, way.at);
      way.at += operation.size;
      way.path.execute(operation);
      way.has_restored |= operation.kind == Leave ||
                          (operation.kind == Pop && std::ranges::count(kCalleeSaved, operation.to) > 0);
      way.has_restored &= operation.kind != Push;
      if (operation.goes_straight_on()) continue;
      if (operation.kind == Return || (operation.kind == IndirectJump && way.has_restored)) return true;
      if (operation.kind == IndirectJump && !way.tail_call && is_through_pointer(way, operation)) {
        if (has_left_frame_record(way)) return true;
        way.tail_call = way.path[Rsp];
        if (!as_tail_call_) as_tail_call_ = rule_at_return(way);
      }
      // A stub tells nothing of whether its function returns.
      if (operation.kind == JumpThroughSlot) return depth_ == 0;
      if (operation.kind == Trap || !is_first_visit(way, operation)) return false;
      if (operation.kind != Jump && operation.kind != Branch) {
        if (operation.is_call()) note_call(way, operation);
        ways_.push_back(std::move(way));
        return false;
      }
      // A loop is gone round before it is left, to see whether it moves the stack pointer.
      std::size_t other = target_of(operation, way.at);
      if (operation.kind == Jump || operation.constant < 0) std::swap(way.at, other);
      if (operation.kind == Branch) ways_.emplace_front(way).at = other;
    }
    return false;
  }

  // A switch works its target out, or takes it from a table by an index.
  bool is_through_pointer(const Way& way, const Operation& jump) const {
    if (jump.from == kUntracked) return jump.to != kUntracked;
    const auto holder = symbols_.address_of(way.path[jump.from]);
    return holder && (holder->is_from_register() || symbols_.address_of(holder->symbol)) &&
           holder->symbol != Rsp;
  }

  bool has_left_frame_record(const Way& way) const {
    return symbols_.address_of(way.path[Rbp]) == Value::initial(Rbp);
  }

  bool is_first_visit(const Way& way, const Operation& operation) {
    const Value now = way.path[Rsp];
    const auto [visit, is_first] = visits_.try_emplace(2 * way.at + (now.is_from_register() ? 1 : 0), now);
    if (operation.kind == Operation::Kind::Branch && operation.constant < 0 &&
        visit->second.symbol == now.symbol && visit->second.offset != now.offset)
      moved_in_loop_ = now.symbol;
    return is_first;
  }

  bool returns(const Call& call) const {
    return call.callee && is_seen_to_return(code_, *call.callee, instructions_left_, depth_);
  }

  std::optional<UnwindRule> rule_at_return(const Way& way) const {
    auto slot = symbols_.address_of(way.path.load(way.path[Rsp]));
    // A frame pointer is the better guide, since a callee may pop its arguments, as V8's do.
    if (slot && slot->symbol == Rsp && has_left_frame_record(way))
      slot = Value::initial(Rbp).plus(sizeof(std::uint64_t));
    if (!slot || slot->symbol == moved_in_loop_) return std::nullopt;
    if (way.tail_call && way.tail_call->symbol == slot->symbol && way.tail_call != slot) return std::nullopt;
    for (const Call& call : way.calls) {
      const bool lacks_frame =
          call.stack_pointer.symbol == slot->symbol && call.stack_pointer.offset >= slot->offset;
      if (lacks_frame && !returns(call)) return std::nullopt;
    }

    const Value frame = slot->plus(kBytesPushedByCall);
    UnwindRule rule{.kind = UnwindRule::Kind::Offsets, .is_inferred = true};
    Value source = frame;
    if (const auto holder = symbols_.address_of(frame.symbol)) {
      if (!std::in_range<std::int16_t>(frame.offset)) return std::nullopt;
      source = *holder;
      rule.kind = UnwindRule::Kind::StoredFrameAddress;
      rule.added_to_stored = static_cast<std::int16_t>(frame.offset);
    }
    if (!source.is_from_register() || !std::in_range<std::int32_t>(source.offset)) return std::nullopt;
    rule.base = static_cast<Register>(source.symbol);
    rule.offset = static_cast<std::int32_t>(source.offset);
    if (slot->symbol == Rsp && slot->offset < 0) return std::nullopt;
    for (std::size_t index = 0; index < kCalleeSaved.size(); ++index) {
      const Value restored = way.path[kCalleeSaved[index]];
      if (restored != Value::initial(kCalleeSaved[index]))
        rule.saved[index] = place_in_frame(symbols_.address_of(restored), frame);
    }
    return rule;
  }

  Bytes code_;
  int& instructions_left_;
  int depth_;
  Symbols symbols_;
  std::deque<Way> ways_;
  std::optional<UnwindRule> as_tail_call_;
  // The stack pointer at each change of flow. A way that has lost track of it must not bar one that has not.
  std::unordered_map<std::size_t, Value> visits_;
  std::optional<std::uint32_t> moved_in_loop_;
};

bool is_seen_to_return(Bytes code, std::size_t function, int& instructions_left, int depth) {
  if (depth >= kMaxCalleeDepth) return false;
  const auto rule = ReturnSearch(code, instructions_left, depth + 1).run(function, false);
  return rule && rule->base == Rsp && rule->offset == kBytesPushedByCall;
}

// For a path from a function's first instruction.
std::optional<UnwindRule> rule_after(const SymbolicPath& path) {
  const Value frame = Value::initial(Rsp).plus(kBytesPushedByCall);
  const bool has_record = path.place_of(Value::initial(Rbp)) == path[Rbp];
  const Register base = has_record ? Rbp : Rsp;
  const std::int64_t size = frame.offset - path[base].offset;
  if (path[base].symbol != frame.symbol || size <= 0 || !std::in_range<std::int32_t>(size))
    return std::nullopt;
  UnwindRule rule{.kind = UnwindRule::Kind::Offsets,
                  .base = base,
                  .offset = static_cast<std::int32_t>(size),
                  .is_inferred = true};
  for (std::size_t index = 0; index < kCalleeSaved.size(); ++index) {
    const Value callers = Value::initial(kCalleeSaved[index]);
    const auto slot = path.place_of(callers);
    if (slot || path[kCalleeSaved[index]] != callers) rule.saved[index] = place_in_frame(slot, frame);
  }
  return rule;
}

// The rule at `goal`, if a function starts at `start`. The stack is aligned at each call, and so 8 bytes off
// at a function's start. From a place within a function's body, all calls would therefore seem misaligned. So
// a start counts if it leads through the goal to an aligned call, or if it sets up a frame pointer.
std::optional<UnwindRule> rule_from_start(Bytes code, std::size_t start, std::size_t goal, bool is_caller,
                                          int& instructions_left) {
  using enum Operation::Kind;
  struct Way {
    std::size_t at;
    SymbolicPath path;
    std::optional<UnwindRule> at_goal;
  };
  Symbols symbols;
  std::vector<Way> ways{{start, SymbolicPath(symbols), {}}};
  std::set<std::pair<std::size_t, bool>> visited;
  while (!ways.empty() && --instructions_left >= 0) {
    Way& way = ways.back();
    const Operation operation = operation_at(code, way.at);
    if (is_caller ? operation.is_call() && way.at + operation.size == goal : way.at == goal) {
      way.at_goal = rule_after(way.path);
      if (!way.at_goal || way.at_goal->base == Rbp) return way.at_goal;
    }
    if (const Value top = way.path[Rsp]; operation.is_call() && top.symbol == Rsp) {
      if ((top.offset - kBytesPushedByCall) % kCallAlignment != 0) return std::nullopt;
      if (way.at_goal) return way.at_goal;
      // Cold code is a row of scraps from many functions, such as `push %rax; call abort`.
      const auto is_saved = [&](Register which) {
        return way.path.place_of(Value::initial(which)).has_value();
      };
      if (operation.kind == Call && std::ranges::none_of(kCalleeSaved, is_saved) &&
          !is_seen_to_return(code, target_of(operation, way.at + operation.size), instructions_left, 0))
        return std::nullopt;
    }
    way.at += operation.size;
    way.path.execute(operation);
    if (operation.goes_straight_on() || operation.is_call()) continue;
    const std::size_t target = target_of(operation, way.at);
    if ((operation.kind != Jump && operation.kind != Branch) ||
        !visited.emplace(way.at, way.at_goal.has_value()).second) {
      ways.pop_back();
      continue;
    }
    if (operation.kind == Branch) ways.push_back(way);
    ways.back().at = target;
  }
  return std::nullopt;
}

}  // namespace

std::optional<UnwindRule> rule_from_return(Bytes code, std::size_t offset, bool is_caller) {
  int instructions_left = kMaxInstructions;
  return ReturnSearch(code, instructions_left).run(offset, is_caller);
}

std::optional<UnwindRule> rule_from_prologue(Bytes code, std::size_t offset, bool is_caller) {
  // A function may start wherever the code before it may end. Decoding that begins within an instruction
  // falls into step after a few.
  std::vector<std::size_t> starts;
  bool may_start = offset <= kMaxBytesToStart;
  for (std::size_t at = offset - std::min(offset, kMaxBytesToStart); at < offset + (is_caller ? 0 : 1);) {
    if (may_start) starts.push_back(at);
    const Operation operation = operation_at(code, at);
    may_start = !operation.goes_straight_on() && operation.kind != Operation::Kind::Branch;
    at += operation.size;
  }
  int instructions_left = kMaxInstructions;
  for (const std::size_t start : starts | std::views::reverse) {
    if (const auto rule = rule_from_start(code, start, offset, is_caller, instructions_left)) return rule;
  }
  return std::nullopt;
}

}  // namespace rsvp::x86
