#include "platform/macos/dyld/rebuilt_image.h"

#include <mach-o/nlist.h>

#include <algorithm>
#include <unordered_map>

#include "platform/macos/dyld/load_commands.h"

namespace rsvp::macos {
namespace {

constexpr std::size_t kMostRebuiltText = 256U << 20U;
constexpr std::size_t kMostRebuiltTable = 64U << 20U;
constexpr std::size_t kLongestSymbolName = 16U << 10U;

// They point into parts of __LINKEDIT that are left behind.
constexpr std::array<std::uint32_t, 8> kEmptiedCommands{
    LC_DYSYMTAB,     LC_DYLD_INFO,      LC_DYLD_INFO_ONLY,     LC_DYLD_EXPORTS_TRIE,
    LC_DATA_IN_CODE, LC_CODE_SIGNATURE, LC_SEGMENT_SPLIT_INFO, LC_DYLD_CHAINED_FIXUPS};

// The images of the shared cache have one pool of names, far too large to copy.
class NamePool {
 public:
  NamePool(const TaskMemory& memory, Address begin, std::size_t size)
      : memory_(memory), begin_(begin), size_(size) {}

  // Empty unless it ends within the pool.
  std::string name_at(std::size_t offset) {
    std::string name;
    while (offset < size_ && name.size() < kLongestSymbolName) {
      const std::string_view block = block_at(offset / kBlockBytes);
      if (block.size() <= offset % kBlockBytes) break;
      const std::string_view rest = block.substr(offset % kBlockBytes);
      const std::size_t end = rest.find('\0');
      name += rest.substr(0, end);
      if (end != std::string_view::npos) return name;
      offset += rest.size();
    }
    return {};
  }

 private:
  static constexpr std::size_t kBlockBytes = 4096;
  static constexpr std::size_t kMostBlocks = 1024;

  const std::string& block_at(std::size_t index) {
    if (blocks_.size() > kMostBlocks) blocks_.clear();
    const auto [block, is_new] = blocks_.try_emplace(index);
    const std::size_t offset = index * kBlockBytes;
    if (is_new) block->second = memory_.bytes_at(begin_ + offset, std::min(kBlockBytes, size_ - offset));
    return block->second;
  }

  const TaskMemory& memory_;
  Address begin_;
  std::size_t size_;
  std::unordered_map<std::size_t, std::string> blocks_;
};

class ImageRebuilder {
 public:
  ImageRebuilder(const TaskMemory& memory, Address header, const LoadCommands& commands,
                 const segment_command_64& text)
      : memory_(memory), commands_(commands), text_(text), file_(text.vmsize) {
    memory.read(header, file_);
    std::memcpy(file_.data(), commands.bytes().data(), commands.bytes().size());  // as they were checked
    if (const auto tables = commands.segment(SEG_LINKEDIT))
      tables_origin_ = header + (tables->vmaddr - text.vmaddr) - tables->fileoff;
  }

  std::vector<std::byte> finish() && {
    for (const auto& [head, offset] : commands_.all()) {
      const bool is_copied = head.cmd == LC_SYMTAB || head.cmd == LC_FUNCTION_STARTS;
      if (is_copied || std::ranges::count(kEmptiedCommands, head.cmd) > 0)
        std::memset(&file_[offset] + sizeof head, 0, head.cmdsize - sizeof head);
    }
    const auto symbols = commands_.all_of<symtab_command>(LC_SYMTAB);
    const auto starts = commands_.all_of<linkedit_data_command>(LC_FUNCTION_STARTS);
    if (tables_origin_ && !symbols.empty()) copy_symbols(symbols[0]);
    if (tables_origin_ && !starts.empty()) copy_function_starts(starts[0]);
    for (const auto& segment : commands_.all_of<segment_command_64>(LC_SEGMENT_64)) move_segment(segment);
    return std::move(file_);
  }

 private:
  template <class Command>
  void write(const Placed<Command>& placed) {
    std::memcpy(&file_[placed.offset], &placed.command, sizeof placed.command);
  }

  // Returns its offset.
  std::uint32_t append(std::span<const std::byte> bytes) {
    file_.resize((file_.size() + 7) / 8 * 8);
    file_.insert(file_.end(), bytes.begin(), bytes.end());
    return static_cast<std::uint32_t>(file_.size() - bytes.size());
  }

  void copy_symbols(Placed<symtab_command> placed) {
    symtab_command& table = placed.command;
    std::vector<nlist_64> symbols(std::min<std::size_t>(table.nsyms, kMostRebuiltTable / sizeof(nlist_64)));
    symbols.resize(memory_.read(*tables_origin_ + table.symoff, std::as_writable_bytes(std::span(symbols))) /
                   sizeof(nlist_64));
    NamePool pool(memory_, *tables_origin_ + table.stroff, table.strsize);
    std::string names(1, '\0');
    for (nlist_64& symbol : symbols) {
      const std::string name = names.size() < kMostRebuiltTable ? pool.name_at(symbol.n_un.n_strx) : "";
      symbol.n_un.n_strx = name.empty() ? 0 : static_cast<std::uint32_t>(names.size());
      if (!name.empty()) names.append(name).push_back('\0');
    }
    table.symoff = append(std::as_bytes(std::span(symbols)));
    table.nsyms = static_cast<std::uint32_t>(symbols.size());
    table.stroff = append(std::as_bytes(std::span(names)));
    table.strsize = static_cast<std::uint32_t>(names.size());
    write(placed);
  }

  void copy_function_starts(Placed<linkedit_data_command> placed) {
    linkedit_data_command& table = placed.command;
    const std::string starts = memory_.bytes_at(*tables_origin_ + table.dataoff,
                                                std::min<std::size_t>(table.datasize, kMostRebuiltTable));
    table.dataoff = append(std::as_bytes(std::span(starts)));
    table.datasize = static_cast<std::uint32_t>(starts.size());
    write(placed);
  }

  // In the shared cache, offsets count from the start of one of its files.
  void move_segment(Placed<segment_command_64> placed) {
    segment_command_64& segment = placed.command;
    const bool is_text = name_of_segment(segment) == SEG_TEXT;
    const bool is_tables = name_of_segment(segment) == SEG_LINKEDIT;
    segment.fileoff = is_tables ? text_.vmsize : 0;
    segment.filesize = is_text ? text_.vmsize : 0;
    if (is_tables) segment.vmsize = segment.filesize = file_.size() - text_.vmsize;
    write(placed);

    const std::size_t fitting = (segment.cmdsize - sizeof segment) / sizeof(section_64);
    for (std::size_t i = 0; i < std::min<std::size_t>(segment.nsects, fitting); ++i) {
      const std::size_t offset = placed.offset + sizeof segment + (i * sizeof(section_64));
      auto section = commands_.read_at<section_64>(offset);
      section.offset = is_text ? static_cast<std::uint32_t>(section.addr - text_.vmaddr) : 0;
      write<section_64>({section, offset});
    }
  }

  const TaskMemory& memory_;
  const LoadCommands& commands_;
  segment_command_64 text_;
  std::optional<Address> tables_origin_;  // from which the offsets into __LINKEDIT count
  std::vector<std::byte> file_;
};

}  // namespace

std::vector<std::byte> rebuild_image(const TaskMemory& memory, Address header) {
  const auto commands = LoadCommands::in(memory, header);
  const auto text = commands ? commands->segment(SEG_TEXT) : std::nullopt;
  if (!text || text->vmsize < commands->bytes().size() || text->vmsize > kMostRebuiltText) return {};
  return ImageRebuilder(memory, header, *commands, *text).finish();
}

}  // namespace rsvp::macos
