#include "macho/support/macho_fixture.h"
#include "macho/unwind/listing.h"
#include "symbols/macho/macho_file.h"
#include "symbols/macho/unwind/prologue_analysis.h"

namespace rsvp {
namespace {

// libdeflate has code for AVX-512, and zstd some in assembly.
TEST(X86Instruction, HasTheSizeThatLlvmGivesIt) {
  for (const char* name : {"libdeflate.dylib", "libzstd.dylib"}) {
    const std::string library = apple_linked_library("x86_64", name);
    CONTINUE_UNLESS_BUILT(library);
    const MappedFile bytes = mapped(library);
    const MachOFile file(bytes.bytes());
    const Listing listing = listing_of(library);
    ASSERT_GT(listing.size(), 5000);
    for (const auto& [address, listed] : listing) {
      const Bytes code = file.bytes_at(address);
      StackFrameShape shape;
      ASSERT_EQ(step_over(code, shape).size, listed.size) << listed.text;
      ASSERT_EQ(step_over(code.first(listed.size - 1), shape).kind, FlowStep::Kind::Trap) << listed.text;
    }
  }
}

TEST(X86Instruction, MovesTheStackPointer) {
  const std::pair<std::string_view, std::optional<int>> cases[] = {
      {"\x9c", -16},                       // pushfq
      {"\x48\x83\xc4\x80", -136},          // add rsp, -128
      {"\x48\x83\xec\xf8", 0},             // sub rsp, -8
      {"\x48\x8d\x64\x24\xf0", -24},       // lea rsp, [rsp - 16]
      {"\x48\x8d\x24\x04", std::nullopt},  // lea rsp, [rsp + rax]
      {"\x48\x29\xc4", std::nullopt},      // sub rsp, rax
      {"\x48\x83\xe4\xe0", std::nullopt},  // and rsp, -32
      {"\x48\x83\xfc\x08", -8}};           // cmp rsp, 8
  for (const auto& [code, distance] : cases) {
    StackFrameShape shape;
    EXPECT_EQ(step_over(std::as_bytes(std::span(code)), shape).size, code.size());
    EXPECT_EQ(shape.stack_pointer, distance) << testing::PrintToString(code);
  }
}

TEST(X86Instruction, TellsWhereTheCodeGoesOn) {
  using enum FlowStep::Kind;
  const std::tuple<std::string_view, FlowStep::Kind, std::optional<std::int64_t>> cases[] = {
      {"\xeb\xf0", Jump, -14},            // jmp
      {"\x74\x10", Branch, 18},           // je
      {"\xe2\xfc", Branch, -2},           // loop
      {"\xe3\x02", Branch, 4},            // jrcxz
      {"\xff\xe0", Jump, std::nullopt},   // jmp rax
      {"\xff\xd0", Call, std::nullopt},   // call rax
      {"\x0f\x0b", Trap, std::nullopt},   // ud2
      {"\x06\x90", Trap, std::nullopt}};  // no instruction
  for (const auto& [code, kind, distance] : cases) {
    StackFrameShape shape;
    const FlowStep step = step_over(std::as_bytes(std::span(code)), shape);
    EXPECT_EQ(std::pair(step.kind, step.distance), std::pair(kind, distance)) << testing::PrintToString(code);
  }
}

}  // namespace
}  // namespace rsvp
