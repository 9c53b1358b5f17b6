#include "capture/markers/ring_finder.h"

#include <algorithm>

#include "base/text.h"
#include "model/warn.h"
#include "platform/process/namespaces.h"
#include "platform/system.h"

namespace rsvp {
namespace {

// A ring's constructor runs soon after its binary is mapped. After that, the candidate is probably stale.
constexpr Duration kEagerRingSearch = std::chrono::seconds(1);
constexpr Duration kLazyRingSearchInterval = std::chrono::milliseconds(500);
// A server can have 100,000 descriptors. This keeps going through them to 1% of a core.
constexpr int kBackOffAfterDescriptorScan = 100;
constexpr std::size_t kRingAddressesRemembered = 4096;

}  // namespace

MarkerRingFinder::MarkerRingFinder(const Process& process, std::optional<Timestamp> forked_at,
                                   const Clock& clock, Warn warn)
    : process_(process),
      forked_at_(forked_at),
      clock_(clock),
      warn_(std::move(warn)),
      inbox_(process, marker_ring::kFileName) {}

void MarkerRingFinder::note_binaries(const LoadedBinaries::Changes& changes) {
  for (Candidate& candidate : candidates_)
    candidate.is_unloaded |= std::ranges::count(changes.unloaded, candidate.binary) > 0;
  for (const auto& binary : changes.loaded) {
    const auto noted = binary->file->noted_address(marker_ring::kNoteOwner, marker_ring::kNoteType);
    if (!noted) continue;
    const Address address = binary->address_of(*noted);
    candidates_.push_back(binary->file->notes_are_pointers() ? Candidate{binary, {}, address}
                                                             : Candidate{binary, address});
  }
}

void MarkerRingFinder::note_gone(Address ring) {
  in_use_.erase(ring);
}

std::vector<FoundMarkerRing> MarkerRingFinder::find(Timestamp now) {
  take_announced();
  check_candidates(now);
  if (found_at_.size() > kRingAddressesRemembered) found_at_ = in_use_;
  return std::exchange(found_, {});
}

void MarkerRingFinder::take_announced() {
  for (MemoryFile& file : inbox_.take()) offer(std::move(file));
}

void MarkerRingFinder::check_candidates(Timestamp now) {
  const bool is_lazy_check_due = now >= next_check_;
  if (is_lazy_check_due) next_check_ = now + kLazyRingSearchInterval;
  for (Candidate& candidate : candidates_) {
    bool is_unreadable = candidate.is_unloaded;
    if (in_use_.contains(candidate.address)) {
      candidate.sought_since.reset();
    } else if (!candidate.is_unloaded) {
      candidate.sought_since = candidate.sought_since.value_or(now);
      const bool is_eager = now - *candidate.sought_since < kEagerRingSearch;
      if ((is_eager || is_lazy_check_due) && !check_candidate(candidate)) {
        if (!found_at_.contains(candidate.address) || is_lazy_check_due) scan_descriptors();
        is_unreadable = !is_eager || process_.has_exited();
      }
    }
    if (is_unreadable && !candidate.was_ever_found) take_announced();  // it may have come a moment ago
    candidate.was_ever_found |= found_at_.contains(candidate.address);
    if (!is_unreadable || candidate.was_ever_found) continue;
    const char* cure = ": start it with rsvp -- PROGRAM, and build it without RSVP_PRIVATE_RING";
    warn_(warning("markers_unreadable", file_name_of(candidate.binary->mapping.path),
                  system_abilities().has_memory_files ? cure : ""));
  }
  std::erase_if(candidates_, [](const Candidate& candidate) { return candidate.is_unloaded; });
}

bool MarkerRingFinder::check_candidate(Candidate& candidate) {
  // The pointer is reread each time, since it is invalid until dyld has relocated it.
  if (candidate.pointer && !memory_at(*candidate.pointer)(0, writable_bytes_of(candidate.address)))
    return false;
  const Address address = candidate.address;
  ReadMarkerRing read = memory_at(address);
  marker_ring::Header header;
  if (!read(0, writable_bytes_of(header))) return false;
  if (header.magic != marker_ring::kMagic || header.address != address.value) return true;
  auto file = open_memory_file(process_, header.descriptor, marker_ring::kFileName);
  if (!file || file->inode() != header.inode || !offer(std::move(*file)))
    offer(std::move(read), std::nullopt);
  return true;
}

// Yama can close the target's memory to rsvp, and still leaves its descriptors open.
void MarkerRingFinder::scan_descriptors() {
  const Timestamp began = clock_.now();
  if (began < next_scan_) return;
  const Duration before = clock_.cpu_time();
  for (MemoryFile& file : open_memory_files(process_, marker_ring::kFileName)) offer(std::move(file));
  next_scan_ = began + (clock_.cpu_time() - before) * kBackOffAfterDescriptorScan;
}

// A child has its parent's ring until its fork handler has run, or after a vfork until its exec.
bool MarkerRingFinder::is_inherited(const marker_ring::Header& header) const {
  return forked_at_ &&
         Timestamp(Duration(header.created)) < *forked_at_ + inner_clock_lead(process_).value_or(Duration{});
}

bool MarkerRingFinder::offer(MemoryFile file) {
  const auto held = std::make_shared<MemoryFile>(std::move(file));
  return offer([held](std::uint64_t offset, std::span<std::byte> into) { return held->read(offset, into); },
               held->inode());
}

bool MarkerRingFinder::offer(ReadMarkerRing read, std::optional<std::uint64_t> inode) {
  marker_ring::Header header;
  if (!read(0, writable_bytes_of(header)) || header.magic != marker_ring::kMagic) return false;
  found_at_.insert({header.address});
  if (is_inherited(header)) return true;
  in_use_.insert({header.address});
  if (header.version == marker_ring::kVersion) {
    found_.push_back({header, std::move(read), inode});
  } else {
    warn_(warning("markers_too_new", header.version, marker_ring::kVersion));
  }
  return true;
}

ReadMarkerRing MarkerRingFinder::memory_at(Address address) {
  return [this, address](std::uint64_t offset, std::span<std::byte> into) {
    const auto try_to_read = [&] {
      return living_thread_ && process_.read_memory(living_thread_, address + offset, into) == into.size();
    };
    if (try_to_read()) return true;
    living_thread_ = living_thread_of(process_);
    return try_to_read();
  };
}

}  // namespace rsvp
