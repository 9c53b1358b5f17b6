#include "symbols/disasm/disassembler.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <sstream>

#include "base/text.h"
#include "fixture.h"
#include "symbols/disasm/code_reader.h"
#include "symbols/elf/elf_file.h"

namespace rsvp {
namespace {

using testing::Contains;
using testing::Each;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

Module module_at(const std::string& path) {
  return {.name = std::string(file_name_of(path)),
          .path = path,
          .build_id = ElfFile(mapped(path)).build_id(),
          .modified_at = FileTree().open(path)->modified_at};
}

Disassembly listing_at(const std::string& path, ModuleAddress address) {
  return *make_code_reader(nullptr).disassemble(module_at(path), {address});
}

Disassembly listing_of(const std::string& path, const std::string& symbol) {
  return listing_at(path, symbol_address(path, symbol));
}

std::vector<std::string> targets_of(const Disassembly& code) {
  std::vector<std::string> names;
  names.reserve(code.instructions.size());
  for (const Instruction& instruction : code.instructions) names.push_back(instruction.target_name);
  return names;
}

std::vector<ModuleAddress> starts_of(const Disassembly& code) {
  std::vector<ModuleAddress> starts;
  starts.reserve(code.instructions.size());
  for (const Instruction& instruction : code.instructions) starts.push_back(instruction.address);
  return starts;
}

std::vector<ModuleAddress> starts_by_objdump(const std::string& path, const Disassembly& code) {
  std::vector<ModuleAddress> starts;
  for (const CodePart& part : code.parts) {
    std::istringstream lines(
        output_of(fmt::format("objdump -d -z --no-show-raw-insn --start-address={} --stop-address={} '{}' | "
                              "grep -E '^ *[0-9a-f]+:' | "
                              "cut -d: -f1",
                              part.range.begin.value, part.range.end.value, path)));
    for (std::uint64_t address = 0; lines >> std::hex >> address;) starts.push_back({address});
  }
  return starts;
}

TEST(Disassembler, ListsAFunctionAsObjdumpDoesAndNamesItsCalls) {
  for (const char* name : {"gcc", "gcc_mold", "gcc_ibt", "gcc_fixed_dwarf4", "clang_lld"}) {
    const std::string path = fixture(name);
    if (!std::filesystem::exists(path)) continue;
    SCOPED_TRACE(name);
    const Disassembly code = listing_of(path, "main");
    EXPECT_EQ(code.warning, "");
    EXPECT_EQ(starts_of(code), starts_by_objdump(path, code));
    EXPECT_THAT(targets_of(code), testing::IsSupersetOf({"puts@plt", "outer", "has_cold_part"}));
    // It is called through a variable, which may hold any function by then.
    EXPECT_THAT(targets_of(code), Each(Not(HasSubstr("both_ways"))));
  }
}

TEST(Disassembler, IncludesTheColdPartFromEitherSide) {
  const std::string path = fixture("gcc");
  SKIP_UNLESS_BUILT(path);
  const ModuleAddress hot = marks(path, "hot").front();
  const ModuleAddress cold = marks(path, "cold").front();
  for (const ModuleAddress address : {hot, cold}) {
    const Disassembly code = listing_at(path, address);
    EXPECT_THAT(code.parts, testing::UnorderedElementsAre(Field(&CodePart::suffix, ""),
                                                          Field(&CodePart::suffix, ".cold")));
    EXPECT_THAT(starts_of(code), testing::IsSupersetOf({hot, cold}));
  }
}

TEST(Disassembler, GivesEachInstructionItsInlineChain) {
  const std::string path = fixture("gcc");
  SKIP_UNLESS_BUILT(path);
  const Disassembly code = listing_at(path, address_in_outer(path));
  const auto mark = std::ranges::find(code.instructions, address_in_outer(path), &Instruction::address);
  ASSERT_NE(mark, code.instructions.end());
  EXPECT_EQ(mark->mnemonic, "nop");
  std::vector<std::string> chain;
  for (const OriginFrame& frame : code.origins[mark->origin])
    chain.push_back(
        fmt::format("{} {}:{}", frame.function, file_name_of(code.files[frame.file]), frame.line));
  EXPECT_EQ(chain, inline_chain_in_outer());
}

TEST(Disassembler, FindsWhereEachFunctionOfAChainIsDeclared) {
  const std::string path = fixture("gcc");
  SKIP_UNLESS_BUILT(path);
  const CodeReader reader = make_code_reader(nullptr);
  const auto declared = [&](std::size_t level) {
    const Declaration place = reader.find_declaration(module_at(path), address_in_outer(path), level);
    return fmt::format("{}:{}", file_name_of(place.file), place.line);
  };
  EXPECT_EQ(declared(0), place_of("first.c", "int outer("));
  EXPECT_EQ(declared(1), place_of("first.c", "int middle("));
  EXPECT_EQ(declared(9), ":0");
}

TEST(Disassembler, ListsGoAndRust) {
  for (const auto& [name, symbol] : {std::pair{"go", "main[.]main"}, {"rust", "main"}}) {
    const std::string path = fixture(name);
    CONTINUE_UNLESS_BUILT(path);
    const Disassembly code = listing_of(path, symbol);
    EXPECT_EQ(starts_of(code), starts_by_objdump(path, code));
    EXPECT_THAT(targets_of(code), Contains(Not(IsEmpty())));
  }
}

TEST(Disassembler, KeepsThePartOfAHugeFunctionThatIsAroundTheAddress) {
  const std::string path = fixture("gcc");
  SKIP_UNLESS_BUILT(path);
  const std::vector<ModuleAddress> all = starts_of(listing_of(path, "main"));
  const auto binary = code_of_binary({mapped(path), path, "gcc", {}});
  const Disassembly code = disassemble(*binary, std::span(&all.at(10), 1), 6);
  EXPECT_THAT(starts_of(code), testing::ElementsAreArray(all.begin() + 7, all.begin() + 13));
  EXPECT_THAT(code.warning, HasSubstr("these are the 6 around"));
}

class DisassemblerFiles : public InFolder {};

TEST_F(DisassemblerFiles, StaysInStepPastVectorInstructionsThatCapstoneLacks) {
  write_file(path("wide.s"), R"(.globl _start
.type _start, @function
_start: vpternlogd $0xde, 64(%rdi,%rax,4), %ymm17, %ymm18
  kmovd %k0, %eax
  vptestnmb 0x12345(%rip), %ymm20, %k1
  vpcmpub $1, (,%rax,2), %zmm16, %k2{%k1}
  kortestq %k0, %k1
  vpdpbusd 4096(%rsp), %zmm1, %zmm2
  vpshufd $3, %zmm30, %zmm31
  vzeroupper
  ret
.size _start, . - _start
)");
  run("gcc -nostdlib -static -o wide wide.s");
  const Disassembly code = listing_of(path("wide"), "_start");
  ASSERT_EQ(code.instructions.size(), 9U);
  EXPECT_EQ(starts_of(code), starts_by_objdump(path("wide"), code));
  EXPECT_EQ(code.instructions.back().kind, Instruction::Kind::Return);
}

TEST_F(DisassemblerFiles, NamesACallThroughTheGot) {
  run(fmt::format("gcc -O1 -fno-plt -o direct '{}' '{}'", fixture_source("first.c"),
                  fixture_source("second.c")));
  EXPECT_THAT(targets_of(listing_of(path("direct"), "main")), Contains("puts@got"));
}

TEST_F(DisassemblerFiles, ListsStrippedCodeByItsUnwindEntry) {
  run(fmt::format("strip -o bare '{}'", fixture("gcc")));
  const ModuleAddress inside = address_in_outer(fixture("gcc"));
  EXPECT_EQ(starts_of(listing_at(path("bare"), inside)), starts_of(listing_at(fixture("gcc"), inside)));
  EXPECT_THAT(listing_at(path("bare"), {1}).warning, HasSubstr("where this code begins"));
}

TEST_F(DisassemblerFiles, ReadsNothingButTheBuildThatWasProfiled) {
  const auto warning_for = [](const Module& module) {
    const auto code = make_code_reader(nullptr).disassemble(module, {address_in_outer(fixture("gcc"))});
    EXPECT_THAT(code->instructions, IsEmpty());
    return code->warning;
  };
  Module module = module_at(fixture("gcc"));
  module.path = fixture("gcc_ibt");
  EXPECT_THAT(warning_for(module), HasSubstr("is another build"));
  module.path = path("pipe");
  EXPECT_THAT(warning_for(module), HasSubstr("is missing"));
  ASSERT_EQ(mkfifo(module.path.c_str(), 0600), 0);
  EXPECT_THAT(warning_for(module), HasSubstr("is missing or unreadable"));
  EXPECT_THAT(warning_for({.path = "[jit]", .kind = Module::Kind::Jit}), HasSubstr("compiled at run time"));
  EXPECT_THAT(warning_for({.path = "[kernel]", .kind = Module::Kind::Kernel}), HasSubstr("kernel's code"));

  run(fmt::format("objcopy -R .note.gnu.build-id '{}' anonymous", fixture("gcc")));
  module = module_at(path("anonymous"));
  EXPECT_THAT(listing_at(module.path, address_in_outer(fixture("gcc"))).instructions, Not(IsEmpty()));
  --module.modified_at;
  EXPECT_THAT(warning_for(module), HasSubstr("is another build"));
}

TEST_F(DisassemblerFiles, ReadsADeletedBinaryThroughItsProcess) {
  write_file(path("gone.c"),
             "#include <stdio.h>\n#include <unistd.h>\n"
             "int main(void) { printf(\"%d\\n\", getpid()); fflush(stdout); for (;;) { usleep(1000); if "
             "(puts(\"\") < 0 || fflush(stdout)) return 0; } }\n");
  run("gcc -Wl,--build-id -o gone gone.c");
  const Module module = module_at(path("gone"));
  const ModuleAddress start = symbol_address(module.path, "main");
  // It ends when its output is closed.
  const std::unique_ptr<FILE, int (*)(FILE*)> output(popen(module.path.c_str(), "r"), pclose);
  std::array<char, 32> line{};
  ASSERT_NE(std::fgets(line.data(), line.size(), output.get()), nullptr);
  std::filesystem::remove(module.path);
  const Process process(Pid{std::stoi(line.data())});
  EXPECT_THAT(targets_of(*make_code_reader(&process).disassemble(module, {start})), Contains("usleep@plt"));
}

}  // namespace
}  // namespace rsvp
