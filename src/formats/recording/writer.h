#pragma once

#include <string>
#include <utility>

#include "formats/command_lines.h"
#include "formats/recording/blocks.h"
#include "model/events.h"
#include "model/stack_table.h"

namespace rsvp {

// Turns events into the blocks of a recording, in bounded memory as long as the caller take()s them.
class RecordingWriter {
 public:
  explicit RecordingWriter(CommandLines command_lines = CommandLines::LeaveOut)
      : command_lines_(command_lines) {}

  // What comes before the first event: the file's header, and the rules that frames were judged by.
  void begin(const FrameRules& rules);
  void add(const Event& event);
  void add(const Events& events);
  // Marks the recording as whole, and seals it.
  void end();

  // Closes the block, so that all that has been added can be taken. A full one closes by itself.
  void seal();
  // Seals, and lets what follows be read without what came before.
  void start_afresh();

  std::size_t sealed_bytes() const { return sealed_.size(); }
  std::string take() { return std::exchange(sealed_, {}); }

 private:
  class Encoder;

  void add_record(std::uint64_t tag, std::string_view payload);
  void add_whole(const Event& event);
  std::uint64_t refer_to(std::span<const LocationId> stack);

  CommandLines command_lines_;
  wire::BlockPacker packer_;
  StackTable stacks_;
  Timestamp time_;
  bool is_fresh_ = true;
  std::string payload_;
  std::string records_;
  std::uint64_t weight_ = 0;  // of those records
  std::string sealed_;
};

}  // namespace rsvp
