#include "symbols/unwind/code_rules.h"

#include "symbols/unwind/x86_64/encoding.h"
#include "symbols/unwind/x86_64/frame_inference.h"

namespace rsvp {

UnwindRule rule_from_code(Bytes code, std::size_t offset) {
  return x86::rule_from_return(code, offset, false).value_or(UnwindRule{});
}

bool may_follow_call(Bytes code, std::size_t offset) {
  return x86::call_before(code, offset).has_value();
}

}  // namespace rsvp
