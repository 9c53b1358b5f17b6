#include "symbols/unwind/code_rules.h"

namespace rsvp {

UnwindRule rule_from_code(Bytes code, std::size_t offset) {
  const std::string_view text = as_text(slice(code, offset));
  // endbr64, push %rbp, ret, rep ret, and a jump through a slot.
  for (const std::string_view start : {"\xf3\x0f\x1e\xfa", "\x55", "\xc3", "\xf3\xc3", "\xff\x25"}) {
    if (text.starts_with(start)) return {.kind = UnwindRule::Kind::Offsets, .offset = kBytesPushedByCall};
  }
  // The two forms of mov %rsp,%rbp.
  if (text.starts_with("\x48\x89\xe5") || text.starts_with("\x48\x8b\xec"))
    return {.kind = UnwindRule::Kind::Offsets, .offset = 2 * kBytesPushedByCall};
  return {};
}

}  // namespace rsvp
