#include <gmock/gmock.h>
#include <sys/syscall.h>

#include <random>

#include "arm64/own_code.h"
#include "capture/unwind/frame_pointer_guess.h"
#include "platform/process/blocking_call.h"
#include "symbols/disasm/disassembler.h"
#include "symbols/elf/cfi/cfi_program.h"
#include "symbols/elf/cfi/cfi_tables.h"
#include "symbols/elf/elf_binary.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/unwind/code_rules.h"

namespace rsvp::test {
namespace {

using Kind = UnwindRule::Kind;
using Words = std::vector<std::uint32_t>;

Bytes bytes_of_words(const Words& words) {
  return std::as_bytes(std::span(words));
}

std::string path_of_libc() {
  Dl_info found{};
  dladdr(dlsym(RTLD_DEFAULT, "qsort"), &found);
  return found.dli_fname;
}

CodeRange function_named(const ElfFile& elf, std::string_view name) {
  CodeRange range;
  const ElfSection* table =
      elf.section(".symtab") != nullptr ? elf.section(".symtab") : elf.section(".dynsym");
  const Bytes strings = elf.sections()[table->header.sh_link].bytes;
  for_each_record<Elf64_Sym>(table->bytes, [&](const Elf64_Sym& symbol) {
    if (string_at(strings, symbol.st_name) == name)
      range = {{symbol.st_value}, {symbol.st_value + symbol.st_size}};
  });
  return range;
}

// Whether they find the return address in the same place, or in two that both hold it.
bool agree_on_caller(const UnwindRule& read, const UnwindRule& described) {
  const bool is_described_in_register = UnwindRule::is_register(described.return_address);
  // Before the epilogue the register is not to be trusted, so the code can say so only in a prologue.
  if (UnwindRule::is_register(read.return_address) && read.kind == Kind::OffsetsWithInexactSp) return true;
  if (UnwindRule::is_register(read.return_address))
    return read.base != described.base || read.offset == described.offset;
  if (is_described_in_register) return false;
  return read.base != described.base ||
         read.offset + read.return_address == described.offset + described.return_address;
}

TEST(RulesFromCode, AgreeWithTheUnwindDataOfLibc) {
  const ElfFile elf(map_file(path_of_libc()));
  CfiTables frames(elf);
  const ElfSection& text = *elf.section(".text");
  int compared = 0;
  int unknown = 0;
  std::vector<std::uint64_t> wrong;
  // A spread of its instructions, since emulation is slow.
  constexpr std::size_t kStride = 31 * sizeof(std::uint32_t);
  for (std::size_t offset = 0; offset < text.bytes.size(); offset += kStride) {
    const ModuleAddress address = text.range().begin + offset;
    const auto entry = frames.entry_at(address);
    const auto row = entry ? run_cfi_program(*entry, address) : std::nullopt;
    const auto described = row ? std::optional(reduce_row(*row)) : std::nullopt;
    // Padding belongs to no path.
    if (!described || described->kind != Kind::Offsets ||
        value_at<std::uint32_t>(text.bytes, offset) == 0xd503201f)
      continue;
    ++compared;
    const UnwindRule read = rule_from_code(text.bytes, offset);
    if (read.kind == Kind::FramePointer) {
      ++unknown;
    } else if (!agree_on_caller(read, *described)) {
      wrong.push_back(address.value);
    }
  }
  EXPECT_GT(compared, 5000);
  EXPECT_LT(unknown, compared / 50);
  // Hand-written code does not always describe itself.
  EXPECT_LT(std::ssize(wrong), compared / 1000) << testing::PrintToString(wrong);
}

TEST(RulesFromCode, EndOnAnyBytes) {
  std::mt19937 random(1);
  Words words(4096);
  std::ranges::generate(words, [&] { return static_cast<std::uint32_t>(random()); });
  for (std::size_t offset = 0; offset < words.size() * 4 + 8; offset += 3) {
    ASSERT_THAT(rule_from_code(bytes_of_words(words), offset).kind,
                testing::AnyOf(Kind::FramePointer, Kind::Offsets, Kind::OffsetsWithInexactSp));
  }
  EXPECT_EQ(rule_from_code(bytes_of_words({0x14000000}), 0).kind, Kind::FramePointer) << "b .";
}

TEST(UnwindRules, TellTheTwoThreadsApartAfterClone) {
  const ElfFile elf(map_file(path_of_libc()));
  UnwindTable table(map_file(path_of_libc()));
  ModuleAddress address = function_named(elf, "clone").begin;
  while (value_at<std::uint32_t>(elf.bytes_at(address), 0) != 0xd4000001) address = address + 4;
  EXPECT_EQ(table.rule_at(address, false).kind, Kind::Offsets);
  EXPECT_EQ(table.rule_at(address + 4, false).kind, Kind::AfterClone);
  EXPECT_EQ(table.rule_at(address + 8, false).kind, Kind::AfterClone);
}

TEST(Listing, NamesCallsThroughThePltAndSpellsSigning) {
  const std::string path = program("gcc_signed_plt.so");
  const auto binary = code_of_binary({map_file(path), path, "frames"});
  const ModuleAddress start = function_named(ElfFile(map_file(path)), "through_libc").begin;
  const Disassembly listing = disassemble(*binary, {&start, 1});
  std::vector<std::string> callees;
  for (const Instruction& instruction : listing.instructions) {
    EXPECT_NE(instruction.kind, Instruction::Kind::Undecoded);
    if (instruction.kind == Instruction::Kind::Call) callees.push_back(instruction.target_name);
  }
  EXPECT_THAT(callees, testing::ElementsAre("qsort@plt", "qsort@plt", "strlen@plt"));
  EXPECT_THAT(listing.instructions, testing::Contains(testing::Field(&Instruction::mnemonic, "paciasp")));
  EXPECT_EQ(listing.instructions.back().kind, Instruction::Kind::Return);
}

TEST(Names, AreNeverMappingSymbols) {
  const std::string path = program("gcc.so");
  const auto names = names_of_binary({map_file(path), path, "frames"});
  const ElfFile elf(map_file(path));
  std::set<std::string> seen;
  for (const char* section : {".init", ".plt", ".text"}) {
    const CodeRange code = elf.section(section)->range();
    for (ModuleAddress address = code.begin; address < code.end; address = address + 4) {
      for (const NamedFrame& frame : names->frames_at(address)) seen.insert(frame.name);
    }
  }
  EXPECT_THAT(seen, testing::IsSupersetOf({"leaf", "handler", "qsort@plt"}));
  EXPECT_THAT(seen, testing::Each(testing::Not(testing::StartsWith("$"))));
}

TEST(Exits, AreReturnsWithOrWithoutAuthenticationAndTailJumps) {
  for (const char* name : {"gcc.so", "gcc_signed_leaves.so"}) {
    const ElfBinary binary(map_file(program(name)));
    const ElfFile& elf = binary.elf();
    const auto early = binary.exits(function_named(elf, "returns_early"));
    ASSERT_TRUE(early) << name;
    EXPECT_THAT(early->returns, testing::SizeIs(testing::AnyOf(1, 2))) << name;
    EXPECT_THAT(early->tail_jumps, testing::IsEmpty()) << name;
    const auto tail = binary.exits(function_named(elf, "calls_tail"));
    ASSERT_TRUE(tail) << name;
    EXPECT_THAT(tail->returns, testing::IsEmpty()) << name;
    EXPECT_THAT(tail->tail_jumps, testing::SizeIs(1)) << name;

    const auto sites = binary.return_sites(function_named(elf, "returns_early").begin, 16);
    ASSERT_THAT(sites, testing::SizeIs(2)) << name;
    EXPECT_TRUE(function_named(elf, "common_frames").contains(sites[0]));
    EXPECT_FALSE(binary.follows_call(sites[0] - 4));
  }
}

TEST(FramePointerGuess, AddsWhatIsReservedAfterTheRecord) {
  // stp x29, x30, [sp, #-32]!; add x29, sp, #16; sub sp, sp, #1, lsl #12; sub sp, sp, #48
  const Words prologue{0xa9be7bfd, 0x910043fd, 0xd14007ff, 0xd100c3ff};
  EXPECT_THAT(frame_pointer_distances(bytes_of_words(prologue), {}), testing::ElementsAre(4160, 4112, 16));
}

TEST(BlockingCalls, GoByTheRegisterAndThenByTheCode) {
  constexpr std::uint32_t kLoadFutex = 0xd2800c48;  // mov x8, #98
  constexpr std::uint32_t kLoadOther = 0xd2800001;  // mov x1, #0
  constexpr std::uint32_t kSvc = 0xd4000001;
  EXPECT_EQ(system_call_made_by(bytes_of_words({kLoadFutex, kLoadOther, kSvc})), SYS_futex);
  EXPECT_EQ(system_call_made_by(bytes_of_words({kLoadFutex, kSvc, kLoadOther})), std::nullopt);

  const auto kind = [](std::optional<long> at_site, long in_register) {
    Registers registers;
    registers.set(X8, static_cast<std::uint64_t>(in_register));
    return meaning_of_call(at_site, registers, false).kind;
  };
  const auto untold = system_call_made_by(bytes_of_words({kLoadOther, kSvc}));
  EXPECT_EQ(kind(untold, SYS_clock_nanosleep), WaitKind::Sleep);
  EXPECT_EQ(kind(untold, SYS_restart_syscall), WaitKind::Unknown);
  EXPECT_EQ(kind(SYS_futex, SYS_restart_syscall), WaitKind::Lock);
  EXPECT_EQ(kind(std::nullopt, SYS_futex), WaitKind::Unknown) << "no svc, so a page fault";
}

// Function n takes the addresses from n * 0x100.
class NumberedCode final : public CodeLookup {
 public:
  explicit NumberedCode(std::vector<UnwindRule> rules) : rules_(std::move(rules)) {}

