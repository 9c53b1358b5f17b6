#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fmt/core.h>
#include <link.h>
#include <ucontext.h>

#include <sstream>

#include "fixture.h"
#include "symbols/elf/elf_file.h"

namespace rsvp {
namespace {

using Kind = UnwindRule::Kind;

// As in "r7+16 r6@-16": the frame address, then the saved registers, in DWARF's numbering.
std::string text_of(const UnwindRule& rule) {
  constexpr std::array kKinds{"",
                              "frame pointer",
                              "complex",
                              "signal",
                              "entry",
                              "after clone",
                              "unknown",
                              "saved context",
                              "inexact",
                              "with record",
                              "stored",
                              "unproven",
                              "other stack",
                              "other stack"};
  if (rule.kind != Kind::Offsets) return kKinds.at(static_cast<std::size_t>(rule.kind));
  std::string text = fmt::format("r{}{:+}", +rule.base, rule.offset);
  for (std::size_t index = 0; index < kCalleeSaved.size(); ++index) {
    if (rule.saved[index] < 0) text += fmt::format(" r{}@{}", +kCalleeSaved[index], rule.saved[index]);
  }
  return text;
}

std::string libdw_text_of(Dwarf_Frame* frame) {
  bool is_signal = false;
  dwarf_frame_info(frame, nullptr, nullptr, &is_signal);
  if (is_signal) return "signal";
  std::array<Dwarf_Op, 3> storage{};
  Dwarf_Op* steps = nullptr;
  std::size_t count = 0;
  const auto offset_of = [&](int column) -> std::optional<std::int64_t> {
    dwarf_frame_register(frame, column, storage.data(), &steps, &count);
    if (count == 0) return 0;
    if (count != 2 || steps[1].atom != DW_OP_plus_uconst) return std::nullopt;
    const auto offset = static_cast<std::int64_t>(steps[1].number);
    return offset;
  };
  if (offset_of(Rip) == 0 && steps != nullptr) return "entry";
  if (offset_of(Rip) != -8) return "complex";
  dwarf_frame_cfa(frame, &steps, &count);
  if (count != 1 || steps[0].atom != DW_OP_bregx) return "complex";
  std::string text = fmt::format("r{}{:+}", steps[0].number, static_cast<std::int64_t>(steps[0].number2));
  for (const Register saved : kCalleeSaved) {
    const auto offset = offset_of(saved);
    if (!offset) return "complex";
    if (*offset < 0) text += fmt::format(" r{}@{}", +saved, *offset);
  }
  return text;
}

// Returns how many rows there were.
int expect_rules_as_in_libdw(const std::string& path, UnwindTable& table, bool in_debug_frame) {
  const ElfFile file(mapped(path));
  std::string image = contents_of(path);
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_memory(image.data(), image.size()), elf_end);
  const std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf(dwarf_begin_elf(elf.get(), DWARF_C_READ, nullptr),
                                                      dwarf_end);
  const std::unique_ptr<Dwarf_CFI, int (*)(Dwarf_CFI*)> eh_frame(dwarf_getcfi_elf(elf.get()), dwarf_cfi_end);
  Dwarf_CFI* cfi = in_debug_frame ? dwarf_getcfi(dwarf.get()) : eh_frame.get();

