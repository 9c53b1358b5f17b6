#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <mutex>

#include "platform/files/files.h"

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

std::optional<MappedFile> MappedFile::map(const RegularFile& file) {
  static std::once_flag once;
  std::call_once(once, survive_shrinking_files);
  void* start =
      mmap(nullptr, file.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file.descriptor.get(), 0);
  if (start == MAP_FAILED) return std::nullopt;
  return MappedFile({static_cast<std::byte*>(start), file.size});
}

std::optional<MappedFile> MappedFile::copy_of(std::span<const std::byte> bytes) {
  void* start = mmap(nullptr, bytes.size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return std::nullopt;
  std::ranges::copy(bytes, static_cast<std::byte*>(start));
  return MappedFile({static_cast<std::byte*>(start), bytes.size()});
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(bytes_.data(), bytes_.size());
}

}  // namespace rsvp
