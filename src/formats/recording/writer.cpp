#include "formats/recording/writer.h"

#include "formats/recording/layout.h"

namespace rsvp {
namespace {

// All are far enough below the format's limits to leave room for one more event.
constexpr std::size_t kFullBlockBytes = 128U << 10U;
constexpr std::uint64_t kFullBlockWeight = 32U << 20U;
constexpr std::size_t kFullStackTableRows = 180'000;

}  // namespace

class RecordingWriter::Encoder {
 public:
  explicit Encoder(RecordingWriter& writer) : writer_(writer), out_(writer.payload_), time_(writer.time_) {
    out_.clear();
  }

  template <class T>
  void put_fields(const T& value) {
    wire::for_each_field(value, [this](const auto& field) { this->put(field); });
  }

  void put(Timestamp time) {
    const auto ticks = [](Timestamp of) { return static_cast<std::uint64_t>(of.time_since_epoch().count()); };
    put(static_cast<std::int64_t>(ticks(time) - ticks(time_)));
    time_ = time;
  }

  int new_stacks() const { return new_stacks_; }

 private:
  void put(Duration duration) { put(duration.count()); }
  void put(ModuleAddress address) { put(address.value); }

  void put(const wire::Stack& stack) {
    const std::uint64_t reference = writer_.refer_to(stack);
    if (reference == wire::kNewestRow) ++new_stacks_;
    put(reference);
  }

  void put(const std::string& whole) {
    const std::string_view text = std::string_view(whole).substr(0, wire::kMaxTextBytes);
    put(text.size());
    out_ += text;
    writer_.weight_ += text.size() * wire::kTextByteWeight;
  }

  template <class T>
  void put(const T& value) {
    if constexpr (std::is_enum_v<T>) {
      put(static_cast<std::uint64_t>(std::ranges::find(wire::kChoices<T>, value) -
                                     wire::kChoices<T>.begin()));
    } else if constexpr (std::is_unsigned_v<T>) {
      wire::put_number(out_, value);
    } else if constexpr (std::is_integral_v<T>) {
      put(wire::zigzag(value));
    } else if constexpr (wire::kIsA<T, Id>) {
      put(value ? std::uint64_t{static_cast<std::make_unsigned_t<decltype(value.value)>>(value.value)} + 1
                : 0);
    } else if constexpr (wire::kIsA<T, std::optional>) {
      put(value.has_value());
      if (value) put(*value);
    } else if constexpr (wire::kIsA<T, std::vector>) {
      const std::size_t count = std::min(value.size(), wire::kMaxListItems);
      put(count);
      for (const auto& item : std::span(value).first(count)) put(item);
      writer_.weight_ += count * wire::kItemWeight;
    } else {
      const std::size_t start = out_.size();
      put_fields(value);
      std::string size;
      wire::put_number(size, out_.size() - start);
      out_.insert(start, size);
    }
  }

  RecordingWriter& writer_;
  std::string& out_;
  Timestamp time_;
  int new_stacks_ = 0;
};

void RecordingWriter::begin(const FrameRules& rules) {
  sealed_ += wire::file_header();
  Encoder(*this).put_fields(rules);
  add_record(wire::kRulesTag, payload_);
}

void RecordingWriter::add(const Event& event) {
  if (command_lines_ == CommandLines::LeaveOut && std::holds_alternative<CommandLineRead>(event.what)) return;
  const auto add_in_parts = [&]<class Batch, class Item>(std::vector<Item> Batch::* items) {
    const auto* batch = std::get_if<Batch>(&event.what);
    if (batch == nullptr || (batch->*items).size() <= wire::kMaxListItems) return false;
    for (std::span rest(batch->*items); !rest.empty();) {
      const auto part = rest.first(std::min(rest.size(), wire::kMaxListItems));
      add_whole({event.time, Batch{{part.begin(), part.end()}}});
      rest = rest.subspan(part.size());
    }
    return true;
  };
  if (!add_in_parts(&ThreadsSwitched::switches) && !add_in_parts(&SocketsUsed::uses)) add_whole(event);
}

void RecordingWriter::add(const Events& events) {
  for (const Event& event : events) add(event);
}

void RecordingWriter::end() {
  add_record(wire::kEndTag, {});
  seal();
}

void RecordingWriter::seal() {
  if (records_.empty()) return;
  packer_.pack(records_, std::exchange(weight_, 0), std::exchange(is_fresh_, false), sealed_);
  records_.clear();
}

void RecordingWriter::start_afresh() {
  seal();
  is_fresh_ = true;
  stacks_ = {};
  time_ = {};
}

void RecordingWriter::add_record(std::uint64_t tag, std::string_view payload) {
  wire::put_number(records_, tag);
  wire::put_number(records_, payload.size());
  records_ += payload;
}

void RecordingWriter::add_whole(const Event& event) {
  if (stacks_.rows().size() >= kFullStackTableRows) start_afresh();
  std::visit(
      [&]<class Kind>(const Kind& what) {
        // kNewestRow names one stack only, so an event with more new ones is encoded again.
        for (bool is_done = false; !is_done;) {
          Encoder encoder(*this);
          encoder.put(event.time);
          encoder.put_fields(what);
          is_done = encoder.new_stacks() <= 1;
        }
        add_record(wire::kTagOf<Kind>, payload_);
      },
      event.what);
  time_ = event.time;
  weight_ += wire::kEventWeight;
  if (records_.size() >= kFullBlockBytes || weight_ >= kFullBlockWeight) seal();
}

// New rows get a record of their own, which a reader understands even if it skips the event.
std::uint64_t RecordingWriter::refer_to(std::span<const LocationId> stack) {
  if (stack.empty()) return wire::kEmptyStack;
  stack = stack.last(std::min(stack.size(), wire::kMaxStackFrames));
  weight_ += stack.size() * wire::kFrameWeight;
  const StackRows& rows = stacks_.rows();
  const std::size_t known = rows.size();
  const StackId row = stacks_.intern({}, stack);
  if (rows.size() == known) return wire::kFirstRow + row.value;

  const StackId parent = rows[known].parent;
  std::string payload;
  wire::put_number(payload, parent ? wire::kFirstRow + parent.value : wire::kEmptyStack);
  for (const LocationId location : stack.last(rows.size() - known)) wire::put_number(payload, location.value);
  add_record(wire::kStackTag, payload);
  weight_ += (rows.size() - known) * wire::kItemWeight;
  return wire::kNewestRow;
}

}  // namespace rsvp
