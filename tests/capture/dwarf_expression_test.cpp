#include "capture/unwind/dwarf_expression.h"

#include <dwarf.h>
#include <gtest/gtest.h>

#include <vector>

namespace rsvp {
namespace {

// The stack pointer is 0x1000 and the only known register. The word there is the only known one.
std::optional<std::int64_t> value_of_expression(const std::vector<std::uint8_t>& expression,
                                                std::optional<std::uint64_t> pushed = {}) {
  Registers registers;
  registers.set(Rsp, 0x1000);
  return evaluate_expression(std::as_bytes(std::span(expression)), pushed, registers, [](Address address) {
    return address.value == 0x1000 ? std::optional<std::uint64_t>(0x1122'3344'5566) : std::nullopt;
  });
}

TEST(DwarfExpression, ReadsConstantsRegistersAndMemory) {
  EXPECT_EQ(value_of_expression({DW_OP_lit31}), 31);
  EXPECT_EQ(value_of_expression({DW_OP_const1u, 0xfe}), 0xfe);
  EXPECT_EQ(value_of_expression({DW_OP_const1s, 0xfe}), -2);
  EXPECT_EQ(value_of_expression({DW_OP_const2u, 0xfe, 0xff}), 0xfffe);
  EXPECT_EQ(value_of_expression({DW_OP_const2s, 0xfe, 0xff}), -2);
  EXPECT_EQ(value_of_expression({DW_OP_const4u, 0xfe, 0xff, 0xff, 0xff}), 0xffff'fffe);
  EXPECT_EQ(value_of_expression({DW_OP_const4s, 0xfe, 0xff, 0xff, 0xff}), -2);
  EXPECT_EQ(value_of_expression({DW_OP_const8u, 1, 0, 0, 0, 1, 0, 0, 0}), 0x1'0000'0001);
  EXPECT_EQ(value_of_expression({DW_OP_constu, 0x80, 1}), 128);
  EXPECT_EQ(value_of_expression({DW_OP_consts, 0x7e, DW_OP_nop}), -2);
  EXPECT_EQ(value_of_expression({DW_OP_breg7, 0x78}), 0x1000 - 8);
  EXPECT_EQ(value_of_expression({DW_OP_bregx, 7, 0, DW_OP_deref}), 0x1122'3344'5566);
  EXPECT_EQ(value_of_expression({DW_OP_deref_size, 2}, 0x1000), 0x5566);
}

TEST(DwarfExpression, Computes) {
  const std::vector<std::pair<std::uint8_t, std::int64_t>> of_minus_7_and_2{{DW_OP_plus, -5},
                                                                            {DW_OP_minus, -9},
                                                                            {DW_OP_mul, -14},
                                                                            {DW_OP_div, -3},
                                                                            {DW_OP_mod, 1},
                                                                            {DW_OP_and, 0},
                                                                            {DW_OP_or, -5},
                                                                            {DW_OP_xor, -5},
                                                                            {DW_OP_shl, -28},
                                                                            {DW_OP_shra, -2},
                                                                            {DW_OP_shr, INT64_MAX / 2 - 1},
                                                                            {DW_OP_lt, 1},
                                                                            {DW_OP_le, 1},
                                                                            {DW_OP_gt, 0},
                                                                            {DW_OP_ge, 0},
                                                                            {DW_OP_eq, 0},
                                                                            {DW_OP_ne, 1}};
  for (const auto& [operation, expected] : of_minus_7_and_2)
    EXPECT_EQ(value_of_expression({DW_OP_lit2, operation}, -7), expected) << +operation;
  for (const auto& [operation, expected] : std::vector<std::pair<std::uint8_t, int>>{
           {DW_OP_or, 2}, {DW_OP_xor, 0}, {DW_OP_lt, 0}, {DW_OP_le, 1}, {DW_OP_gt, 0}, {DW_OP_ge, 1}})
    EXPECT_EQ(value_of_expression({DW_OP_lit2, operation}, 2), expected) << +operation;
  EXPECT_EQ(value_of_expression({DW_OP_abs}, -7), 7);
  EXPECT_EQ(value_of_expression({DW_OP_neg}, 7), -7);
  EXPECT_EQ(value_of_expression({DW_OP_not}, 7), -8);
  EXPECT_EQ(value_of_expression({DW_OP_plus_uconst, 3}, 7), 10);
  EXPECT_EQ(value_of_expression({DW_OP_const1s, 0xff, DW_OP_div}, INT64_MIN), INT64_MIN);
  EXPECT_EQ(value_of_expression({DW_OP_const1u, 64, DW_OP_shl}, 1), 0);
}

TEST(DwarfExpression, RearrangesItsStack) {
  EXPECT_EQ(value_of_expression({DW_OP_dup, DW_OP_mul}, 5), 25);
  EXPECT_EQ(value_of_expression({DW_OP_lit1, DW_OP_over}, 5), 5);
  EXPECT_EQ(value_of_expression({DW_OP_lit1, DW_OP_lit2, DW_OP_pick, 2}, 5), 5);
  EXPECT_EQ(value_of_expression({DW_OP_lit1, DW_OP_swap, DW_OP_minus}, 5), -4);
  // 5 1 2 becomes 2 5 1.
  EXPECT_EQ(value_of_expression({DW_OP_lit1, DW_OP_lit2, DW_OP_rot}, 5), 1);
  EXPECT_EQ(value_of_expression({DW_OP_lit1, DW_OP_lit2, DW_OP_rot, DW_OP_drop, DW_OP_minus}, 5), -3);
}

TEST(DwarfExpression, Branches) {
  const std::vector<std::uint8_t> choice{DW_OP_bra, 4, 0, DW_OP_lit8, DW_OP_skip, 1, 0, DW_OP_lit16};
  EXPECT_EQ(value_of_expression(choice, 0), 8);
  EXPECT_EQ(value_of_expression(choice, 1), 16);
  EXPECT_EQ(value_of_expression({DW_OP_lit1, DW_OP_minus, DW_OP_dup, DW_OP_bra, 0xfa, 0xff}, 5), 0);
}

TEST(DwarfExpression, HasNoValueWhenItIsCorruptOrNeedsWhatIsUnknown) {
  const std::vector<std::vector<std::uint8_t>> expressions{{DW_OP_drop},
                                                           {DW_OP_plus},
                                                           {DW_OP_swap},
                                                           {DW_OP_pick, 1},
                                                           {DW_OP_const2u, 1},
                                                           {DW_OP_lit0, DW_OP_div},
                                                           {DW_OP_lit0, DW_OP_mod},
                                                           {DW_OP_deref},
                                                           {DW_OP_breg7, 0, DW_OP_deref_size, 9},
                                                           {DW_OP_breg6, 0},
                                                           {DW_OP_breg31, 0},
                                                           {DW_OP_bregx, 0x87, 2, 0},
                                                           {DW_OP_lit1, DW_OP_call_frame_cfa},
                                                           {DW_OP_skip, 1, 0},
                                                           {DW_OP_skip, 0xfc, 0xff},
                                                           {DW_OP_skip, 0xfd, 0xff},
                                                           {DW_OP_dup, DW_OP_skip, 0xfc, 0xff}};
  for (const auto& expression : expressions)
    EXPECT_EQ(value_of_expression(expression, 1), std::nullopt) << testing::PrintToString(expression);
}

}  // namespace
}  // namespace rsvp
