#include "symbols/jit/jitdump.h"

#include <algorithm>
#include <span>

#include "base/text.h"

namespace rsvp {
namespace {

struct JitdumpHeader {
  std::uint32_t magic;
  std::uint32_t version;
  std::uint32_t size;
  std::uint32_t machine;
  std::uint32_t padding;
  std::uint32_t pid;
  std::uint64_t time;
  std::uint64_t flags;
};

struct JitdumpRecord {
  enum class Kind : std::uint32_t { Load, Move, DebugInfo };

  Kind kind;
  std::uint32_t size;  // with this header
  std::uint64_t time;
};

struct JitdumpLoad {
  std::uint32_t pid;
  std::uint32_t tid;
  std::uint64_t mapped_at;
  std::uint64_t address;
  std::uint64_t size;
  std::uint64_t index;
};

struct JitdumpMove {
  std::uint32_t pid;
  std::uint32_t tid;
  std::uint64_t mapped_at;
  std::uint64_t old_address;
  std::uint64_t address;
  std::uint64_t size;
};

struct JitdumpLine {
  std::uint64_t address;
  std::uint32_t line;
  std::uint32_t column;
};

constexpr std::uint32_t kJitdumpMagic = 0x4A695444;
constexpr std::uint64_t kArchTimestampFlag = 1;
// V8, which pads its header with this, adds the size of an ELF header to the addresses of its lines.
constexpr std::uint32_t kV8Padding = 0xDEADBEEF;
constexpr std::uint64_t kV8LineAddressBias = 64;

Bytes bytes_in(const std::string& text) {
  return std::as_bytes(std::span(text));
}

}  // namespace

bool is_jitdump_path(std::string_view path) {
  return file_name_of(path).starts_with("jit-") && path.ends_with(".dump");
}

void Jitdump::read_header() {
  const std::string bytes = log_.file().read(0, sizeof(JitdumpHeader));
  const auto header = value_at<JitdumpHeader>(bytes_in(bytes), 0);
  if (header.magic != kJitdumpMagic || header.size < sizeof header) return;
  offset_ = header.size;
  counts_cycles_ = (header.flags & kArchTimestampFlag) != 0;
  line_address_bias_ = header.padding == kV8Padding ? kV8LineAddressBias : 0;
}

bool Jitdump::read(const AddJitListing& add) {
  log_.look();
  if (offset_ == 0) read_header();
  if (offset_ == 0 || is_damaged_) return true;

  const std::string text = log_.file().read(offset_, kMaxJitBytesPerRead);
  for (Bytes rest = bytes_in(text); rest.size() >= sizeof(JitdumpRecord);) {
    const auto record = value_at<JitdumpRecord>(rest, 0);
    is_damaged_ = record.size < sizeof record;
    if (is_damaged_ || offset_ + record.size > log_.file().size) return true;
    // Of a record that is longer than a whole read, the start is enough. The rest is code.
    if (record.size > rest.size() && rest.size() < text.size()) break;
    offset_ += record.size;
    ByteReader fields(slice(rest, 0, record.size), sizeof record);
    rest = slice(rest, record.size);

    if (record.kind == JitdumpRecord::Kind::Load) {
      read_load(fields, time_of_record(record.time), add);
    } else if (record.kind == JitdumpRecord::Kind::Move) {
      const auto move = fields.read<JitdumpMove>();
      add({.code = {{move.address}, {move.address + move.size}},
           .time = time_of_record(record.time),
           .moved_from = ModuleAddress{move.old_address}});
    } else if (record.kind == JitdumpRecord::Kind::DebugInfo) {
      debug_info_ = as_text(fields.rest());
    }
  }
  return text.size() < kMaxJitBytesPerRead;
}

// The monotonic clock is only recommended. With another, a record is dated as a perf map's line is.
TimeBounds Jitdump::time_of_record(std::uint64_t stamp) {
  const TimeBounds written = log_.time_of_size(offset_);
  const Timestamp time{Duration(static_cast<Duration::rep>(stamp))};
  return counts_cycles_ || time <= Timestamp{} || time > written.latest ? written : TimeBounds{time, time};
}

void Jitdump::read_load(ByteReader fields, TimeBounds time, const AddJitListing& add) {
  const auto load = fields.read<JitdumpLoad>();
  const CodeRange code{{load.address}, {load.address + load.size}};
  JitLines lines = lines_of(code);
  // Later code at this address has other lines, or none.
  if (!lines.rows.empty()) debug_info_.clear();
  add({code, time, std::string(fields.string().substr(0, kMaxJitNameBytes)), std::move(lines)});
}

// None unless all make sense, since node 20 writes stray memory in place of its file names.
JitLines Jitdump::lines_of(CodeRange code) const {
  ByteReader reader(bytes_in(debug_info_));
  if (reader.read<std::uint64_t>() != code.begin.value) return {};
  JitLines lines;
  for (auto count = reader.read<std::uint64_t>(); count > 0; --count) {
    const auto row = reader.read<JitdumpLine>();
    const std::string_view file = reader.string();
    const std::uint64_t offset = row.address - line_address_bias_ - code.begin.value;
    if (reader.failed() || offset > code.size()) return {};
    if (lines.files.empty() || lines.files.back() != file) {
      if (file.empty() || printable(file) != file) return {};
      lines.files.emplace_back(file);
    }
    lines.rows.push_back(
        {static_cast<std::uint32_t>(offset), row.line, static_cast<std::uint32_t>(lines.files.size() - 1)});
  }
  std::ranges::stable_sort(lines.rows, {}, &JitLines::Row::offset);
  return lines;
}

}  // namespace rsvp
