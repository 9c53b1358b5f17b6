#include <fmt/core.h>

#include <sstream>
#include <tuple>

#include "macho/support/macho_fixture.h"
#include "paper_machine.h"
#include "symbols/macho/macho_file.h"
#include "symbols/macho/unwind/compact_unwind.h"
#include "symbols/mutation.h"

namespace rsvp {
namespace {

using Kind = UnwindRule::Kind;

bool finds_caller(const UnwindRule& rule, const PaperMachine& machine, bool is_in_call) {
  if (rule.kind == Kind::FramePointer) {
    // With a link register, the unwinder trusts this in an innermost frame only if the two agree.
    return (is_in_call || !kHasLinkRegister || machine.link == PaperMachine::kReturnAddress) &&
           machine.load(machine.frame_pointer) == PaperMachine::kCallersFrame &&
           machine.load(machine.frame_pointer + 8) == PaperMachine::kReturnAddress;
  }
  const std::int64_t frame =
      (rule.base == kFramePointer ? machine.frame_pointer : machine.stack_pointer) + rule.offset;
  const std::int64_t return_address =
      UnwindRule::is_register(rule.return_address) ? machine.link : machine.load(frame + rule.return_address);
  const std::int64_t frame_pointer =
      rule.saved[0] == UnwindRule::kUnchanged ? machine.frame_pointer : machine.load(frame + rule.saved[0]);
  // Without a link register, the caller may have no frame pointer, and then needs its exact stack pointer.
  const bool has_stack =
      kHasLinkRegister ? frame <= PaperMachine::kCallersStack : frame == PaperMachine::kCallersStack;
  return rule.kind != Kind::Unknown && has_stack && return_address == PaperMachine::kReturnAddress &&
         frame_pointer == PaperMachine::kCallersFrame;
}

class MachOUnwinding : public OnMachOFiles {
 protected:
  struct Tally {
    std::size_t stops = 0;
    std::vector<std::string> misses;
  };

  static Tally check_each_instruction(const std::string& file, const Listing& listing) {
    UnwindTable table(mapped(file));
    Tally tally;
    run_on_paper(file, listing, [&](const PaperStop& stop, const PaperMachine& machine) {
      ++tally.stops;
      if (!finds_caller(table.rule_at(stop.address, stop.is_in_call), machine, stop.is_in_call))
        tally.misses.push_back(
            fmt::format("{} {}{}", stop.function, stop.is_in_call ? "in " : "", stop.instruction));
    });
    return tally;
  }

  // That also covers the cases of switches and the handlers of exceptions, where no direct branch leads.
  static Tally compare_with_compiler_at_calls(const std::string& file, const Listing& listing) {
    const auto essence = [](const UnwindRule& rule) {
      return std::tuple(rule.base, rule.offset, rule.return_address, rule.saved[0]);
    };
    UnwindTable table(mapped(file));
    Tally tally;
    for (const auto& [address, instruction] : listing) {
      if (!instruction.is_call()) continue;
      ++tally.stops;
      if (essence(table.rule_at(address, false)) !=
          essence(table.rule_at(address + instruction.size - 1, true)))
        tally.misses.push_back(instruction.text);
    }
    return tally;
  }

