#include "platform/files/files.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <mutex>

#include "platform/clock.h"

namespace rsvp {
namespace {

std::uintptr_t system_page_size = 0;

void replace_lost_page(int signal, siginfo_t* info, void* /*context*/) {
  const auto page = reinterpret_cast<std::uintptr_t>(info->si_addr) & ~(system_page_size - 1);
  if (info->si_code == BUS_ADRERR &&
      mmap(reinterpret_cast<void*>(page), system_page_size, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED) {
    return;
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void survive_shrinking_files() {
  system_page_size = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
  struct sigaction action{};
  action.sa_sigaction = replace_lost_page;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &action, nullptr);
}

}  // namespace

std::optional<RegularFile> RegularFile::from(Descriptor descriptor) {
  struct stat status{};
  if (!descriptor || fstat(descriptor.get(), &status) != 0) return std::nullopt;
  if (!S_ISREG(status.st_mode)) {
    errno = EINVAL;
    return std::nullopt;
  }
  return RegularFile{.descriptor = std::move(descriptor),
                     .size = static_cast<std::uint64_t>(status.st_size),
                     .inode = status.st_ino,
                     .owner = status.st_uid,
                     .modified_at = status.st_mtime};
}

FileStatus RegularFile::status() const {
  struct stat now{};
  if (fstat(descriptor.get(), &now) != 0) return {};
#ifdef __APPLE__
  timespec modified = now.st_mtimespec;
#else
  timespec modified = now.st_mtim;
#endif
  // Any time can be put on a file, and nanoseconds reach only to the year 2262.
  modified.tv_sec = std::clamp<time_t>(modified.tv_sec, 0, time_t{1} << 33U);
  return {static_cast<std::uint64_t>(now.st_size), to_duration(modified)};
}

std::string RegularFile::read(std::uint64_t offset, std::size_t limit) const {
  std::string bytes(std::min<std::uint64_t>(limit, size - std::min(size, offset)), '\0');
  std::size_t filled = 0;
  while (filled < bytes.size()) {
    const ssize_t count =
        pread(descriptor.get(), &bytes[filled], bytes.size() - filled, static_cast<off_t>(offset + filled));
    if (count <= 0) break;
    filled += static_cast<std::size_t>(count);
  }
  bytes.resize(filled);
  return bytes;
}

std::optional<MappedFile> MappedFile::map(const RegularFile& file, std::uint64_t offset) {
  static std::once_flag once;
  std::call_once(once, survive_shrinking_files);
  const std::uint64_t size = file.size - std::min(file.size, offset);
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE,
                     file.descriptor.get(), static_cast<off_t>(offset));
  if (start == MAP_FAILED) return std::nullopt;
  return MappedFile({static_cast<std::byte*>(start), size}, offset);
}

std::optional<MappedFile> MappedFile::copy_of(std::span<const std::byte> bytes) {
  void* start = mmap(nullptr, bytes.size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return std::nullopt;
  std::ranges::copy(bytes, static_cast<std::byte*>(start));
  MappedFile copy({static_cast<std::byte*>(start), bytes.size()});
  copy.is_copy_ = true;
  return copy;
}

void MappedFile::release_pages() const {
  if (start_ && !is_copy_) madvise(start_.get(), size_, MADV_DONTNEED);
}

MappedFile::MappedFile(std::span<std::byte> bytes, std::uint64_t offset)
    : start_(bytes.data(), [size = bytes.size()](std::byte* start) { munmap(start, size); }),
      size_(bytes.size()),
      offset_(offset) {}

}  // namespace rsvp
