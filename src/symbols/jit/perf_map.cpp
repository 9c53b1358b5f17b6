#include "symbols/jit/perf_map.h"

#include <algorithm>
#include <charconv>

#include "model/warn.h"
#include "platform/clock.h"

namespace rsvp {
namespace {

constexpr std::size_t kComparedMapBytes = 256;

std::optional<std::uint64_t> take_hex_field(std::string_view& line) {
  if (line.starts_with("0x")) line.remove_prefix(2);
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(line.data(), line.data() + line.size(), value, 16);
  line.remove_prefix(static_cast<std::size_t>(end - line.data()));
  const std::size_t next = line.find_first_not_of(" \t");
  if (error != std::errc{} || next == 0 || next == std::string_view::npos) return std::nullopt;
  line.remove_prefix(next);
  return value;
}

std::optional<JitListing> listing_in_line(std::string_view line) {
  if (line.ends_with('\r')) line.remove_suffix(1);
  const auto start = take_hex_field(line);
  const auto size = start ? take_hex_field(line) : std::nullopt;
  if (!size || *start + *size <= *start) return std::nullopt;
  return JitListing{.code = {{*start}, {*start + *size}},
                    .name = std::string(line.substr(0, kMaxJitNameBytes))};
}

}  // namespace

bool PerfMap::read(const AddJitListing& add) {
  // A file that has been removed is read on through its descriptor.
  if (auto file = tree_.open(path_); file && is_trusted(*file) && !continues_what_was_read(*file))
    start_over(std::move(*file), add);
  if (!log_) return true;
  log_->look();

  const std::string text = log_->file().read(offset_, kMaxJitBytesPerRead);
  const bool is_at_end = text.size() < kMaxJitBytesPerRead;
  // Half a line at the end comes from a buffer, in which the lines may have waited since the last write.
  const bool is_buffered = is_at_end && !text.empty() && !text.ends_with('\n');
  if (is_buffered && !waited_since_) waited_since_ = last_line_at_;
  // The last line may be half written. One that fills a whole read is dropped.
  std::size_t used = 0;
  for (std::size_t end = 0; (end = text.find('\n', used)) != std::string::npos; used = end + 1) {
    auto listing = listing_in_line(std::string_view(text).substr(used, end - used));
    if (!listing) continue;
    listing->time = log_->time_of_size(offset_ + end + 1);
    listing->time.earliest = waited_since_.value_or(listing->time.earliest);
    last_line_at_ = listing->time.latest;
    add(std::move(*listing));
  }
  if (used == 0 && !is_at_end) used = text.size();
  if (used > 0) {
    offset_ += used;
    const std::size_t compared = std::min(used, kComparedMapBytes);
    last_bytes_ = text.substr(used - compared, compared);
    if (is_at_end) waited_since_.reset();
  }
  return is_at_end;
}

void PerfMap::watch_closely() {
  if (log_) log_->watch_closely();
}

bool PerfMap::is_trusted(const RegularFile& file) {
  if (file.owner == owner_ || file.owner == 0) return true;
  if (!std::exchange(has_warned_, true)) warnings_.push_back(warning("perf_map_foreign", path_));
  return false;
}

bool PerfMap::continues_what_was_read(const RegularFile& file) const {
  return log_ && file.inode == log_->file().inode &&
         file.read(offset_ - last_bytes_.size(), last_bytes_.size()) == last_bytes_;
}

// The JVM writes the whole file anew whenever it is asked to. What differs from the last version has changed
// at some time between the two.
void PerfMap::start_over(RegularFile file, const AddJitListing& add) {
  if (offset_ > 0) {
    waited_since_ = last_line_at_;
    add({.code = {{0}, {UINT64_MAX}}, .time = {last_line_at_, monotonic_now()}});
  }
  log_.emplace(std::move(file));
  offset_ = 0;
  last_bytes_.clear();
}

}  // namespace rsvp