  int rows = 0;
  const CodeRange text = file.section(".text")->range();
  for (ModuleAddress address = text.begin; address < text.end && !testing::Test::HasFailure();) {
    Dwarf_Frame* found = nullptr;
    ModuleAddress end = address + 1;
    if (dwarf_cfi_addrframe(cfi, address.value, &found) == 0) {
      const std::unique_ptr<Dwarf_Frame, void (*)(void*)> frame(found, std::free);
      dwarf_frame_info(found, nullptr, &end.value, nullptr);
      for (const ModuleAddress each : {address, end - 1}) {
        const UnwindRule rule = table.rule_at(each, false);
        // An entry without instructions may be overruled.
        if (rule.is_inferred && libdw_text_of(found) == "r7+8") continue;
        EXPECT_EQ(text_of(rule), libdw_text_of(found)) << path << std::hex << ' ' << each.value;
      }
      ++rows;
    }
    address = end;
  }
  return rows;
}

TEST(UnwindRules, AgreeWithLibdwOnEveryRowOfLibc) {
  UnwindTable table(mapped_copy(without_section_headers(contents_of(libc_path()))));
  EXPECT_GT(expect_rules_as_in_libdw(libc_path(), table, false), 10'000);
}

TEST(UnwindRules, AgreeWithLibdwWithoutASearchTable) {
  UnwindTable table(mapped(fixture("gcc_static")));
  EXPECT_GT(expect_rules_as_in_libdw(fixture("gcc_static"), table, false), 1000);
}

TEST(UnwindRules, ComeFromACompressedDebugFrame) {
  const std::string binary = fixture("gcc_debug_frame");
  UnwindTable table(mapped(binary));
  EXPECT_FALSE(table.rule_at(symbol_address(binary, "main"), false).is_inferred);
  EXPECT_EQ(text_of(table.rule_at(marks(binary, "first_twin")[0], true)), "r7+8");
  EXPECT_THAT(text_of(table.rule_at(marks(binary, "cold")[0], true)), testing::StartsWith("r7+16"));
}

TEST(UnwindRules, OfHandWrittenCode) {
  const std::string binary = fixture("by_hand");
  UnwindTable table(mapped(binary));
  const auto rule_at = [&](const char* symbol, bool is_caller) {
    return text_of(table.rule_at(symbol_address(binary, symbol) - (is_caller ? 1 : 0), is_caller));
  };
  EXPECT_EQ(rule_at("mark_startup", true), "entry");
  EXPECT_EQ(rule_at("bare", false), "r7+8");
  EXPECT_EQ(rule_at("mark_other_base", false), "r10+0 r3@-16");
  EXPECT_EQ(table.rule_at(marks(binary, "other_base")[0], false).saved[2], UnwindRule::kLost);
  EXPECT_EQ(rule_at("realigned", false), "complex");
  EXPECT_EQ(rule_at("frame_pointer_only", false), "r7+8");
  EXPECT_EQ(rule_at("mark_push", false), "r7+8");
  EXPECT_EQ(rule_at("mark_move", false), "r7+16 r6@-16");
  EXPECT_EQ(rule_at("mark_body", false), "r6+16 r6@-16");
  EXPECT_EQ(rule_at("frees_array", true), "r6+16 r6@-16");
  EXPECT_EQ(rule_at("mark_return", false), "r7+8");
}

TEST(UnwindRules, KeepTheExpressionOfAComplexRow) {
  const std::string binary = fixture("by_hand");
  const ModuleAddress function = symbol_address(binary, "realigned");
  UnwindTable table(mapped(binary));
  const EhFrameEntry entry = table.eh_frame_entry(function).value();
  EXPECT_EQ(entry.code, (CodeRange{function, function + 1}));
  EXPECT_TRUE(entry.row.is_computed);
  EXPECT_EQ(as_text(entry.row.expression), "\x76\x78\x06");
}

std::string rule_for_return_to(std::uintptr_t pointer) {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(pointer), &library);
  const ModuleAddress address{pointer - reinterpret_cast<std::uintptr_t>(library.dli_fbase)};
  return text_of(UnwindTable(mapped(library.dli_fname)).rule_at(address - 1, true));
}

TEST(UnwindRules, AFiberStartsAtGlibcsTrampoline) {
  std::vector<char> stack(65536);
  ucontext_t context{};
  getcontext(&context);
  context.uc_stack = {.ss_sp = stack.data(), .ss_size = stack.size()};
  makecontext(&context, [] {}, 0);
  EXPECT_EQ(rule_for_return_to(*reinterpret_cast<std::uintptr_t*>(context.uc_mcontext.gregs[REG_RSP])),
            "entry");
}

TEST(UnwindRules, GlibcsCloneHasNoGapAfterItsSystemCall) {
  const ElfFile libc(mapped(libc_path()));
  UnwindTable table(mapped(libc_path()));
  Dl_info loaded{};
  const auto* function = static_cast<const char*>(dlsym(RTLD_NEXT, "__clone"));
  ASSERT_NE(dladdr(function, &loaded), 0);
  const ModuleAddress clone{
      static_cast<std::uint64_t>(function - static_cast<const char*>(loaded.dli_fbase))};
  const ModuleAddress test = clone + as_text(libc.bytes_at(clone)).find("\x0f\x05") + 2;
  for (const std::uint64_t offset : {0, 3, 5})
    EXPECT_EQ(text_of(table.rule_at(test + offset, false)), "after clone");
  EXPECT_EQ(text_of(table.rule_at(test + 7, false)), "r7+8");
}

TEST(UnwindRules, AHandlerReturnsToASignalFrame) {
  const std::string binary = fixture("gcc_static");
  EXPECT_EQ(text_of(UnwindTable(mapped(binary)).rule_at(symbol_address(binary, "__restore_rt") - 1, true)),
            "saved context");
}

TEST(UnwindRules, TheDynamicLinkerStartsAtItsEntryPoint) {
  const std::string linker = "/lib64/ld-linux-x86-64.so.2";
  const ModuleAddress entry = ElfFile(mapped(linker)).entry_point();
  std::istringstream calls(
      output_of(fmt::format("objdump -d --start-address={} --stop-address={} {} | grep -w call | cut -d: -f1",
                            entry.value, entry.value + 64, linker)));
  UnwindTable table(mapped(linker));
  int count = 0;
  for (ModuleAddress call; calls >> std::hex >> call.value; ++count)
    EXPECT_EQ(text_of(table.rule_at(call + 4, true)), "entry");
  EXPECT_GT(count, 0);
}

TEST(UnwindRules, FollowThePushesOfAPltWithoutUnwindData) {
  SKIP_UNLESS_BUILT(fixture("clang_lld"));
  const ModuleAddress plt = ElfFile(mapped(fixture("clang_lld"))).section(".plt")->range().begin;
  UnwindTable table(mapped(fixture("clang_lld")));
  for (const auto& [offset, rule] :
       {std::pair{16U, "r7+8"}, {22U, "r7+8"}, {27U, "r7+16"}, {0U, "r7+16"}, {6U, "r7+24"}}) {
    EXPECT_EQ(text_of(table.rule_at(plt + offset, false)), rule) << offset;
  }
}

using UnwindInFolder = InFolder;

TEST_F(UnwindInFolder, StrippedGoHasFrameSizesEntriesAndStackSwitches) {
  for (const char* build : {"go", "go_pie"}) {
    const std::string binary = fixture(build);
    CONTINUE_UNLESS_BUILT(binary);
    run(fmt::format("strip -o stripped '{}'", binary));
    UnwindTable table(mapped(path("stripped")));
    const auto rule_in = [&](const std::string& function) {
      return text_of(table.rule_at(symbol_address(binary, function + "(.abi0)?"), true));
    };
    EXPECT_EQ(rule_in("runtime.goexit"), "entry");
    EXPECT_EQ(rule_in("runtime.mstart"), "entry");
    EXPECT_EQ(rule_in("runtime.rt0_go"), "entry");
    EXPECT_EQ(rule_in("runtime.systemstack"), "other stack");
    EXPECT_EQ(rule_in("runtime.morestack"), "unknown");
    EXPECT_EQ(rule_in("main.*Total"), "r7+8");

    // The method's last call is to the bounds check, from inside its frame, which holds 512 bytes of cells.
    const std::string call = output_of(fmt::format(
        "objdump -d --disassemble='main.(*Grid).Total' '{}' | grep -m1 -E 'call.*panic' | cut -d: -f1",
        binary));
    const UnwindRule rule = table.rule_at({std::stoull(call, nullptr, 16)}, true);
    EXPECT_THAT(rule.offset, testing::AllOf(testing::Gt(512), testing::Lt(600)));
    EXPECT_EQ(rule.saved[0], -16);
  }
}

TEST_F(UnwindInFolder, ComeFromTheDebugFrameOfASeparateFile) {
  const std::string binary = fixture("gcc_debug_frame");
  run(fmt::format(
      "objcopy --only-keep-debug '{0}' app.debug && objcopy -S --add-gnu-debuglink=app.debug '{0}' app",
      binary));
  const ModuleAddress inside = marks(binary, "cold")[0];
  EXPECT_FALSE(UnwindTable(mapped(path("app"))).eh_frame_entry(inside));
  UnwindTable table(mapped(path("app")));
  table.set_origin(path("app"), {});
  const UnwindRule rule = table.rule_at(inside, true);
  EXPECT_FALSE(rule.is_inferred);
  EXPECT_THAT(text_of(rule), testing::StartsWith("r7+16"));
}

TEST(Mappings, GiveTheAddressOfCodeForEveryLinker) {
  constexpr std::uint64_t kPage = 4096;
  for (const char* build : {"gcc", "gcc_fixed_dwarf4", "gcc_static", "gcc_gold", "gcc_mold", "clang_lld",
                            "clang_lld_fixed_dwarf4"}) {
    CONTINUE_UNLESS_BUILT(fixture(build));
    std::istringstream segment(
        output_of(fmt::format("readelf -lW '{}' | grep 'LOAD.*R E' | sed s/LOAD//", fixture(build))));
    std::uint64_t offset = 0, address = 0, physical = 0, size = 0;
    segment >> std::hex >> offset >> address >> physical >> size;
    const std::uint64_t first = offset / kPage * kPage;
    const std::uint64_t last = (offset + size - 1) / kPage * kPage;
    const UnwindTable table(mapped(fixture(build)));
    const ModuleAddress start{address / kPage * kPage};
    EXPECT_EQ(table.address_of_mapping(first, last + kPage - first), start) << build;
    EXPECT_EQ(table.address_of_mapping(first, kPage), start) << build;
    EXPECT_EQ(table.address_of_mapping(last, kPage), start + (last - first)) << build;
    EXPECT_EQ(table.address_of_mapping(1U << 30U, kPage), std::nullopt);
  }
}

TEST(BuildId, IsReadWithAndWithoutSectionHeaders) {
  for (const char* build : {"gcc", "gcc_gold", "gcc_mold", "clang_lld"}) {
    CONTINUE_UNLESS_BUILT(fixture(build));
    const std::string id =
        output_of(fmt::format("readelf -n '{}' | sed -n 's/.*Build ID: //p'", fixture(build)));
    const std::string bytes = contents_of(fixture(build));
    EXPECT_EQ(UnwindTable(mapped_copy(bytes)).build_id() + '\n', id);
    EXPECT_EQ(UnwindTable(mapped_copy(without_section_headers(bytes))).build_id() + '\n', id);
  }
}

TEST(UnwindRules, OfAnythingButX86ElfAreFramePointers) {
  std::string narrow = contents_of(fixture("gcc"));
  narrow[EI_CLASS] = ELFCLASS32;
  for (const std::string& bytes : {std::string("#!/bin/sh\n"), narrow}) {
    UnwindTable table(mapped_copy(bytes));
    EXPECT_EQ(table.rule_at(symbol_address(fixture("gcc"), "main"), false).kind, Kind::FramePointer);
    EXPECT_EQ(table.address_of_mapping(0, 4096), std::nullopt);
    EXPECT_EQ(table.build_id(), "");
  }
}

}  // namespace
}  // namespace rsvp
