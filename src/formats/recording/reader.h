#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "formats/recording/block_reader.h"
#include "formats/recording/event_check.h"

namespace rsvp {

// Turns any bytes, in pieces of any size, into events that are safe for a History.
class RecordingReader {
 public:
  enum class Ending : std::uint8_t { NoMoreBytes, Stopped };
  enum class Source : std::uint8_t { File, Pipe };

  // Both are for messages.
  explicit RecordingReader(std::string name, Source source = Source::File)
      : name_(std::move(name)), source_(source) {}

  void feed(std::string_view bytes);
  // The rest cannot be had, which counts as damage.
  void fail(std::string why) { damage_ = std::move(why); }
  // The next few events. None if more bytes are needed, or if nothing more can be read. Throws Error if this
  // is no recording, or one of a newer format.
  Events next();
  // Once no more bytes will come: the events that conclude the run, and warn of what is missing. Throws Error
  // if there has been no event at all.
  Events finish(Ending ending = Ending::NoMoreBytes);

  // Known with the first event.
  const FrameRules& rules() const { return rules_; }
  bool is_whole() const { return blocks_.has_ended(); }
  // What precedes the damage has been read, and what follows it cannot be.
  const std::optional<std::string>& damage() const { return damage_; }

 private:
  bool read_header();
  void read_events(Events& events);

  std::string name_;
  Source source_;
  std::string input_;
  std::size_t read_ = 0;       // of `input_`
  std::uint64_t dropped_ = 0;  // the bytes that came before `input_`
  bool has_header_ = false;
  wire::BlockReader blocks_;
  wire::EventCheck check_;
  FrameRules rules_;
  std::optional<Timestamp> start_;
  std::optional<std::string> damage_;
};

}  // namespace rsvp
