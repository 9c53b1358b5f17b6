#pragma once

#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "formats/recording/blocks.h"
#include "model/events.h"

namespace rsvp::wire {

// Turns blocks back into events as they were written, without validating them: EventCheck does that.
//
// A block holds whole records, each a tag, a size and a payload, so unknown ones can be skipped. Two things
// carry over between records, and a fresh block resets both: the time, which events store as a difference,
// and the stack table, a tree whose rows are (parent, location). A stack is the path from the root to a row.
class BlockReader {
 public:
  // Takes blocks from the front of `bytes` as it needs them. Empty when they hold no more. Throws Damage.
  std::optional<Event> next(std::string_view& bytes);

  const std::optional<FrameRules>& rules() const { return rules_; }
  bool has_ended() const { return has_ended_; }
  // Whether records or fields were skipped that this version does not know.
  bool has_skipped() const { return has_skipped_; }
  // The total decoding cost so far; see kMaxWeightPerByte.
  std::uint64_t weight() const { return weight_; }
  // The locations of the stack table's rows that have been added since the last call.
  std::vector<LocationId> take_new_rows() { return std::exchange(new_rows_, {}); }

 private:
  class Decoder;

  struct Row {
    std::uint32_t parent = 0;
    std::uint32_t depth = 0;
    LocationId location;
  };

  bool open_block(std::string_view& bytes);
  std::optional<Event> read_record(std::uint64_t tag, std::string_view payload);
  void read_rows(std::string_view payload);
  std::uint32_t row_for(std::uint64_t reference) const;
  void weigh(std::uint64_t weight);

  BlockUnpacker unpacker_;
  Block block_;                   // what is left of it
  std::vector<Row> rows_{Row{}};  // the first is the empty stack
  std::vector<LocationId> new_rows_;
  Timestamp time_;
  std::optional<FrameRules> rules_;
  std::uint64_t weight_ = 0;
  bool has_ended_ = false;
  bool has_skipped_ = false;
};

}  // namespace rsvp::wire
