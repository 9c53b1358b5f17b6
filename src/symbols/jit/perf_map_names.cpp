#include "symbols/jit/perf_map_names.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>
#include <utility>

#include "base/text.h"
#include "model/warn.h"

namespace rsvp {
namespace {

constexpr std::size_t kMaxMapBytesPerRead = std::size_t{16} << 20U;
constexpr std::size_t kMaxMapBytesKept = std::size_t{64} << 20U;
constexpr std::size_t kMaxJitNameBytes = 1024;
constexpr std::size_t kBytesPerJitRange = 96;

std::optional<std::uint64_t> take_hex_field(std::string_view& line) {
  if (line.starts_with("0x")) line.remove_prefix(2);
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(line.data(), line.data() + line.size(), value, 16);
  line.remove_prefix(static_cast<std::size_t>(end - line.data()));
  const std::size_t next = line.find_first_not_of(" \t");
  if (error != std::errc{} || next == 0 || next == std::string_view::npos) return std::nullopt;
  line.remove_prefix(next);
  return value;
}

// V8 lists a function again for each compiler that it passes through, as in "JS:*fib /app/main.js:3:13".
NamedFrame frame_of_jit_name(std::string_view listed) {
  std::string name(listed);
  for (const std::string_view kind :
       {"JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Script:", "Eval:"}) {
    if (!listed.starts_with(kind)) continue;
    listed.remove_prefix(std::min(listed.size() - 1, listed.find_first_not_of("*~^+'", kind.size())));
    const bool is_accessor = listed.starts_with("get ") || listed.starts_with("set ");
    name = listed.substr(0, listed.find(' ', is_accessor ? 4 : 0));
    if (name.empty()) {
      listed.remove_prefix(1);
      name = fmt::format("(anonymous) {}", file_name_of(listed));
    }
    break;
  }
  return {.identity = std::string(listed),
          .name = printable(name),
          .full_name = printable(listed.empty() ? name : listed)};
}

class PerfMapNames final : public CodeNames {
 public:
  PerfMapNames(FileTree tree, std::string path, std::uint32_t owner)
      : tree_(std::move(tree)), path_(std::move(path)), owner_(owner) {}

  std::vector<NamedFrame> frames_at(ModuleAddress address) override {
    if (!has_read_) learn_more();
    const auto after = ranges_.upper_bound(address);
    if (after == ranges_.begin() || std::prev(after)->second.end <= address) return {};
    return {frame_of_jit_name(std::prev(after)->second.name)};
  }

  bool learn_more() override {
    has_read_ = true;
    const auto file = tree_.open(path_);
    if (!file || !is_trusted(*file)) return false;
    if (file->inode != inode_ || file->size < offset_) start_over(file->inode);

    const std::string text = file->read(offset_, kMaxMapBytesPerRead);
    // The last line may be half written. One that fills a whole read is dropped.
    const std::size_t whole_lines = text.rfind('\n') + 1;
    offset_ += whole_lines == 0 && text.size() == kMaxMapBytesPerRead ? text.size() : whole_lines;
    const std::uint64_t lines_before = line_count_;
    for (std::string_view rest(text.data(), whole_lines); !rest.empty();) {
      const std::size_t end = rest.find('\n');
      add_line(rest.substr(0, end));
      rest.remove_prefix(end + 1);
    }
    return line_count_ != lines_before;
  }

  std::vector<Warning> take_warnings() override { return std::exchange(warnings_, {}); }

 private:
  struct JitRange {
    ModuleAddress end;
    std::string name;
    std::uint64_t line = 0;
  };
  using JitRanges = std::map<ModuleAddress, JitRange>;

  bool is_trusted(const RegularFile& file) {
    if (file.owner == owner_ || file.owner == 0) return true;
    if (!std::exchange(has_warned_, true)) {
      warnings_.push_back(warning("perf_map_foreign", path_));
    }
    return false;
  }

  void start_over(std::uint64_t inode) {
    inode_ = inode;
    offset_ = 0;
    ranges_.clear();
    bytes_kept_ = 0;
  }

  void add_line(std::string_view line) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    const auto start = take_hex_field(line);
    const auto size = start ? take_hex_field(line) : std::nullopt;
    if (!size || *start + *size <= *start) return;
    const Range<ModuleAddress> code{{*start}, {*start + *size}};

    // New code means that the code it overlaps was freed, all of it.
    auto old = ranges_.upper_bound(code.begin);
    if (old != ranges_.begin() && std::prev(old)->second.end > code.begin) --old;
    while (old != ranges_.end() && old->first < code.end) old = forget(old);

    line = line.substr(0, kMaxJitNameBytes);
    ranges_.emplace(code.begin, JitRange{code.end, std::string(line), ++line_count_});
    bytes_kept_ += kBytesPerJitRange + line.size();
    if (bytes_kept_ > kMaxMapBytesKept) forget_older_half();
  }

  JitRanges::iterator forget(JitRanges::iterator range) {
    bytes_kept_ -= kBytesPerJitRange + range->second.name.size();
    return ranges_.erase(range);
  }

  void forget_older_half() {
    const std::uint64_t first_kept = line_count_ - (ranges_.size() / 2);
    for (auto range = ranges_.begin(); range != ranges_.end();) {
      range = range->second.line < first_kept ? forget(range) : std::next(range);
    }
  }

  FileTree tree_;
  std::string path_;
  std::uint32_t owner_;
  bool has_read_ = false;
  bool has_warned_ = false;
  std::uint64_t inode_ = 0;
  std::uint64_t offset_ = 0;
  std::uint64_t line_count_ = 0;
  std::size_t bytes_kept_ = 0;
  JitRanges ranges_;
  std::vector<Warning> warnings_;
};

}  // namespace

std::unique_ptr<CodeNames> names_of_perf_map(FileTree tree, std::string path, std::uint32_t owner) {
  return std::make_unique<PerfMapNames>(std::move(tree), std::move(path), owner);
}

}  // namespace rsvp
