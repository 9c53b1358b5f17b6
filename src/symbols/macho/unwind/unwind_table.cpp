#include "symbols/unwind/unwind_table.h"

#include <array>

#include "base/text.h"
#include "symbols/macho/function_bounds.h"
#include "symbols/macho/unwind/compact_unwind.h"
#include "symbols/unwind/code_rules.h"

namespace rsvp {
namespace {

// No unwind data marks the functions where a walk must end.
struct StackEndFunction {
  std::string_view library;
  std::string_view symbol;
  UnwindRule::Kind kind;
};

constexpr std::array kStackEndFunctions{
    StackEndFunction{"dyld", "start", UnwindRule::Kind::Entry},
    StackEndFunction{"dyld", "_dyld_start", UnwindRule::Kind::Entry},
    StackEndFunction{"libdyld.dylib", "start", UnwindRule::Kind::Entry},
    StackEndFunction{"libsystem_pthread.dylib", "thread_start", UnwindRule::Kind::Entry},
    StackEndFunction{"libsystem_pthread.dylib", "start_wqthread", UnwindRule::Kind::Entry},
    // The frame pointer leads on from here, but past the function that the signal interrupted.
    StackEndFunction{"libsystem_platform.dylib", "_sigtramp", UnwindRule::Kind::Unknown},
};

using StackEnds = std::vector<std::pair<ModuleAddress, UnwindRule::Kind>>;

StackEnds stack_ends_in(const MachOFile& file) {
  const std::string_view library = file.is_dynamic_linker() ? "dyld" : file_name_of(file.install_name());
  StackEnds ends;
  for (const StackEndFunction& function : kStackEndFunctions) {
    if (function.library != library) continue;
    std::optional<ModuleAddress> start;
    file.for_each_symbol([&](const macho::Symbol& symbol) {
      if (symbol.is_defined() && file.name_of(symbol) == function.symbol) start = {symbol.value};
    });
    if (start) ends.emplace_back(*start, function.kind);
  }
  return ends;
}

}  // namespace

struct UnwindTable::Sources {
  explicit Sources(MappedFile binary) : bytes(std::move(binary)), file(bytes.bytes()) {}

  // Most binaries are never reached by a stack.
  void read_functions() {
    if (bounds) return;
    bounds.emplace(file);
    stack_ends = stack_ends_in(file);
  }

  Bytes code_of(CodeRange function) const { return slice(file.bytes_at(function.begin), 0, function.size()); }

  std::optional<StackFrameShape> described_shape_at(ModuleAddress address,
                                                    std::optional<CodeRange> function) const {
    const MachOSection* table = file.section("__unwind_info");
    if (table == nullptr) return std::nullopt;
    return shape_of_body(compact_frame_at(table->bytes, address - file.text().begin),
                         function ? code_of(*function) : Bytes{});
  }

  // New addresses tend to come from the same hot function.
  const StackFrameShape* followed_shape_at(ModuleAddress address, CodeRange function) {
    if (std::exchange(followed, function) != function) flow = PrologueAnalysis(code_of(function));
    return flow.shape_at(address - function.begin);
  }

  MappedFile bytes;
  MachOFile file;
  std::optional<FunctionBounds> bounds;
  StackEnds stack_ends;
  CodeRange followed;
  PrologueAnalysis flow;
};

UnwindTable::UnwindTable(MappedFile binary) : sources_(std::make_unique<Sources>(std::move(binary))) {}

UnwindTable::~UnwindTable() = default;

std::string UnwindTable::build_id() const {
  return sources_->file.uuid();
}

std::optional<ModuleAddress> UnwindTable::address_of_mapping(std::uint64_t /*file_offset*/,
                                                             std::uint64_t /*size*/) const {
  const CodeRange text = sources_->file.text();
  return text.size() > 0 ? std::optional(text.begin) : std::nullopt;
}

UnwindRule UnwindTable::rule_at(ModuleAddress address, bool is_caller) {
  const MachOFile& file = sources_->file;
  const MachOSection* section = file.code_section_at(address);
  if (section == nullptr) return {};
  // A stub only jumps on.
  if (section->holds_stubs() || section->name == "__objc_stubs") return StackFrameShape{}.rule();

  sources_->read_functions();
  const auto function = sources_->bounds->at(address);
  for (const auto& [start, kind] : sources_->stack_ends) {
    if (function && function->begin == start) return {.kind = kind};
  }
  const auto described = sources_->described_shape_at(address, function);
  if (is_caller && described) return described->rule();
  if (const StackFrameShape* shape = function ? sources_->followed_shape_at(address, *function) : nullptr)
    return shape->rule();
  if (is_caller) return {};

  const UnwindRule ahead = rule_from_code(section->bytes, address - section->range.begin);
  // This may be a landing pad, whose calls never return. So the compact data yields only to a frame that is
  // not yet made, or already gone.
  const bool is_at_edge = ahead.base == kStackPointer && ahead.offset <= 2 * kBytesPushedByCall;
  const bool is_doubtful = ahead.kind == UnwindRule::Kind::FramePointer || (ahead.is_inferred && !is_at_edge);
  return is_doubtful && described ? described->rule() : ahead;
}

// A dSYM has no unwind data.
void UnwindTable::set_origin(const std::string& /*path*/, const FileTree& /*tree*/) {}

bool UnwindTable::may_return_to(ModuleAddress address) const {
  const MachOSection* section = sources_->file.code_section_at(address - 1);
  return section != nullptr && may_follow_call(section->bytes, address - section->range.begin);
}

// No rule from here switches stacks.
std::optional<ModuleAddress> UnwindTable::return_address_of_switch(ModuleAddress /*in_switch*/,
                                                                   ModuleAddress /*in_callee*/,
                                                                   ModuleAddress /*return_to_outer*/) {
  return std::nullopt;
}

// No rule from here takes DWARF expressions.
std::optional<EhFrameEntry> UnwindTable::eh_frame_entry(ModuleAddress /*address*/) {
  return std::nullopt;
}

}  // namespace rsvp
