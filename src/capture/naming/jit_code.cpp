#include "capture/naming/jit_code.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "platform/clock.h"

namespace rsvp {
namespace {

constexpr std::size_t kMaxJitdumps = 8;
constexpr std::size_t kHashedPageBytes = 4096;
// For samples in changing pages: 100,000 at once, which take about 20 MB.
constexpr double kSpareLocationsPerSecond = 10;
constexpr Duration kSpareLocationsBurst = std::chrono::seconds(10'000);

}  // namespace

JitCode::JitCode(const Process& process) : JitCode(process.file_tree(), process.perf_map()) {}

JitCode::JitCode(FileTree tree, PerfMapLocation perf_map)
    : perf_map_(std::move(tree), std::move(perf_map.path), perf_map.owner),
      spare_locations_(kSpareLocationsPerSecond, kSpareLocationsBurst) {}

void JitCode::add_jitdump(RegularFile file) {
  const auto is_same = [&](const Jitdump& known) { return known.inode() == file.inode; };
  if (std::ranges::any_of(jitdumps_, is_same)) return;
  if (jitdumps_.size() == kMaxJitdumps) jitdumps_.pop_front();
  jitdumps_.emplace_back(std::move(file));
}

bool JitCode::read_listings() {
  read_at_ = monotonic_now();
  const auto add = [this](JitListing listing) { names_.add(std::move(listing)); };
  bool is_at_end = perf_map_.read(add);
  for (Jitdump& jitdump : jitdumps_) is_at_end &= jitdump.read(add);
  return is_at_end;
}

LocationId JitCode::location_at(const Process& process, ModuleAddress address, Timestamp time,
                                const std::function<LocationId()>& new_location) {
  if (time > read_at_ && read_listings() && jitdumps_.empty()) unlisted_.check(process, read_at_, names_);
  const Timestamp since = jitdumps_.empty() ? Timestamp::min() : last_change_of_page(process, address, time);
  if (time <= since) spare_locations_.spend(1);
  const JitNames::Found found = names_.location_at(address, time, since, new_location);
  if (found.listings == 0 && jitdumps_.empty()) unlisted_.note(process, address);
  if (found.listings > 1) perf_map_.watch_closely();
  return found.id;
}

// A jitdump has exact times, but V8 holds its records back until it has 2 MB of them. So samples must be kept
// apart now if they may turn out to be in different code. That takes a change to the page: samples from
// around one get a location each, and those after it do not share one with those before it.
Timestamp JitCode::last_change_of_page(const Process& process, ModuleAddress address, Timestamp time) {
  const std::uint64_t number = address.value / kHashedPageBytes;
  Page& page = pages_.find_or_insert(number, [] { return Page{}; });
  if (time <= page.read_at) return spare_locations_.is_open() ? page.changed_by : Timestamp::min();

  std::array<std::byte, kHashedPageBytes> bytes;
  const std::size_t count = process.read_memory({process.pid().value}, {number * kHashedPageBytes}, bytes);
  const std::size_t hash = std::hash<std::string_view>{}(as_text(std::span(bytes).first(count)));
  page.read_at = monotonic_now();
  if (std::exchange(page.hash, hash) != hash) page.changed_by = page.read_at;
  spare_locations_.update(page.read_at);
  return spare_locations_.is_open() ? page.changed_by : Timestamp::min();
}

std::vector<JitNames::Named> JitCode::take_names(bool is_last) {
  // A file that never stops growing must not hold up the end.
  constexpr int kMaxLastReads = 2000;
  for (int reads = is_last ? kMaxLastReads : 1; reads > 0; --reads) {
    if (read_listings()) return names_.take_changes();
  }
  return {};
}

}  // namespace rsvp
