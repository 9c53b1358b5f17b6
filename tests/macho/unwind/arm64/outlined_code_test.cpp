#include <gtest/gtest.h>

#include "symbols/macho/unwind/prologue_analysis.h"

namespace rsvp {
namespace {

constexpr std::uint32_t kReturnWord = 0xd65f03c0;
constexpr std::uint32_t kCallWord = 0x94000100;

PrologueAnalysis flow_of_words(const std::vector<std::uint32_t>& words) {
  return PrologueAnalysis(std::as_bytes(std::span(words)));
}

TEST(OutlinedCode, IsCalledWithTheReturnAddressInAnotherRegister) {
  // mov x9, x30; bl; mov x30, x9; ret
  const PrologueAnalysis flow = flow_of_words({0xaa1e03e9, kCallWord, 0xaa0903fe, kReturnWord});
  ASSERT_NE(flow.shape_at(12), nullptr);
  EXPECT_EQ(flow.shape_at(8)->return_address, UnwindRule::in_register(X9));
  EXPECT_TRUE(flow.shape_at(12)->is_as_entered());
}

TEST(OutlinedCode, IsNotTakenForALeafIfItEndsAnotherFunction) {
  // ldp x29, x30, [sp], #16; and then ret, or a jump.
  EXPECT_EQ(flow_of_words({0xa8c17bfd, kReturnWord}).shape_at(0), nullptr);
  EXPECT_EQ(flow_of_words({0xa8c17bfd, 0x14000100}).shape_at(0), nullptr);
}

TEST(SignedFrames, LeaveTheReturnAddressWhereItIs) {
  // pacibsp; stp x29, x30, [sp, #-16]!; mov x29, sp; bl; ldp x29, x30, [sp], #16; retab
  const PrologueAnalysis flow =
      flow_of_words({0xd503237f, 0xa9bf7bfd, 0x910003fd, kCallWord, 0xa8c17bfd, 0xd65f0fff});
  ASSERT_NE(flow.shape_at(20), nullptr);
  EXPECT_TRUE(flow.shape_at(4)->is_as_entered());
  EXPECT_EQ(*flow.shape_at(12), (StackFrameShape{-16, -16, -16, -8}));
  EXPECT_TRUE(flow.shape_at(20)->is_as_entered());
}

}  // namespace
}  // namespace rsvp
