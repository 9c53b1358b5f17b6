#include "capture/naming/unlisted_code.h"

#include <functional>
#include <numeric>

namespace rsvp {
namespace {

constexpr Duration kUnlistedCheckInterval = std::chrono::milliseconds(250);
constexpr int kReadsPerUnlistedCheck = 128;
constexpr std::size_t kMaxUnlistedAddresses = 200'000;

}  // namespace

void UnlistedCode::note(const Process& process, ModuleAddress address) {
  if (seen_.size() >= kMaxUnlistedAddresses || seen_.contains(address)) return;
  process.read_memory({process.pid().value}, {address.value}, seen_[address]);
}

void UnlistedCode::check(const Process& process, Timestamp now, JitNames& names) {
  if (now < due_at_) return;
  due_at_ = now + kUnlistedCheckInterval;
  auto site = seen_.lower_bound(next_);
  for (int reads = 0; reads < kReadsPerUnlistedCheck && site != seen_.end(); ++reads) {
    const ModuleAddress start = site->first;
    std::array<std::byte, 4096> bytes;
    const std::size_t count = process.read_memory({process.pid().value}, {start.value}, bytes);
    if (count < sizeof(Instructions)) ++site;
    while (site != seen_.end() && site->first - start + sizeof(Instructions) <= count) {
      const auto& [address, old] = *site;
      const std::size_t changed = std::transform_reduce(old.begin(), old.end(), &bytes[address - start],
                                                        std::size_t{0}, std::plus(), std::not_equal_to());
      // A runtime also patches code that stays, but only an instruction at a time.
      if (changed > old.size() / 2) names.leave_unnamed(address);
      site = names.awaits_listing(address) ? std::next(site) : seen_.erase(site);
    }
  }
  next_ = site == seen_.end() ? ModuleAddress{} : site->first;
}

}  // namespace rsvp