  const CodeSite* site_at(CodeAddress address) override {
    const std::uint64_t number = address.lookup_address().value >> 8U;
    if (number == 0 || number > rules_.size()) return nullptr;
    site_ = {rules_[number - 1], LocationId::at(number)};
    return &site_;
  }
  std::optional<LoadedEhFrame> eh_frame_at(CodeAddress /*address*/) override { return std::nullopt; }

 private:
  std::vector<UnwindRule> rules_;
  CodeSite site_;
};

constexpr std::uint64_t kBottom = 0x7000'0000;

std::pair<std::size_t, StackEnd> depth_and_end(std::vector<UnwindRule> rules,
                                               std::optional<std::uint64_t> link,
                                               const std::vector<std::uint64_t>& words) {
  Registers registers;
  registers.set(Pc, 0x110);
  registers.set(Sp, kBottom);
  registers.set(X29, kBottom);
  if (link) registers.set(X30, *link);
  NumberedCode code(std::move(rules));
  const StackPiece piece{{kBottom}, std::as_bytes(std::span(words))};
  Unwinder unwinder;
  const Unwound& unwound = unwinder.unwind(registers, StackMemory({&piece, 1}), code);
  return {unwound.frames.size(), unwound.end};
}

TEST(AmbiguousBlock, CodeOfWhichNothingIsKnownIsWholeOnlyIfTheLinkRegisterAgrees) {
  const std::vector<UnwindRule> rules{{}, {.kind = Kind::Entry}};
  EXPECT_THAT(depth_and_end(rules, 0x220, {0, 0x220}), testing::Pair(2, StackEnd::Entry));
  EXPECT_THAT(depth_and_end(rules, 0x120, {0, 0x220}), testing::Pair(2, StackEnd::NoUnwindData));
}

TEST(AmbiguousBlock, ALeafHasNoCallerWithoutTheLinkRegisterAndNeverCallsItself) {
  const UnwindRule leaf{.kind = Kind::Offsets};
  EXPECT_THAT(depth_and_end({leaf}, std::nullopt, {0, 0}), testing::Pair(1, StackEnd::NoUnwindData));
  EXPECT_THAT(depth_and_end({leaf}, 0x120, {0, 0}), testing::Pair(2, StackEnd::NoUnwindData));
}

TEST(AmbiguousBlock, AboveAFrameOfUnknownSizeOnlyARecordLeadsOn) {
  UnwindRule caller{.kind = Kind::Offsets, .return_address = -8, .offset = 16, .saved = {-16}};
  // The first frame has locals above its record, which look like another one.
  const std::vector<std::uint64_t> words{kBottom + 32, 0x220, 0, 0x440, 0, 0x330};
  const UnwindRule entry{.kind = Kind::Entry};
  EXPECT_THAT(depth_and_end({{}, caller, entry}, 0x220, words), testing::Pair(2, StackEnd::NoUnwindData));
  caller.kind = Kind::OffsetsWithFrameRecord;
  EXPECT_THAT(depth_and_end({{}, caller, entry}, 0x220, words), testing::Pair(3, StackEnd::Entry));
}

}  // namespace
}  // namespace rsvp::test
