#include "platform/linux/heap/preload_verdict.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "platform/linux/file_rights.h"

namespace rsvp {
namespace {

constexpr int kMostNestedInterpreters = 4;
constexpr rlim_t kLeastAddressSpace = rlim_t{4} << 30U;

// It makes its system calls directly, since open() and close() can cancel a thread, and the sampler defines
// mmap().
class ProgramFile {
 public:
  explicit ProgramFile(const char* path) {
    if (stat(path, &status_) != 0 || !S_ISREG(status_.st_mode)) return;
    const long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return;
    const long address = syscall(SYS_mmap, nullptr, status_.st_size, PROT_READ, MAP_PRIVATE, file, 0L);
    syscall(SYS_close, file);
    if (address != -1)
      bytes_ = {std::bit_cast<const char*>(address), static_cast<std::size_t>(status_.st_size)};
  }
  ProgramFile(const ProgramFile&) = delete;
  ProgramFile& operator=(const ProgramFile&) = delete;
  ~ProgramFile() {
    if (!bytes_.empty()) syscall(SYS_munmap, bytes_.data(), bytes_.size());
  }

  const struct stat& status() const { return status_; }
  bool is_readable() const { return !bytes_.empty(); }

  // Both give what lies within the file, and zeros for the rest.
  std::string_view slice(std::uint64_t offset, std::uint64_t size) const {
    offset = std::min<std::uint64_t>(offset, bytes_.size());
    return {bytes_.data() + offset, std::min<std::uint64_t>(size, bytes_.size() - offset)};
  }
  template <class Value>
  Value at(std::uint64_t offset, std::uint64_t index = 0) const {
    Value value{};
    std::ranges::copy(slice(offset + index * sizeof value, sizeof value), reinterpret_cast<char*>(&value));
    return value;
  }

 private:
  struct stat status_{};
  std::string_view bytes_;
};

// The kernel reads no more of a script's first line.
using ShortPath = std::array<char, 256>;

ShortPath first_word_of(std::string_view text) {
  const auto is_blank = [](char each) { return each == ' ' || each == '\t'; };
  const char* begin = std::ranges::find_if_not(text, is_blank);
  const char* end =
      std::find_if(begin, text.end(), [&](char each) { return is_blank(each) || each == '\n'; });
  ShortPath path{};
  std::copy(begin, std::min(end, begin + path.size() - 1), path.begin());
  return path;
}

PreloadVerdict judge_names(std::string_view of_program, std::string_view preloaded, bool defines_malloc) {
  const auto mentions = [&](std::string_view name) {
    return of_program.find(name) != std::string_view::npos || preloaded.find(name) != std::string_view::npos;
  };
  // A sanitizer's runtime is either a library or a part of the program.
  if (mentions("libasan.") || mentions("liblsan.") || mentions("libtsan.") || mentions("libclang_rt.") ||
      (defines_malloc && mentions("__sanitizer_")))
    return PreloadVerdict::Sanitizer;
  // dlsym() passes over the functions of glibc's checking allocator, whose versions are hidden.
  if (defines_malloc || mentions("libc_malloc_debug")) return PreloadVerdict::OwnAllocator;
  if (mentions("libjemalloc")) return PreloadVerdict::WithJemalloc;
  return mentions("libtcmalloc") || mentions("libmimalloc") ? PreloadVerdict::WithOperatorNew
                                                            : PreloadVerdict::MallocOnly;
}

PreloadVerdict judge_elf(const ProgramFile& file, std::string_view preloaded, FileIdentity loader) {
  const auto header = file.at<Elf64_Ehdr>(0);
  if (header.e_ident[EI_CLASS] != ELFCLASS64) return PreloadVerdict::OtherLoader;
  ShortPath interpreter{};
  for (unsigned i = 0; i < header.e_phnum; ++i) {
    if (const auto segment = file.at<Elf64_Phdr>(header.e_phoff, i); segment.p_type == PT_INTERP)
      interpreter = first_word_of(file.slice(segment.p_offset, segment.p_filesz));
  }
  if (interpreter[0] == '\0') return PreloadVerdict::Static;
  if (identity_of_readable(interpreter.data()) != loader) return PreloadVerdict::OtherLoader;

  for (unsigned i = 0; i < header.e_shnum; ++i) {
    const auto symbols = file.at<Elf64_Shdr>(header.e_shoff, i);
    if (symbols.sh_type != SHT_DYNSYM) continue;
    const auto names = file.at<Elf64_Shdr>(header.e_shoff, symbols.sh_link);
    bool defines_malloc = false;
    for (std::size_t j = 0; j < file.slice(symbols.sh_offset, symbols.sh_size).size() / sizeof(Elf64_Sym);
         ++j) {
      constexpr std::string_view kMalloc("malloc", sizeof "malloc");
      const auto symbol = file.at<Elf64_Sym>(symbols.sh_offset, j);
      defines_malloc =
          defines_malloc || (symbol.st_shndx != SHN_UNDEF &&
                             file.slice(names.sh_offset + symbol.st_name, kMalloc.size()) == kMalloc);
    }
    return judge_names(file.slice(names.sh_offset, names.sh_size), preloaded, defines_malloc);
  }
  return PreloadVerdict::Unreadable;
}

}  // namespace

FileIdentity identity_of_readable(const char* path) {
  const ProgramFile file(path);
  return file.is_readable() ? FileIdentity{file.status().st_dev, file.status().st_ino} : FileIdentity{};
}

const char* path_of_own_loader() {
  const std::span segments(reinterpret_cast<const Elf64_Phdr*>(getauxval(AT_PHDR)), getauxval(AT_PHNUM));
  const auto own = std::ranges::find(segments, PT_PHDR, &Elf64_Phdr::p_type);
  const auto loader = std::ranges::find(segments, PT_INTERP, &Elf64_Phdr::p_type);
  if (own == segments.end() || loader == segments.end()) return "";
  return reinterpret_cast<const char*>(segments.data()) + (loader->p_vaddr - own->p_vaddr);
}

PreloadVerdict judge_for_preload(const char* path, std::string_view preloaded, FileIdentity loader) {
  if (rlimit space{}; getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur < kLeastAddressSpace)
    return PreloadVerdict::TightLimit;
  ShortPath interpreter{};
  for (int depth = 0; depth <= kMostNestedInterpreters; ++depth, path = interpreter.data()) {
    const ProgramFile file(path);
    if (file.slice(0, SELFMAG) == ELFMAG)
      return file_grants_rights(path) ? PreloadVerdict::GrantsRights : judge_elf(file, preloaded, loader);
    if (file.slice(0, 2) != "#!") break;
    interpreter = first_word_of(file.slice(2, interpreter.size()));
  }
  return PreloadVerdict::Unreadable;
}

}  // namespace rsvp
