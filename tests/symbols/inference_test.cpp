#include <fmt/core.h>

#include <random>
#include <sstream>

#include "fixture.h"
#include "symbols/elf/elf_file.h"
#include "symbols/unwind/x86_64/encoding.h"
#include "symbols/unwind/x86_64/frame_inference.h"

namespace rsvp {
namespace {

// Where objdump says that the instructions of libc's .text start, as offsets into it.
std::vector<std::size_t> instruction_starts(const ElfSection& text) {
  std::istringstream lines(output_of(fmt::format(
      "objdump -dz -j .text --no-show-raw-insn '{}' | grep -o '^ *[0-9a-f]*:' | tr -d :", libc_path())));
  std::vector<std::size_t> starts;
  for (ModuleAddress address; lines >> std::hex >> address.value;)
    starts.push_back(address - text.range().begin);
  return starts;
}

TEST(FrameInference, KnowsTheSizeOfEveryInstructionOfLibc) {
  const ElfFile libc(mapped(libc_path()));
  const ElfSection& text = *libc.section(".text");
  const std::vector<std::size_t> starts = instruction_starts(text);
  ASSERT_GT(starts.size(), 100'000U);
  for (std::size_t index = 0; index + 1 < starts.size(); ++index) {
    // objdump shows fwait and the instruction after it as one.
    if (text.bytes[starts[index]] == std::byte{0x9b}) continue;
    ASSERT_EQ(starts[index] + x86::operation_at(text.bytes, starts[index]).size, starts[index + 1]);
  }
}

// Rules that count from different registers cannot be compared.
TEST(FrameInference, AgreesWithTheUnwindDataOfLibc) {
  const ElfFile libc(mapped(libc_path()));
  const ElfSection& text = *libc.section(".text");
  UnwindTable table(mapped(libc_path()));
  const std::vector<std::size_t> starts = instruction_starts(text);
  double tried = 0, unknown = 0, wrong = 0;
  for (std::size_t index = 1; index < starts.size(); ++index) {
    const std::size_t offset = starts[index];
    const x86::Operation before = x86::operation_at(text.bytes, starts[index - 1]);
    const bool is_caller = before.is_call();
    // What follows a jump or a return may be padding, which never runs.
    if (!is_caller &&
        (index % 7 != 0 || !before.goes_straight_on() || before.kind == x86::Operation::Kind::Other))
      continue;
    const UnwindRule truth = table.rule_at(text.range().begin + offset - (is_caller ? 1 : 0), is_caller);
    if (truth.kind != UnwindRule::Kind::Offsets || truth.is_inferred) continue;
    auto rule = x86::rule_from_return(text.bytes, offset, is_caller);
    if (!rule) rule = x86::rule_from_prologue(text.bytes, offset, is_caller);
    ++tried;
    if (!rule) ++unknown;
    if (rule && rule->kind == truth.kind && rule->base == truth.base && rule->offset != truth.offset) ++wrong;
  }
  EXPECT_GT(tried, 20'000);
  EXPECT_LT(unknown / tried, 0.02);
  EXPECT_LT(wrong / tried, 0.002);
}

std::optional<UnwindRule> rule_ahead(const std::vector<std::uint8_t>& code, std::size_t offset,
                                     bool is_caller) {
  return x86::rule_from_return(std::as_bytes(std::span(code)), offset, is_caller);
}

TEST(FrameInference, DoesNotTakeTheNextFunctionsReturnAfterACallThatNeverReturns) {
  // 0: call 8; 5: push %rbx; pop %rbx; ret; 8: hlt, or ret
  EXPECT_FALSE(rule_ahead({0xe8, 3, 0, 0, 0, 0x53, 0x5b, 0xc3, 0xf4}, 5, true));
  EXPECT_EQ(rule_ahead({0xe8, 3, 0, 0, 0, 0x53, 0x5b, 0xc3, 0xc3}, 5, true).value().offset, 8);
}

TEST(FrameInference, GivesUpOnALoopThatMovesTheStackPointer) {
  // 0: pop %rax; dec %ecx; jnz 0; ret
  EXPECT_FALSE(rule_ahead({0x58, 0xff, 0xc9, 0x75, 0xfb, 0xc3}, 0, false));
}

TEST(FrameInference, FindsTheFrameOfAFunctionThatNeverReturnsFromItsStart) {
  // ret; 1: push %rbp; push %rbx; push %rax; 4: call *%rbx; 6: call *%rbp; jmp 4
  const std::vector<std::uint8_t> code{0xc3, 0x55, 0x53, 0x50, 0xff, 0xd3, 0xff, 0xd5, 0xeb, 0xfa};
  const UnwindRule rule = x86::rule_from_prologue(std::as_bytes(std::span(code)), 8, true).value();
  EXPECT_EQ(rule.offset, 32);
  EXPECT_THAT(rule.saved, testing::ElementsAre(-16, -24, 0, 0, 0, 0));
}

TEST(FrameInference, EndsOnAnyBytes) {
  std::minstd_rand random(1);
  std::vector<std::uint8_t> code(4096);
  int found = 0;
  for (int round = 0; round < 20; ++round) {
    for (std::uint8_t& byte : code) byte = static_cast<std::uint8_t>(random() >> 8U);
    for (std::size_t offset = 0; offset <= code.size(); offset += 32) {
      found += rule_ahead(code, offset, round % 2 == 0) ? 1 : 0;
      x86::rule_from_prologue(std::as_bytes(std::span(code)), offset, round % 2 == 0);
    }
  }
  EXPECT_GT(found, 0);
}

}  // namespace
}  // namespace rsvp
