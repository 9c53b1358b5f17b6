#include "capture/process/jit_rules.h"

#include <algorithm>
#include <array>

#include "symbols/unwind/code_rules.h"

namespace rsvp {
namespace {

// A return is mostly ahead, though a loop or a slow path may lead back first.
constexpr std::size_t kJitBytesBehind = 4096;
constexpr std::size_t kJitBytesAhead = 12'288;
// A check is a system call.
constexpr std::uint64_t kStacksBetweenChecks = 1000;
constexpr std::size_t kMaxJitSites = 100'000;

}  // namespace

std::uint64_t JitRules::bytes_at(CodeAddress address) const {
  std::uint64_t bytes = 0;
  process_.read_memory({process_.pid().value}, address.lookup_address(),
                       std::as_writable_bytes(std::span(&bytes, 1)));
  return bytes;
}

const CodeSite* JitRules::find(std::uint64_t key, CodeAddress address) {
  if (sites_.find(key) == nullptr) return nullptr;
  Site& known = sites_.find_or_insert(key, [] { return Site{}; });
  if (stacks_ - known.checked_at < kStacksBetweenChecks) return &known.site;
  // Nothing can be read once the process has ended, and then its last stacks are still to be unwound.
  if (const std::uint64_t bytes = bytes_at(address); bytes != 0 && bytes != known.first_bytes) return nullptr;
  known.checked_at = stacks_;
  return &known.site;
}

const CodeSite* JitRules::infer(std::uint64_t key, CodeAddress address, Range<Address> mapping,
                                LocationId location) {
  // With a link register, the walk itself notices that a caller may be missing.
  if (kHasLinkRegister) return nullptr;
  const Address next = address.lookup_address() + (address.is_caller() ? 1 : 0);
  const std::size_t behind = std::min<std::size_t>(next - mapping.begin, kJitBytesBehind);
  std::array<std::byte, kJitBytesBehind + kJitBytesAhead> buffer;
  const auto wanted =
      std::span(buffer).first(behind + std::min<std::size_t>(mapping.end - next, kJitBytesAhead));
  const Bytes code = wanted.first(process_.read_memory({process_.pid().value}, next - behind, wanted));
  const UnwindRule rule = rule_from_code(code, behind);
  if (rule.kind != UnwindRule::Kind::Offsets || rule.base != kStackPointer) return nullptr;
  // A call with no frame at all is more likely one that never returns.
  if (address.is_caller() && rule.offset == kBytesPushedByCall) return nullptr;

  if (sites_.size() >= kMaxJitSites) clear();
  Site& site = sites_.find_or_insert(key, [] { return Site{}; });
  site = {
      {rule, location}, value_at<std::uint64_t>(code, behind - (next - address.lookup_address())), stacks_};
  return &site.site;
}

}  // namespace rsvp
