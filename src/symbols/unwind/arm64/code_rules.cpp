#include "symbols/unwind/code_rules.h"

#include <utility>
#include <vector>

#include "symbols/unwind/arm64/encoding.h"

// Executes the code ahead symbolically. A return shows exactly where the caller's registers are. A call shows
// that the function has a frame record by then, but not how much of the frame lies above it.
namespace rsvp {
namespace arm64 {
namespace {

constexpr int kMaxSteps = 1024;

// In terms of the registers at the start: base + offset, or the word of memory there.
struct Value {
  enum class Is : std::uint8_t { Unknown, Sum, Stored };
  Is is = Is::Unknown;
  Register base = Sp;
  std::int64_t offset = 0;

  static Value of(Register which) { return {Is::Sum, which}; }
  Value plus(std::int64_t bytes) const { return is == Is::Sum ? Value{is, base, offset + bytes} : Value{}; }
  Value stored() const { return is == Is::Sum ? Value{Is::Stored, base, offset} : Value{}; }
  bool operator==(const Value&) const = default;
};

// One way through the code.
struct Path {
  struct Saved {
    Value address;
    Value value;
  };

  std::size_t at = 0;
  std::array<Value, 3> registers{Value::of(X29), Value::of(X30), Value::of(Sp)};
  std::array<std::optional<Saved>, 2> saved;  // the first stores of x29 and x30

  Value get(Register which) const { return which >= X29 ? registers[which - X29] : Value{}; }
  void set(Register which, Value value) {
    if (which >= X29) registers[which - X29] = value;
  }

  Value load(Value address) const {
    for (const auto& store : saved) {
      if (store && address.is == Value::Is::Sum && store->address == address) return store->value;
    }
    return address.stored();
  }

  void move(Register which, Value address, const Transfer& transfer) {
    if (which != X29 && which != X30) return;
    if (transfer.loads) return set(which, transfer.moves_whole_registers ? load(address) : Value{});
    if (auto& store = saved[which - X29]; !store && transfer.moves_whole_registers)
      store = {address, get(which)};
  }
};

// `frame` is the caller's stack pointer, if that is known.
std::optional<UnwindRule> rule_of(Value frame, Value frame_pointer, Value link) {
  UnwindRule rule{.kind = UnwindRule::Kind::Offsets};
  const bool is_in_register = link == Value::of(X30);
  if (!is_in_register && link.is != Value::Is::Stored) return std::nullopt;
  if (frame.is != Value::Is::Sum || (!is_in_register && frame.base != link.base)) {
    rule.kind = UnwindRule::Kind::OffsetsWithInexactSp;
    frame = is_in_register ? Value::of(Sp) : Value{Value::Is::Sum, link.base, link.offset + 8};
  }
  const auto place_of = [&](Value value) {
    const std::int64_t distance = value.offset - frame.offset;
    const bool is_slot = value.is == Value::Is::Stored && value.base == frame.base && distance < 0 &&
                         distance % 8 == 0 && std::in_range<UnwindRule::Place>(distance);
    return is_slot ? static_cast<UnwindRule::Place>(distance) : UnwindRule::kLost;
  };
  if (!is_in_register) rule.return_address = place_of(link);
  if (rule.return_address == UnwindRule::kLost || !std::in_range<std::int32_t>(frame.offset))
    return std::nullopt;
  rule.base = frame.base;
  rule.offset = static_cast<std::int32_t>(frame.offset);
  rule.saved.fill(UnwindRule::kLost);
  rule.saved[0] = frame_pointer == Value::of(X29) ? UnwindRule::kUnchanged : place_of(frame_pointer);
  return rule;
}

class Lookahead {
 public:
  Lookahead(Bytes code, std::size_t offset) : code_(code), paths_{Path{offset}}, entered_{offset} {}

