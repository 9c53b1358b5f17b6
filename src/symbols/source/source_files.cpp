#include "symbols/source/source_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <tuple>

#include "base/text.h"
#include "platform/invoking_user.h"

namespace rsvp {
namespace {

constexpr std::size_t kMaxSourceMegabytes = 32;
constexpr std::size_t kMaxCachedSourceBytes = std::size_t{64} << 20U;
constexpr std::size_t kMaxCachedSources = 512;
constexpr std::size_t kMaxTrailingParts = 16;
constexpr std::size_t kTabColumns = 4;
constexpr std::size_t kMaxSourceColumns = 1000;
constexpr std::size_t kMaxSourceLines = 1'000'000;
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

// The path, then ever shorter ends of it, down to the file's name.
std::vector<std::string_view> trailing_parts(std::string_view path) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0; start < path.size();) {
    const std::size_t end = std::min(path.find('/', start), path.size());
    if (end > start) parts.push_back(path.substr(start));
    start = end + 1;
  }
  if (parts.size() > kMaxTrailingParts) parts.erase(parts.begin(), parts.end() - kMaxTrailingParts);
  return parts;
}

std::vector<std::filesystem::path> search_entries(const SourceSearch& search) {
  std::vector<std::filesystem::path> entries;
  for (std::string_view rest = search.search_path; !rest.empty();) {
    const std::string_view entry = rest.substr(0, rest.find(':'));
    if (!entry.empty()) entries.emplace_back(entry);
    rest.remove_prefix(std::min(entry.size() + 1, rest.size()));
  }
  return entries;
}

std::vector<std::filesystem::path> search_folders(const SourceSearch& search) {
  const auto beside_executable = std::filesystem::path(search.executable).parent_path();
  std::vector<std::filesystem::path> folders = search_entries(search);
  for (std::filesystem::path& folder : folders) folder = beside_executable / folder;
  folders.insert(folders.begin(), beside_executable);
  return folders;
}

bool is_named_as_source_code(const std::filesystem::path& file) {
  // Of languages that compile to native code. Scripts often hold passwords.
  constexpr std::string_view kEndings =
      " .c .h .C .H .cc .hh .cp .cpp .hpp .cxx .hxx .c++ .h++ .cppm .ixx .tcc .tpp .ipp .inl .def .cu .cuh "
      ".ispc"
      " .m .mm .s .S .asm .rs .go .zig .d .swift .nim .odin .v .cr .hs .ml .adb .ads .pas .vala .pyx .y .yy "
      ".l .ll"
      " .f .F .for .f90 .F90 .f95 .f03 .f08 ";
  if (file.has_extension())
    return kEndings.find(' ' + file.extension().string() + ' ') != std::string_view::npos;
  // Such as <vector>.
  return file.string().find("/include/c++/") != std::string::npos;
}

// Goes by where the path leads, since a link can come in the same archive as a recording.
bool may_show(const std::string& path, const SourceSearch& search) {
  std::error_code error;
  const std::filesystem::path file = std::filesystem::canonical(path, error);
  if (error) return false;
  const auto holds_file = [&](const std::filesystem::path& entry) {
    if (!entry.is_absolute()) return false;
    const std::filesystem::path inside = file.lexically_relative(std::filesystem::canonical(entry, error));
    // Neither outside it nor hidden.
    return !inside.empty() && std::ranges::none_of(inside, [](const std::filesystem::path& part) {
      return part.string().starts_with('.');
    });
  };
  return is_named_as_source_code(file) || (search.shows_scripts && file.extension() == ".py") ||
         std::ranges::any_of(search_entries(search), holds_file);
}

struct FoundSource {
  std::optional<RegularFile> file;
  std::string path;         // of the file, or else of one that exists but may not be read
  bool is_refused = false;  // by only_source_code

  auto version() const {
    return std::tuple(path, file ? std::tuple(file->inode, file->size, file->modified_at)
                                 : std::tuple<std::uint64_t, std::uint64_t, std::int64_t>{});
  }
};

std::string displayable_line(std::string_view bytes) {
  std::string line;
  for (std::size_t column = 0; !bytes.empty(); ++column) {
    if (column >= kMaxSourceColumns) {
      line += "…";
      break;
    }
    const std::size_t size = decode_utf8(bytes).value_or(DecodedCharacter{.bytes = 1}).bytes;
    if (bytes[0] == '\t') {
      const std::size_t spaces = kTabColumns - (column % kTabColumns);
      line.append(spaces, ' ');
      column += spaces - 1;
    } else if (bytes[0] == '\f') {
      line += ' ';
    } else {
      line += bytes.substr(0, size);
    }
    bytes.remove_prefix(size);
  }
  return printable(line);
}

// A source file's lines as printable UTF-8, with tabs expanded and very long lines cut.
std::vector<std::string> split_source_lines(std::string_view bytes) {
  if (bytes.starts_with(kByteOrderMark)) bytes.remove_prefix(kByteOrderMark.size());
  std::vector<std::string> lines;
  while (!bytes.empty() && lines.size() < kMaxSourceLines) {
    // Compilers count a lone carriage return as a line's end too.
    const std::size_t end = std::min(bytes.find_first_of("\r\n"), bytes.size());
    lines.push_back(displayable_line(bytes.substr(0, end)));
    bytes.remove_prefix(end);
    bytes.remove_prefix(bytes.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, bytes.size()));
  }
  return lines;
}