  static Kind kind_in(const std::string& library, const std::string& symbol) {
    return UnwindTable(mapped(library)).rule_at(code_of(library, symbol).begin, false).kind;
  }
};

TEST_P(MachOUnwinding, FindsTheCallerAtEveryInstructionOfEveryShapeOfFrame) {
  for (const char* name : {"by_zig", "by_lld", "frameless"}) {
    const Tally tally = check_each_instruction(built(name), listing_of(built(name)));
    EXPECT_GT(tally.stops, 200);
    EXPECT_THAT(tally.misses, testing::IsEmpty()) << name;
  }
}

TEST_P(MachOUnwinding, FindsTheCallerInLibrariesFromApplesLinker) {
  for (const char* name : {"libdeflate.dylib", "libfmt.dylib", "libzstd.dylib", "libc++.1.dylib"}) {
    CONTINUE_UNLESS_BUILT(apple_linked_library(GetParam(), name));
    const std::string library = apple_linked_library(GetParam(), name);
    const Listing listing = listing_of(library);
    const Tally tally = check_each_instruction(library, listing);
    EXPECT_GT(tally.stops, 5000);
    EXPECT_THAT(tally.misses, testing::IsEmpty()) << name;
    const Tally calls = compare_with_compiler_at_calls(library, listing);
    EXPECT_GT(calls.stops, 50);
    EXPECT_THAT(calls.misses, testing::IsEmpty()) << name;
  }
}

TEST_P(MachOUnwinding, ReadsTheSameCompactFramesAsLlvm) {
  for (const std::string& file :
       {built("by_zig"), built("frameless"), apple_linked_library(GetParam(), "libc++.1.dylib")}) {
    CONTINUE_UNLESS_BUILT(file);
    std::istringstream rows(output_of(fmt::format(
        R"({} --unwind-info '{}' | sed -n 's/.*function offset=\(0x[0-9a-f]*\), encoding[^=]*=/\1 /p')",
        llvm_tool("llvm-objdump"), file)));
    const MappedFile bytes = mapped(file);
    const Bytes section = MachOFile(bytes.bytes()).section("__unwind_info")->bytes;
    std::size_t count = 0;
    for (std::uint32_t offset = 0, bits = 0, before = 0; rows >> std::hex >> offset >> bits;
         before = bits, ++count) {
      ASSERT_EQ(compact_frame_at(section, offset).bits, bits) << file << " at " << offset;
      ASSERT_EQ(compact_frame_at(section, offset - 1).bits, before) << file << " before " << offset;
    }
    EXPECT_GT(count, 3);
    EXPECT_EQ(compact_frame_at(section, UINT32_MAX).bits, 0);
  }
}

TEST_P(MachOUnwinding, FallsBackOnCompactFramesWhereNothingListsTheStarts) {
  for (const char* name : {"by_lld", "frameless"}) {
    run(fmt::format("{} -o app '{}'", llvm_tool("llvm-strip"), built(name)));
    UnwindTable table(mapped_copy(without_function_starts(contents_of(path("app")))));
    std::size_t found = 0;
    run_on_paper(built(name), listing_of(built(name)),
                 [&](const PaperStop& stop, const PaperMachine& machine) {
                   const UnwindRule rule = table.rule_at(stop.address, true);
                   // For what only DWARF describes, the frame pointer is all that is left.
                   if (!stop.is_in_call || rule.kind != Kind::Offsets) return;
                   EXPECT_TRUE(finds_caller(rule, machine, true)) << name << ' ' << stop.instruction;
                   ++found;
                 });
    EXPECT_GE(found, 1) << name;
  }
}

TEST_P(MachOUnwinding, FindsTheCallerOfAStub) {
  const MappedFile bytes = mapped(built("by_lld"));
  const ModuleAddress stub = MachOFile(bytes.bytes()).section("__stubs")->range.begin;
  PaperMachine machine;
  if (!kHasLinkRegister) machine.stack[machine.stack_pointer -= 8] = PaperMachine::kReturnAddress;
  EXPECT_TRUE(finds_caller(UnwindTable(mapped(built("by_lld"))).rule_at(stub, false), machine, false));
}

TEST_P(MachOUnwinding, EndsStacksInTheSystemsOwnFunctionsOnly) {
  EXPECT_EQ(kind_in(built("libsystem_pthread.dylib"), "_thread_start"), Kind::Entry);
  EXPECT_EQ(kind_in(built("libsystem_pthread.dylib"), "_pthread_start"), Kind::Offsets);
  EXPECT_EQ(kind_in(built("libdyld.dylib"), "start"), Kind::Entry);
  EXPECT_EQ(kind_in(built("libsystem_platform.dylib"), "__sigtramp"), Kind::Unknown);
  for (const char* symbol : {"_thread_start", "start", "__sigtramp"})
    EXPECT_EQ(kind_in(built("libother.dylib"), symbol), Kind::Offsets) << symbol;

  std::string linker = contents_of(built("libother.dylib"));
  linker[offsetof(macho::Header, file_type)] = macho::kDynamicLinkerFile;
  const ModuleAddress start = code_of(built("libother.dylib"), "start").begin;
  EXPECT_EQ(UnwindTable(mapped_copy(linker)).rule_at(start + 4, true).kind, Kind::Entry);
}

TEST_P(MachOUnwinding, GivesSoundRulesForACorruptFile) {
  for (const char* name : {"by_zig", "frameless"}) {
    const std::string bytes = contents_of(built(name));
    const auto functions = functions_listed_in(built(name));
    for (unsigned seed = 0; seed < mutation_rounds(); ++seed) {
      UnwindTable table(mapped_copy(macho_mutant(bytes, seed)));
      for (auto at = functions.front().code.begin + (seed % 4); at < functions.back().code.end; at = at + 4) {
        const UnwindRule rule = table.rule_at(at, seed % 3 == 0);
        ASSERT_TRUE(rule.base == kStackPointer || rule.base == kFramePointer)
            << name << " with seed " << seed;
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(For, MachOUnwinding, testing::Values(kHasLinkRegister ? "arm64" : "x86_64"),
                         cpu_of_test);

}  // namespace
}  // namespace rsvp
