#include "capture/python/code_objects.h"

#include <fmt/core.h>

#include <algorithm>

#include "capture/python/outline.h"

namespace rsvp {
namespace {

// A program can compile ever new code.
constexpr std::size_t kMostPythonCodes = 30'000;
constexpr std::size_t kLargestOutlinedSource = 8U << 20U;

std::optional<PythonCode> read_code(const PythonObjects& objects, Address code) {
  const PythonVersion& version = objects.version();
  auto name = objects.text(objects.pointer_at(code + version.walk.code_name));
  auto file = name ? objects.text(objects.pointer_at(code + version.walk.code_file)) : std::nullopt;
  const auto lines = file ? objects.bytes(objects.pointer_at(code + version.walk.code_lines)) : std::nullopt;
  if (!name || !file || !lines) return std::nullopt;
  const auto first_line = objects.value_at<std::int32_t>(code + version.code_first_line);
  return PythonCode{
      std::move(*name), std::move(*file), first_line, {version.line_format, *lines, first_line}};
}

bool read_from_copies(const ScriptStack& stack, Address address, std::span<std::byte> into) {
  return std::ranges::any_of(stack.copies, [&](const ScriptStack::Copy& copy) {
    const std::uint64_t offset = address - copy.address;
    if (offset > copy.bytes.size() || copy.bytes.size() - offset < into.size()) return false;
    std::ranges::copy(std::span(copy.bytes).subspan(offset, into.size()), into.begin());
    return true;
  });
}

std::int64_t offset_of_instruction(const ScriptStack::Entry& frame, const PythonVersion& version) {
  if (version.instruction == PythonInstruction::Pointer)
    return static_cast<std::int32_t>(frame.instruction - (frame.object + version.code_instructions).value);
  const std::int64_t index = static_cast<std::int32_t>(frame.instruction);
  return version.instruction == PythonInstruction::WordOffset ? 2 * index : index;
}

}  // namespace

// Only the namer's thread uses it.
struct PythonCodeObjects::SourceFile {
  FileTree tree;
  std::optional<PythonOutline> outline;
};

PythonCode* PythonCodeObjects::find(const ScriptStack::Entry& frame, const ScriptStack& stack,
                                    const PythonObjects& live) {
  const std::pair key(frame.object, frame.guard);
  if (const auto known = codes_.find(key); known != codes_.end()) return &known->second;
  std::optional<PythonCode> code =
      read_code({live.version(), std::bind_front(read_from_copies, std::cref(stack))}, frame.object);
  if (!code) {
    code = read_code(live, frame.object);
    if (!code || !is_same_python_code(live.version().walk, live.memory(), frame)) return nullptr;
  }
  if (codes_.size() == kMostPythonCodes) {
    codes_.clear();
    sources_.clear();
  }
  return &codes_.emplace(key, std::move(*code)).first->second;
}

LocationId PythonCodeObjects::location(PythonCode& code, const ScriptStack::Entry& frame,
                                       const PythonVersion& version) {
  const std::uint32_t line = code.lines.line_at(offset_of_instruction(frame, version));
  return code.locations.find_or_insert(line, [&] {
    return modules_.script_location(process_,
                                    {.identity = fmt::format("{}:{}", code.name, code.first_line),
                                     .name = code.name,
                                     .full_name = code.name,
                                     .file = code.file,
                                     .line = line},
                                    version.has_qualified_names() ? nullptr : qualifier_for(code));
  });
}

std::function<void(NamedFrame&)> PythonCodeObjects::qualifier_for(const PythonCode& code) {
  if (!code.file.starts_with('/')) return nullptr;
  std::shared_ptr<SourceFile>& known = sources_[code.file];
  if (!known) known = std::make_shared<SourceFile>(SourceFile{process_.file_tree()});
  return [source = known, first_line = static_cast<std::uint32_t>(code.first_line)](NamedFrame& frame) {
    if (!source->outline) {
      const auto file = source->tree.open(frame.file);
      source->outline.emplace(file ? file->read(0, std::min<std::size_t>(file->size, kLargestOutlinedSource))
                                   : "");
      source->tree = {};
    }
    frame.name = frame.full_name = source->outline->qualified_name(frame.name, first_line);
  };
}

}  // namespace rsvp