SourceText read_source(const FoundSource& found, const std::string& path, const Module& module) {
  const auto only_warning = [](const std::string& text) { return SourceText{.warning = printable(text)}; };
  if (module.kind == Module::Kind::Script && path.starts_with('<'))
    return only_warning(fmt::format("{} was not compiled from a file.", path));
  if (found.is_refused && path.ends_with(".py")) {
    return only_warning(
        fmt::format("Scripts can hold passwords, so a report on a recording quotes {} only if its folder is "
                    "in RSVP_SRC_PATH.",
                    found.path));
  }
  if (!found.file && found.path.empty()) {
    return only_warning(fmt::format("{} was not found. Add its folder to RSVP_SRC_PATH.", path));
  }
  if (found.is_refused) {
    return only_warning(
        fmt::format("The recording names {}, which does not look like source code. If it is, add its folder "
                    "to RSVP_SRC_PATH.",
                    found.path));
  }
  if (!found.file) {
    return only_warning(fmt::format(
        "You may not read {}. Change its permissions, or add the folder of a copy to RSVP_SRC_PATH.",
        found.path));
  }
  if (found.file->size > kMaxSourceMegabytes << 20U) {
    return only_warning(fmt::format("{} is over {} MB, too large to show.", found.path, kMaxSourceMegabytes));
  }
  SourceText text{.lines = split_source_lines(found.file->read(0, found.file->size))};
  if (module.modified_at != 0 && found.file->modified_at > module.modified_at) {
    text.warning =
        printable(module.kind == Module::Kind::Script
                      ? fmt::format("{} has changed since the program started, so its lines may have moved.",
                                    module.name)
                      : fmt::format("{} is newer than {}, so its lines may have moved. Rebuild and restart.",
                                    file_name_of(found.path), module.name));
  }
  return text;
}

class SourceFiles {
 public:
  explicit SourceFiles(SourceSearch search) : search_(std::move(search)), folders_(search_folders(search_)) {}

  std::shared_ptr<const SourceText> read(const std::string& path, const Module& module) {
    const std::scoped_lock lock(mutex_);
    const auto now = std::chrono::steady_clock::now();
    Cached& cached = cache_[{path, module.name, module.modified_at}];
    cached.last_use = ++use_count_;
    if (cached.text && now - cached.checked_at < search_.recheck_after) return cached.text;

    cached.checked_at = now;
    const FoundSource found = find(path);
    if (cached.text && cached.version == found.version()) return cached.text;
    cached.version = found.version();
    auto text = std::make_shared<const SourceText>(read_source(found, path, module));
    cached.text = text;
    cached.bytes = 0;
    for (const std::string& line : text->lines) cached.bytes += sizeof(std::string) + line.size();
    forget_least_used();
    return text;
  }

 private:
  struct Cached {
    std::shared_ptr<const SourceText> text;
    decltype(FoundSource{}.version()) version;
    std::chrono::steady_clock::time_point checked_at;
    std::uint64_t last_use = 0;
    std::size_t bytes = 0;
  };

  FoundSource find(const std::string& path) const {
    std::vector<std::string> candidates{path};
    for (const auto& folder : folders_) {
      for (const std::string_view part : trailing_parts(path)) candidates.push_back((folder / part).string());
    }
    std::vector<FileTree> trees{search_.target_tree};
    if (!search_.target_tree.is_own()) trees.emplace_back();

    const InvokingUserRights rights;
    FoundSource found;
    for (const std::string& candidate : candidates) {
      for (const FileTree& tree : trees) {
        auto file = tree.open(candidate);
        if (file && (!search_.only_source_code || may_show(candidate, search_)))
          return {std::move(file), candidate};
        if ((file || errno == EACCES) && found.path.empty()) found = {{}, candidate, file.has_value()};
      }
    }
    return found;
  }

  void forget_least_used() {
    std::size_t bytes = 0;
    for (const auto& [key, cached] : cache_) bytes += cached.bytes;
    while (cache_.size() > kMaxCachedSources || (bytes > kMaxCachedSourceBytes && cache_.size() > 1)) {
      const auto oldest =
          std::ranges::min_element(cache_, {}, [](const auto& entry) { return entry.second.last_use; });
      bytes -= oldest->second.bytes;
      cache_.erase(oldest);
    }
  }

  const SourceSearch search_;
  const std::vector<std::filesystem::path> folders_;
  std::mutex mutex_;
  std::map<std::tuple<std::string, std::string, std::int64_t>, Cached> cache_;
  std::uint64_t use_count_ = 0;
};

}  // namespace

std::string source_search_path() {
  const char* value = std::getenv("RSVP_SRC_PATH");
  return value != nullptr ? value : "";
}

SourceReader make_source_reader(SourceSearch search) {
  return std::bind_front(&SourceFiles::read, std::make_shared<SourceFiles>(std::move(search)));
}

}  // namespace rsvp
