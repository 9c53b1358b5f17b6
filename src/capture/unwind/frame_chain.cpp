#include "capture/unwind/frame_chain.h"

#include <utility>

namespace rsvp {
namespace {

bool has_frame_record(const UnwindRule& rule, CodeAddress at) {
  constexpr int kRecordBytes = 2 * sizeof(std::uint64_t);
  switch (rule.kind) {
    case UnwindRule::Kind::Offsets:
      return rule.base == kFramePointer && rule.offset == kRecordBytes && rule.saved[0] == -kRecordBytes;
    case UnwindRule::Kind::OffsetsWithFrameRecord:
    case UnwindRule::Kind::FramePointer:
      return at.is_caller();  // an innermost frame may be in its prologue
    default:
      return rule.kind == UnwindRule::Kind::OtherStack;
  }
}

}  // namespace

bool add_chained_frames(CodeAddress at, CodeAddress callee, std::span<const Address> chain, CodeLookup& code,
                        std::vector<UnwoundFrame>& frames) {
  const CodeSite* site = code.site_at(at);
  while (site != nullptr && site->rule.kind != UnwindRule::Kind::Entry && !chain.empty()) {
    std::optional<Address> return_address;
    if (has_frame_record(site->rule, at)) {
      return_address = chain.front();
      chain = chain.subspan(1);
    } else if (site->rule.kind == UnwindRule::Kind::OtherStackWithoutFrame) {
      return_address = code.return_address_of_switch(at, callee, chain.front());
    }
    if (!return_address || frames.size() >= kMaxStackDepth) return false;
    callee = std::exchange(at, CodeAddress::return_address(*return_address));
    site = code.site_at(at);
    if (site != nullptr) frames.push_back({site->location, {}, at.lookup_address()});
  }
  return site != nullptr && site->rule.kind == UnwindRule::Kind::Entry;
}

}  // namespace rsvp