  UnwindRule run() {
    for (int steps = 0; !paths_.empty() && !exact_;) {
      Path path = paths_.back();
      paths_.pop_back();
      while (++steps <= kMaxSteps && step(path)) path.at += kInstructionBytes;
    }
    return exact_.value_or(rough_.value_or(UnwindRule{}));
  }

 private:
  // False where the path ends.
  bool step(Path& path) {
    const Word word = Word::at(code_, path.at);
    if (word.is_trap()) return false;
    if (const auto branch = branch_of(word)) return follow(path, *branch);
    // Outlined code keeps the return address in another register, and so makes calls without a record.
    if (word.is(0xaa1e03e0, 0xffffffe0) && path.get(X30) == Value::of(X30)) return false;

    if (const auto added = constant_added_by(word)) {
      path.set(word.destination(), path.get(word.source()).plus(*added));
      if (word.destination() == X29 && word.source() == Sp) note_new_record(path);
    } else if (const auto transfer = transfer_of(word)) {
      const Value base = path.get(word.source());
      const Value address = base.plus(transfer->distance);
      if (transfer->loads && transfer->first == X29 && transfer->second == X30) note_old_record(path);
      if (transfer->first) path.move(*transfer->first, address, *transfer);
      if (transfer->second) path.move(*transfer->second, address.plus(8), *transfer);
      if (transfer->base_change != 0) path.set(word.source(), base.plus(transfer->base_change));
    } else if (const auto changed = register_changed_by(word)) {
      path.set(*changed, {});
    }
    return true;
  }

  bool follow(const Path& path, const Branch& branch) {
    if (branch.kind == Branch::Kind::Call) {
      note_old_record(path);
    } else if (branch.distance) {
      const std::size_t target = path.at + static_cast<std::size_t>(*branch.distance);
      if (std::ranges::find(entered_, target) == entered_.end()) {
        entered_.push_back(target);
        paths_.emplace_back(path).at = target;
      }
    } else if (branch.kind == Branch::Kind::Return ? branch.through == X30 : is_tail_call(path, branch)) {
      note(rule_of(path.get(Sp), path.get(X29), path.get(X30)));
    }
    return branch.kind == Branch::Kind::Conditional;
  }

  // Stubs and tail calls go through x16 or x17. So may a switch, but that adds up its target just before.
  bool is_tail_call(const Path& path, const Branch& jump) const {
    if (Word::at(code_, path.at - kInstructionBytes).is(0x0b000000, 0x1f000000)) return false;
    return jump.through == X16 || jump.through == X17 || path.get(X30).is == Value::Is::Stored;
  }

  void note_new_record(const Path& path) {
    const auto& [frame_pointer, link] = path.saved;
    const Value record = path.get(X29);
    note(rule_of({}, frame_pointer ? frame_pointer->value : record.stored(),
                 link ? link->value : record.plus(8).stored()));
  }

  void note_old_record(const Path& path) {
    const Value record = Value::of(X29);
    if (path.get(X29) == record && !path.saved[1])
      note(rule_of({}, record.stored(), record.plus(8).stored()));
  }

  void note(const std::optional<UnwindRule>& rule) {
    if (!rule) return;
    std::optional<UnwindRule>& best = rule->kind == UnwindRule::Kind::Offsets ? exact_ : rough_;
    if (!best) best = rule;
  }

  Bytes code_;
  std::vector<Path> paths_;
  std::vector<std::size_t> entered_;
  std::optional<UnwindRule> exact_;
  std::optional<UnwindRule> rough_;
};

}  // namespace
}  // namespace arm64

UnwindRule rule_from_code(Bytes code, std::size_t offset) {
  return arm64::Lookahead(code, offset).run();
}

bool may_follow_call(Bytes code, std::size_t offset) {
  const auto branch = arm64::branch_of(arm64::Word::at(code, offset - arm64::kInstructionBytes));
  return branch && branch->kind == arm64::Branch::Kind::Call;
}

}  // namespace rsvp
