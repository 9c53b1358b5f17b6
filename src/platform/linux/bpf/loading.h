#pragma once

#include <sys/resource.h>

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

struct bpf_object;

// What it takes to get BPF programs into the kernel. Each Error says what is lacking, in words that can
// follow "since".
namespace rsvp {

using BpfObject = std::unique_ptr<bpf_object, void (*)(bpf_object*)>;
BpfObject open_bpf_object(std::span<const unsigned char> compiled);

[[noreturn]] void refuse_bpf(int error);

// Before Linux 5.11 BPF counts against RLIMIT_MEMLOCK, even for root.
class UnlimitedLockedMemory {
 public:
  UnlimitedLockedMemory();
  UnlimitedLockedMemory(const UnlimitedLockedMemory&) = delete;
  UnlimitedLockedMemory& operator=(const UnlimitedLockedMemory&) = delete;
  ~UnlimitedLockedMemory() { setrlimit(RLIMIT_MEMLOCK, &before_); }

  // For a failure that the limit may have caused.
  [[noreturn]] void refuse(int error) const;

 private:
  rlimit before_{};
  bool is_lifted_ = false;
};

// The programs' global variables, from the descriptor of their map.
std::shared_ptr<void> map_global_bytes(int map, std::size_t size);
template <class Globals>
std::shared_ptr<Globals> map_globals(int map) {
  return std::static_pointer_cast<Globals>(map_global_bytes(map, sizeof(Globals)));
}

// Its inode, or 0 for the outermost one.
std::uint32_t own_pid_namespace();

using KernelNumber = std::array<std::uint64_t, 3>;
KernelNumber own_kernel_number();

// Whether a BPF program that reads user memory can deadlock this kernel. The arguments are as uname() gives
// them.
bool can_deadlock_on_user_reads(const std::string& release, const std::string& version);

}  // namespace rsvp
