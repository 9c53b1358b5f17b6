#include "capture/probes/call_matcher.h"

#include <algorithm>

namespace rsvp {
namespace {

constexpr std::size_t kMaxOpenCalls = 65536;
// Arguments that are passed on the stack lower a call's slot.
constexpr std::uint64_t kMostBytesOfArguments = 512;

}  // namespace

CallIdentity CallIdentity::of(Address slot, Address return_address, const Registers& registers) {
  CallIdentity call{slot, return_address};
  std::ranges::transform(kCalleeSaved, call.preserved.begin(),
                         [&](Register which) { return registers[which]; });
  return call;
}

void CallMatcher::enter(const CallIdentity& call, Watched watched) {
  if (open_.size() >= kMaxOpenCalls) open_.clear();
  open_[call.slot.value] = {call, watched};
}

bool CallMatcher::jump_out(const CallIdentity& call, Watched watched) {
  OpenCall* open = find(call);
  if (open != nullptr) *open = {call, watched, true};
  return open != nullptr;
}

std::ptrdiff_t CallMatcher::count_followed() const {
  return std::ranges::count_if(open_, [](const auto& entry) { return entry.second.is_followed(); });
}

bool CallMatcher::lose_return_site(Address address) {
  const std::ptrdiff_t before = count_followed();
  for (auto& [slot, open] : open_) open.watched.return_site &= open.identity.return_address != address;
  return count_followed() < before;
}

bool CallMatcher::lose_callees() {
  const std::ptrdiff_t before = count_followed();
  for (auto& [slot, open] : open_) open.watched.callees = false;
  return count_followed() < before;
}

void CallMatcher::catch_at(Address slot) {
  for (std::uint64_t below = 0; below <= kMostBytesOfArguments; below += sizeof(std::uint64_t))
    open_.erase(slot.value - below);
}

bool CallMatcher::leave(const CallIdentity& call) {
  return find(call) != nullptr && open_.erase(call.slot.value) > 0;
}

// Other functions may jump to the same callee, from the same slot and caller.
bool CallMatcher::leave_callee(const CallIdentity& call) {
  const OpenCall* open = find(call);
  return open != nullptr && open->has_jumped_out && open->watched.callees && leave(call);
}

// The caller can also reach a return site by a jump, or from another callee. So a hit there counts only if
// the call's own return could not be seen, and the call is not known to have thrown.
bool CallMatcher::reach_return_site(const CallIdentity& call) {
  const OpenCall* open = find(call);
  return open != nullptr && open->watched.return_site && (open->has_jumped_out || !open->watched.exits) &&
         leave(call);
}

CallMatcher::OpenCall* CallMatcher::find(const CallIdentity& call) {
  const auto found = open_.find(call.slot.value);
  return found != open_.end() && found->second.identity == call ? &found->second : nullptr;
}

}  // namespace rsvp
