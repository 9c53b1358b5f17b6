#include "formats/recording/block_reader.h"

#include <utility>

#include "formats/recording/layout.h"

namespace rsvp::wire {
namespace {

template <class Narrow, class Wide>
Narrow narrowed(Wide number) {
  if (!std::in_range<Narrow>(number)) throw Damage("a number is too large for its field");
  return static_cast<Narrow>(number);
}

// These fill in what the first release did not record. False if the event means nothing to this one.
template <class What>
bool upgrade(What& /*event*/) {
  return true;
}

bool upgrade(SamplingChanged& event) {
  Sampling& sampling = event.sampling;
  if (sampling.abilities != Abilities{}) return true;
  sampling.abilities = sampling.sampler == Sampler::Perf
                           ? abilities_of_perf(sampling.includes_kernel_time)
                           : abilities_of_suspending(sampling.system == System::Linux);
  return true;
}

bool upgrade(ModuleFound& event) {
  Module& module = event.module;
  if (module.kind != Module::Kind::File || !module.path.starts_with('[')) return true;
  module.kind = Module::Kind::Kernel;  // or one of its modules, such as [ext4]
  if (module.path == "[jit]") module.kind = Module::Kind::Jit;
  if (module.path == "[unknown]") module.kind = Module::Kind::Unknown;
  if (module.path == "[vdso]" || module.path == "[vsyscall]" || module.path == "[uprobes]")
    module.kind = Module::Kind::System;
  return true;
}

bool upgrade(Warning& event) {
  return is_known_warning(event.code);
}

}  // namespace

class BlockReader::Decoder {
 public:
  Decoder(BlockReader& reader, std::string_view payload)
      : reader_(reader), in_(payload), time_(reader.time_) {}

  // An older writer knew fewer fields, and a newer one may know more.
  template <class T>
  void get_fields(T& value) {
    for_each_field(value, [this](auto& field) {
      if (!in_.empty()) this->get(field);
    });
    if (!in_.empty()) reader_.has_skipped_ = true;
  }

  void get(Timestamp& time) {
    const std::uint64_t ticks = static_cast<std::uint64_t>(time_.time_since_epoch().count()) +
                                static_cast<std::uint64_t>(unzigzag(take_number(in_)));
    time = time_ = Timestamp(Duration(static_cast<Duration::rep>(ticks)));
  }

  bool is_understood() const { return is_understood_; }

 private:
  std::uint64_t get_up_to(std::uint64_t most, const char* complaint) {
    const std::uint64_t number = take_number(in_);
    if (number > most) throw Damage(complaint);
    return number;
  }

  bool get_flag() { return get_up_to(1, "a flag is neither set nor clear") == 1; }
  void get(bool& flag) { flag = get_flag(); }
  void get(Duration& duration) { duration = Duration(unzigzag(take_number(in_))); }
  void get(ModuleAddress& address) { address.value = take_number(in_); }

  void get(std::string& text) {
    text = take_bytes(in_, get_up_to(kMaxTextBytes, "a text is too long"));
    reader_.weigh(text.size() * kTextByteWeight);
  }

  void get(Stack& stack) {
    const Row* row = &reader_.rows_[reader_.row_for(take_number(in_))];
    reader_.weigh(row->depth * kFrameWeight);
    stack.resize(row->depth);
    for (; row->depth > 0; row = &reader_.rows_[row->parent]) stack[row->depth - 1] = row->location;
  }

  template <class Enum>
  void get_choice(Enum& value) {
    if (const std::uint64_t place = take_number(in_); place < kChoices<Enum>.size()) {
      value = kChoices<Enum>[place];
      return;
    }
    reader_.has_skipped_ = true;
    if constexpr (requires { Enum::Unknown; }) {
      value = Enum::Unknown;
    } else {
      is_understood_ = false;
    }
  }

