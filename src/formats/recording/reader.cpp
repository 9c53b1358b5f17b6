#include "formats/recording/reader.h"

#include <fmt/core.h>

#include <array>

#include "analysis/wording/wording.h"
#include "base/text.h"
#include "formats/recording/wire.h"
#include "model/warn.h"

namespace rsvp {
namespace {

// About a thousand samples, or fewer if they are deep.
constexpr std::uint64_t kBatchWeight = 300'000;

std::string why_foreign(std::string_view start, RecordingReader::Source source) {
  constexpr std::string_view kRecoded =
      "it has been recoded as text, as by > in Windows PowerShell; write it with -o FILE.rsvp, and copy it "
      "as binary";
  constexpr auto kKnown = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"\xff\xfe", kRecoded},
      {"\xef\xbf\xbdRSVP", kRecoded},
      {"\xc2\x89RSVP", kRecoded},
      {"\x89RSVP", "its line ends have been changed; copy it as binary, and leave -t out of ssh"},
      {"\177ELF", "it is a program; to profile one, put -- before it"},
      {"PERFILE", "it was written by perf"},
      {"\x1f\x8b",
       "it is compressed with gzip; unpack it first, or if it is a pprof file, use go tool pprof"},
      {"\3757zXZ", "it is compressed with xz; unpack it first"},
      {"PK\3\4", "it is a zip archive; unpack it first"},
      {"\x28\xb5\x2f\xfd", "it is compressed with zstd; unpack it first"},
      {"rsvp - ", "it is a text report; a recording is made with -o FILE.rsvp or --format rsvp"},
      {"{", "it looks like JSON; a recording is made with -o FILE.rsvp or --format rsvp"},
  });
  for (const auto& [magic, reason] : kKnown) {
    if (start.starts_with(magic)) return std::string(reason);
  }
  const std::size_t found_at = start.find(wire::kMagic);
  std::string reason =
      fmt::format("it starts with '{}'", printable(start.substr(0, std::min<std::size_t>(24, found_at))));
  if (found_at != std::string_view::npos && source == RecordingReader::Source::File)
    return fmt::format("{}, and a recording follows; skip to that with tail -c +{}", reason, found_at + 1);
  if (source == RecordingReader::Source::Pipe)
    reason += "; with ssh, the remote shell must print nothing as it starts";
  return reason;
}

}  // namespace

void RecordingReader::feed(std::string_view bytes) {
  if (damage_) return;
  dropped_ += read_;
  input_.erase(0, std::exchange(read_, 0));
  input_ += bytes;
}

Events RecordingReader::next() {
  Events events;
  if (damage_ || !read_header()) return events;
  try {
    read_events(events);
  } catch (const wire::Damage& damage) {
    damage_ =
        fmt::format("{} is damaged near byte {}: {}", name_, count_text(dropped_ + read_), damage.what());
  }
  return events;
}

bool RecordingReader::read_header() {
  if (has_header_) return true;
  std::string_view bytes = input_;
  if (!wire::kMagic.starts_with(bytes.substr(0, wire::kMagic.size())))
    throw Error(fmt::format("{} is not an rsvp recording: {}", name_, why_foreign(bytes, source_)));
  if (bytes.size() < wire::kFileHeaderBytes) return false;
  bytes.remove_prefix(wire::kMagic.size());
  const std::uint32_t format = wire::take_word(bytes);
  if (format == 0) throw Error(fmt::format("{} is damaged: its format number is 0", name_));
  if (format > wire::kFormat) {
    throw Error(
        fmt::format("{} is a recording of format {}, and this rsvp reads up to format {}: use a newer rsvp",
                    name_, format, wire::kFormat));
  }
  read_ = wire::kFileHeaderBytes;
  has_header_ = true;
  return true;
}

void RecordingReader::read_events(Events& events) {
  for (const std::uint64_t full = blocks_.weight() + kBatchWeight;
       events.empty() || blocks_.weight() < full;) {
    std::string_view bytes = std::string_view(input_).substr(read_);
    std::optional<Event> event = blocks_.next(bytes);
    read_ = input_.size() - bytes.size();
    check_.admit_rows(blocks_.take_new_rows());
    if (!event) {
      if (blocks_.has_ended() && !bytes.empty()) throw wire::Damage("something follows its end");
      return;
    }
    if (!check_.admit(*event)) continue;
    if (!start_) {
      if (!blocks_.rules()) throw wire::Damage("its first record is missing");
      rules_ = check_.admit(*blocks_.rules());
      start_ = event->time;
    }
    events.push_back(std::move(*event));
  }
}

Events RecordingReader::finish(Ending ending) {
  if (!start_) {
    if (damage_) throw Error(*damage_);
    if (dropped_ + input_.size() == 0) throw Error(fmt::format("{} is empty: nothing was recorded", name_));
    throw Error(
        fmt::format("{} ends before its first event: it was cut short, or nothing was recorded", name_));
  }

  Events events;
  if (!check_.has_seen_last_catch_up()) events.push_back({check_.latest(), CaughtUp{.is_last = true}});
  const auto warn = [&](Warning warning) { events.push_back({{}, std::move(warning)}); };
  const std::string length = duration_text(check_.latest() - *start_);
  if (damage_) {
    warn(warning("recording_damaged", *damage_, length));
  } else if (!is_whole() && ending == Ending::Stopped) {
    warn(warning("recording_partly_read", length, name_));
  } else if (!is_whole()) {
    warn(warning("recording_cut_short", name_, length));
  }
  if (blocks_.has_skipped()) warn(warning("recording_too_new", name_));
  if (check_.repairs() > 0)
    warn(warning("recording_out_of_range", name_, counted(check_.repairs(), "value")));
  return events;
}

}  // namespace rsvp
