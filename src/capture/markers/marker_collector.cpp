#include "capture/markers/marker_collector.h"

#include <algorithm>

#include "model/warn.h"
#include "platform/system.h"

namespace rsvp {
namespace {

constexpr std::ptrdiff_t kMaxMarkerRings = 256;

}  // namespace

MarkerCollector::MarkerCollector(ProcessContext& context)
    : context_(context),
      run_began_(context.found_at),
      sent_until_(run_began_),
      translator_(
          context.events, context.frames, [this](const Mark& mark) { return identify(mark); }, run_began_,
          context.id),
      finder_(process_, context.was_fork_reported ? std::optional(context.found_at) : std::nullopt,
              context.sources, [this](Warning warning) { translator_.warn(std::move(warning)); }),
      tids_(process_) {}

void MarkerCollector::note_binaries(const LoadedBinaries::Changes& changes) {
  finder_.note_binaries(changes);
  may_have_unmapped_ |= !changes.unloaded.empty();
}

void MarkerCollector::collect() {
  now_ = context_.sources.now();
  for (FoundMarkerRing& found : finder_.find(now_)) adopt(std::move(found));
  read_rings();
  send_marks();
  drop_gone_rings();
}

void MarkerCollector::adopt(FoundMarkerRing found) {
  const auto is_known = [&](const Ring& ring) { return ring.reader.header().is_same_ring(found.header); };
  if (std::ranges::any_of(rings_, is_known)) return;
  const auto is_open = [](const Ring& ring) { return ring.reader.header().closed == 0; };
  if (std::ranges::count_if(rings_, is_open) >= kMaxMarkerRings ||
      std::ssize(rings_) >= 2 * kMaxMarkerRings) {
    return translator_.warn(warning("too_many_marker_rings", kMaxMarkerRings));
  }
  may_have_unmapped_ |= !rings_.empty();
  if (found.header.forked != 0) translator_.note_unseen_marks();
  clock_lead_ = inner_clock_lead(process_).value_or(clock_lead_);
  rings_.push_back(
      {{std::move(found.read), {{next_ring_.value++}, found.header, clock_lead_, run_began_}}, found.inode});
}

void MarkerCollector::read_rings() {
  // A memory file stays readable, so only the mappings show that its ring is gone. They are read before the
  // rings, so that no mark can follow a ring's last read.
  const auto is_closed = [](const Ring& ring) { return ring.reader.header().closed != 0; };
  const bool in_doubt = std::exchange(may_have_unmapped_, false) || std::ranges::any_of(rings_, is_closed);
  const auto mapped =
      in_doubt && !rings_.empty() ? mapped_memory_files(process_, marker_ring::kFileName) : std::nullopt;

  std::optional<Timestamp> exec;
  for (Ring& ring : rings_) {
    read(ring);
    const bool is_unmapped = mapped && ring.inode && !mapped->contains(*ring.inode);
    ring.is_gone |= is_unmapped;
    // Unmapped but not closed means an exec, since dlclose would have run the ring's destructor.
    if (!is_unmapped || is_closed(ring)) continue;
    exec = exec.value_or(sent_until_ + Duration(1));
    for (const Mark& mark : marks_) {
      if (mark.ring == ring.reader.id()) exec = std::max(*exec, mark.time);
    }
  }
  if (exec) marks_.push_back({.kind = Mark::Kind::Exec, .time = *exec});
}

void MarkerCollector::read(Ring& ring) {
  const MarkerRingReader::Findings findings = ring.reader.read(now_, marks_);
  ring.is_gone = findings.is_gone && !ring.inode;
  if (findings.has_wrong_clock) translator_.warn(warning("marks_wrong_clock"));
  if (!findings.is_gone) return;
  const char* cure = system_abilities().has_memory_files
                         ? ", as rsvp could not share their ring: leave its descriptor open, and build "
                           "without RSVP_PRIVATE_RING"
                         : " on macOS";
  translator_.warn(ring.inode ? warning("marks_overwritten") : warning("last_marks_missing", cure));
}

// Marks that are newer than this collection wait for the next, since other rings may have earlier ones.
void MarkerCollector::send_marks() {
  sent_until_ = now_;
  if (marks_.empty()) return;
  const Timestamp latest = context_.sources.now();
  if (std::erase_if(marks_, [&](const Mark& mark) { return mark.time > latest; }) > 0)
    translator_.warn(warning("marks_wrong_clock"));
  if (!std::ranges::is_sorted(marks_, {}, &Mark::time)) std::ranges::stable_sort(marks_, {}, &Mark::time);
  const auto later = std::ranges::upper_bound(marks_, now_, {}, &Mark::time);
  translator_.translate({marks_.begin(), later});
  marks_.erase(marks_.begin(), later);
}

void MarkerCollector::drop_gone_rings() {
  std::set<std::uint64_t> vacated;
  std::erase_if(rings_, [&](const Ring& ring) {
    if (ring.is_gone) vacated.insert(ring.reader.header().address);
    return ring.is_gone;
  });
  if (vacated.empty()) return;
  for (const Ring& ring : rings_) vacated.erase(ring.reader.header().address);
  for (const std::uint64_t address : vacated) finder_.note_gone({address});
  const auto has_frames = [](const Ring& ring) {
    return ring.reader.header().heads[marker_ring::Frames][0] > 0;
  };
  if (std::ranges::none_of(rings_, has_frames)) context_.frames.withdraw(FrameRank::Markers);
}

ThreadId MarkerCollector::identify(const Mark& mark) {
  if (const Tid tid = tids_.outer(mark.tid, now_)) return context_.threads.identify(mark.time, tid);
  return context_.threads.identify(mark.time, Tid{0}, {}, ThreadName{"[unknown]"});
}

}  // namespace rsvp