  template <class T>
  void get(T& value) {
    if constexpr (std::is_enum_v<T>) {
      get_choice(value);
    } else if constexpr (std::is_unsigned_v<T>) {
      value = narrowed<T>(take_number(in_));
    } else if constexpr (std::is_integral_v<T>) {
      value = narrowed<T>(unzigzag(take_number(in_)));
    } else if constexpr (kIsA<T, Id>) {
      using Number = decltype(value.value);
      const std::uint64_t number = take_number(in_);
      value = number == 0 ? T{} : T{static_cast<Number>(narrowed<std::make_unsigned_t<Number>>(number - 1))};
    } else if constexpr (kIsA<T, std::optional>) {
      if (get_flag()) get(value.emplace());
    } else if constexpr (kIsA<T, std::vector>) {
      const std::uint64_t count = get_up_to(kMaxListItems, "a list is too long");
      reader_.weigh(count * kItemWeight);
      value.resize(count);
      for (auto& item : value) get(item);
    } else {
      const std::uint64_t size = take_number(in_);
      const std::string_view fields = take_bytes(in_, size);
      const std::string_view rest = std::exchange(in_, fields);
      get_fields(value);
      in_ = rest;
    }
  }

  BlockReader& reader_;
  std::string_view in_;
  Timestamp time_;
  bool is_understood_ = true;
};

std::optional<Event> BlockReader::next(std::string_view& bytes) {
  while (!has_ended_) {
    if (block_.records.empty()) {
      if (!open_block(bytes)) break;
      continue;
    }
    const std::uint64_t tag = take_number(block_.records);
    const std::uint64_t size = take_number(block_.records);
    if (auto event = read_record(tag, take_bytes(block_.records, size))) return event;
  }
  return std::nullopt;
}

bool BlockReader::open_block(std::string_view& bytes) {
  const auto block = unpacker_.unpack(bytes);
  if (!block) return false;
  block_ = *block;
  if (block_.is_fresh) {
    rows_.resize(1);
    time_ = {};
  }
  return true;
}

std::optional<Event> BlockReader::read_record(std::uint64_t tag, std::string_view payload) {
  Decoder decoder(*this, payload);
  if (tag >= kFirstEventTag) {
    Event event;
    decoder.get(event.time);
    time_ = event.time;
    if (tag == kTagOf<WarningText>) {
      WarningText old;
      weigh(kEventWeight);
      decoder.get_fields(old);
      event.what = Warning{"uncoded", old.topic, {std::move(old.text)}};
      return event;
    }
    const bool is_known = any_kind_of_event([&]<class Kind>(std::type_identity<Kind>) {
      if (tag != kTagOf<Kind>) return false;
      weigh(kEventWeight);
      Kind& what = event.what.emplace<Kind>();
      decoder.get_fields(what);
      return upgrade(what);
    });
    if (is_known && decoder.is_understood()) return event;
    has_skipped_ = true;
  } else if (tag == kStackTag) {
    read_rows(payload);
  } else if (tag == kRulesTag) {
    decoder.get_fields(rules_.emplace(FrameRules{}));
  } else if (tag == kEndTag) {
    has_ended_ = true;
  } else {
    has_skipped_ = true;
  }
  return std::nullopt;
}

void BlockReader::read_rows(std::string_view payload) {
  for (std::uint32_t parent = row_for(take_number(payload)); !payload.empty();
       parent = static_cast<std::uint32_t>(rows_.size() - 1)) {
    if (rows_.size() > kMaxStackRows) throw Damage("the table of stacks is too large");
    if (rows_[parent].depth >= kMaxStackFrames) throw Damage("a stack is too deep");
    weigh(kItemWeight);
    rows_.push_back({parent, rows_[parent].depth + 1, {narrowed<std::uint32_t>(take_number(payload))}});
    new_rows_.push_back(rows_.back().location);
  }
}

std::uint32_t BlockReader::row_for(std::uint64_t reference) const {
  if (reference == kEmptyStack) return 0;
  const std::uint64_t row = reference == kNewestRow ? rows_.size() - 1 : reference - kFirstRow + 1;
  if (row == 0 || row >= rows_.size()) throw Damage("a stack is used before it is introduced");
  return static_cast<std::uint32_t>(row);
}

void BlockReader::weigh(std::uint64_t weight) {
  if (weight > block_.max_weight) throw Damage("a block unpacks to more than its size allows");
  block_.max_weight -= weight;
  weight_ += weight;
}

}  // namespace rsvp::wire
