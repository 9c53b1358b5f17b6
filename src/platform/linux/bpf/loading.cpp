#include "platform/linux/bpf/loading.h"

#include <bpf/libbpf.h>
#include <fmt/core.h>
#include <linux/capability.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/error.h"
#include "platform/linux/proc/procfs.h"
#include "platform/system.h"

namespace rsvp {
namespace {

KernelNumber kernel_number(std::string_view release, std::string_view version) {
  // Debian's releases all end in .0, and the real number is in the version.
  constexpr std::string_view kDebian = "Debian ";
  const std::size_t debian = version.find(kDebian);
  std::string_view text = debian == std::string::npos ? release : version.substr(debian + kDebian.size());
  KernelNumber number{};
  for (std::uint64_t& part : number) part = procfs::to_number(procfs::take_until(text, '.'));
  return number;
}

void check_that_bpf_may_load() {
  const bool has_rights = procfs::has_own_capability(CAP_SYS_ADMIN) ||
                          (procfs::has_own_capability(CAP_BPF) && procfs::has_own_capability(CAP_PERFMON));
  if (!has_rights || own_rights() == Rights::RootInUserNamespace)
    throw Error((geteuid() == 0 ? "BPF is out of reach here" : "only root may use BPF") +
                advice_on_rights(own_rights(), ": "));
  if (access("/sys/kernel/btf/vmlinux", R_OK) != 0)
    throw Error("BPF needs /sys/kernel/btf/vmlinux: use Linux 5.10 or later, with CONFIG_DEBUG_INFO_BTF");
  if (utsname kernel{}; uname(&kernel) == 0 && can_deadlock_on_user_reads(kernel.release, kernel.version))
    throw Error("a BPF profiler can hang this kernel: update to Linux 6.1.36, 6.3.10 or later");
}

}  // namespace

BpfObject open_bpf_object(std::span<const unsigned char> compiled) {
  check_that_bpf_may_load();
  libbpf_set_print(nullptr);
  bpf_object* object = bpf_object__open_mem(compiled.data(), compiled.size(), nullptr);
  if (object == nullptr) refuse_bpf(errno);
  return {object, bpf_object__close};
}

void refuse_bpf(int error) {
  throw Error(fmt::format("the kernel refuses rsvp's BPF programs ({}){}", std::strerror(error),
                          advice_on_rights(own_rights(), ": ")));
}

UnlimitedLockedMemory::UnlimitedLockedMemory() {
  getrlimit(RLIMIT_MEMLOCK, &before_);
  const rlimit unlimited{RLIM_INFINITY, RLIM_INFINITY};
  is_lifted_ = setrlimit(RLIMIT_MEMLOCK, &unlimited) == 0;
}

void UnlimitedLockedMemory::refuse(int error) const {
  if (error == EPERM && !is_lifted_ && own_kernel_number() < KernelNumber{5, 11, 0})
    throw Error(
        "BPF needs more locked memory: run ulimit -l unlimited, or give a container --cap-add SYS_RESOURCE");
  refuse_bpf(error);
}

std::shared_ptr<void> map_global_bytes(int map, std::size_t size) {
  void* mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, map, 0);
  if (mapped == MAP_FAILED) refuse_bpf(errno);
  return {mapped, [size](void* start) { munmap(start, size); }};
}

std::uint32_t own_pid_namespace() {
  constexpr ino_t kOutermost = 4'026'531'836;
  struct stat status{};
  return stat("/proc/self/ns/pid", &status) != 0 || status.st_ino == kOutermost
             ? 0
             : static_cast<std::uint32_t>(status.st_ino);
}

KernelNumber own_kernel_number() {
  utsname kernel{};
  return uname(&kernel) == 0 ? kernel_number(kernel.release, kernel.version) : KernelNumber{};
}

// From Linux 5.19 on, a hardened copy from user memory took the lock of the vmalloc areas, even in an
// interrupt that had found it held. "mm: Fix copy_from_user_nofault()" ended that.
bool can_deadlock_on_user_reads(const std::string& release, const std::string& version) {
  const KernelNumber number = kernel_number(release, version);
  return (number >= KernelNumber{5, 19, 0} && number < KernelNumber{6, 1, 36}) ||
         (number >= KernelNumber{6, 2, 0} && number < KernelNumber{6, 3, 10});
}

}  // namespace rsvp
