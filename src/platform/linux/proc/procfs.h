#pragma once

#include <fcntl.h>

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "model/process.h"
#include "platform/descriptor.h"

// Reading and parsing /proc. A process or thread can vanish between any two calls, so failure is normal.
namespace rsvp::procfs {

Descriptor open_directory(const std::string& path, int parent = AT_FDCWD);
Descriptor open_file(const std::string& path, int parent = AT_FDCWD);

// Empty on failure, with errno set.
std::string read(const std::string& path, int parent = AT_FDCWD);
std::string read_link(const std::string& path, int parent = AT_FDCWD);

// Reads a short file again from its start, without allocating.
std::string_view reread(const Descriptor& file, std::span<char> buffer);

// The entries of a directory that are numbers.
std::vector<int> numbered_entries(const std::string& path, int parent = AT_FDCWD);

// As take_word(), but up to the separator, which is dropped.
std::string_view take_until(std::string_view& text, char separator);
std::uint64_t to_number(std::string_view word, int base = 10);

// What follows "key:" on its line, in files such as status and io.
std::string_view field(std::string_view text, std::string_view key);

// From /proc/loadavg.
std::optional<int> last_tid_handed_out(const Descriptor& loadavg);

// As in "0-3,8".
std::set<int> parse_cpu_list(std::string_view text);

// From a timens_offsets file.
std::optional<Duration> parse_monotonic_offset(std::string_view text);
// How far rsvp's time namespace has put its monotonic clock ahead of the kernel's.
Duration own_monotonic_offset();

// One of the CAP_* numbers.
bool has_own_capability(unsigned capability);

// The kernel marks the path of a file that has been deleted or replaced.
std::string_view without_deleted_mark(std::string_view path);

// The words of a cmdline file.
std::vector<std::string> parse_arguments(std::string_view text);

// From a status as wait() gives it.
ExitStatus to_exit_status(int wait_status);

struct Stat {
  std::string name;
  ThreadState state = ThreadState::Unknown;
  Pid parent;
  bool is_kernel_thread = false;
  bool is_io_worker = false;
  std::uint64_t minor_faults = 0;
  std::uint64_t major_faults = 0;
  Duration user_time{};
  Duration system_time{};
  Resources ended_children;
  std::uint32_t threads = 0;
  std::uint64_t started_at_tick = 0;
  int last_cpu = -1;
  int wait_status = 0;
};

std::optional<Stat> parse_stat(std::string_view text);

// /proc/PID, or that of another thread once the main thread has exited and taken its view of the process.
Descriptor open_living_thread(const Descriptor& process);

}  // namespace rsvp::procfs
