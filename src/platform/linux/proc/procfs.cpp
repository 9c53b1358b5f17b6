#include "platform/linux/proc/procfs.h"

#include <dirent.h>
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>
#include <cstring>

namespace rsvp::procfs {
namespace {

ThreadState state_from(char letter) {
  switch (letter) {
    case 'R':
      return ThreadState::Running;
    case 'S':
    case 'I':
      return ThreadState::Sleeping;
    case 'D':
      return ThreadState::DiskWait;
    case 'T':
    case 't':
      return ThreadState::Stopped;
    case 'Z':
    case 'X':
      return ThreadState::Ended;
    default:
      return ThreadState::Unknown;
  }
}

Duration from_ticks(std::uint64_t ticks) {
  static const Duration tick = Duration(std::chrono::seconds(1)) / sysconf(_SC_CLK_TCK);
  return tick * static_cast<std::int64_t>(ticks);
}

}  // namespace

Descriptor open_directory(const std::string& path, int parent) {
  return Descriptor(openat(parent, path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

Descriptor open_file(const std::string& path, int parent) {
  return Descriptor(openat(parent, path.c_str(), O_RDONLY | O_CLOEXEC));
}

std::string read(const std::string& path, int parent) {
  std::string text;
  const Descriptor file = open_file(path, parent);
  if (!file) return text;
  std::array<char, 4096> buffer;
  for (ssize_t count = 0; (count = ::read(file.get(), buffer.data(), buffer.size())) > 0;) {
    text.append(buffer.data(), static_cast<std::size_t>(count));
  }
  return text;
}

std::string read_link(const std::string& path, int parent) {
  std::array<char, PATH_MAX> buffer;
  const ssize_t count = readlinkat(parent, path.c_str(), buffer.data(), buffer.size());
  return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))};
}

std::string_view reread(const Descriptor& file, std::span<char> buffer) {
  const ssize_t count = pread(file.get(), buffer.data(), buffer.size(), 0);
  return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))};
}

std::vector<int> numbered_entries(const std::string& path, int parent) {
  std::vector<int> numbers;
  const Descriptor directory = open_directory(path, parent);
  alignas(dirent64) std::array<char, 32768> buffer;
  for (ssize_t size = 0; (size = getdents64(directory.get(), buffer.data(), buffer.size())) > 0;) {
    for (ssize_t offset = 0; offset < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(buffer.data() + offset);
      if (const std::uint64_t number = to_number(entry->d_name)) numbers.push_back(static_cast<int>(number));
      offset += entry->d_reclen;
    }
  }
  return numbers;
}

std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), taken.size() + 1));
  return taken;
}

std::uint64_t to_number(std::string_view word, int base) {
  if (base == 16 && word.starts_with("0x")) word.remove_prefix(2);
  std::uint64_t number = 0;
  std::from_chars(word.begin(), word.end(), number, base);
  return number;
}

std::string_view field(std::string_view text, std::string_view key) {
  for (std::size_t at = text.find(key); at != std::string_view::npos; at = text.find(key, at + 1)) {
    std::string_view rest = text.substr(at + key.size());
    if ((at > 0 && text[at - 1] != '\n') || rest.size() < 2 || rest[0] != ':') continue;
    rest.remove_prefix(2);
    return rest.substr(0, rest.find('\n'));
  }
  return {};
}

std::optional<int> last_tid_handed_out(const Descriptor& loadavg) {
  std::array<char, 128> buffer;
  const std::string_view text = reread(loadavg, buffer);
  const std::uint64_t tid = to_number(text.substr(text.rfind(' ') + 1));
  return tid > 0 ? std::optional(static_cast<int>(tid)) : std::nullopt;
}

std::set<int> parse_cpu_list(std::string_view text) {
  std::set<int> cpus;
  for (std::string_view list = take_word(text); !list.empty();) {
    const std::string_view range = take_until(list, ',');
    const std::uint64_t last = to_number(range.substr(range.find('-') + 1));
    for (std::uint64_t cpu = to_number(range); cpu <= last; ++cpu) cpus.insert(static_cast<int>(cpu));
  }
  return cpus;
}

std::optional<Duration> parse_monotonic_offset(std::string_view text) {
  if (take_word(text) != "monotonic") return std::nullopt;
  const std::string_view word = take_word(text);
  std::int64_t seconds = 0;
  std::from_chars(word.begin(), word.end(), seconds);
  return std::chrono::seconds(seconds) + Duration(to_number(take_word(text)));
}

Duration own_monotonic_offset() {
  // The file describes the children's namespace, which older kernels do not enter at an exec.
  if (read_link("/proc/self/ns/time") != read_link("/proc/self/ns/time_for_children")) return {};
  return parse_monotonic_offset(read("/proc/self/timens_offsets")).value_or(Duration{});
}

bool has_own_capability(unsigned capability) {
  return (to_number(field(read("/proc/self/status"), "CapEff"), 16) >> capability & 1U) != 0;
}

std::string_view without_deleted_mark(std::string_view path) {
  constexpr std::string_view kMark = " (deleted)";
  return path.ends_with(kMark) ? path.substr(0, path.size() - kMark.size()) : path;
}

std::vector<std::string> parse_arguments(std::string_view text) {
  std::vector<std::string> arguments;
  while (!text.empty()) arguments.emplace_back(take_until(text, '\0'));
  return arguments;
}

ExitStatus to_exit_status(int wait_status) {
  if (WIFEXITED(wait_status)) return {.code = WEXITSTATUS(wait_status)};
  const char* name = sigabbrev_np(WTERMSIG(wait_status));
  return {.signal = WTERMSIG(wait_status),
          .signal_name = name != nullptr ? fmt::format("SIG{}", name) : "real-time"};
}

std::optional<Stat> parse_stat(std::string_view text) {
  // The name can hold anything, parentheses too, but nothing after it can.
  const std::size_t open = text.find('(');
  const std::size_t close = text.rfind(')');
  if (open == std::string_view::npos || close == std::string_view::npos || close < open) return std::nullopt;

  std::string_view rest = text.substr(close + 1);
  std::array<std::string_view, 53> words;  // numbered as in proc(5)
  for (std::size_t i = 3; i < words.size(); ++i) words[i] = take_word(rest);
  if (words[22].empty()) return std::nullopt;

  constexpr std::uint64_t kKernelThreadFlag = 0x200000;
  constexpr std::uint64_t kIoWorkerFlag = 0x10;
  return Stat{.name = std::string(text.substr(open + 1, close - open - 1)),
              .state = state_from(words[3][0]),
              .parent = Pid::at(to_number(words[4])),
              .is_kernel_thread = (to_number(words[9]) & kKernelThreadFlag) != 0,
              .is_io_worker = (to_number(words[9]) & kIoWorkerFlag) != 0,
              .minor_faults = to_number(words[10]),
              .major_faults = to_number(words[12]),
              .user_time = from_ticks(to_number(words[14])),
              .system_time = from_ticks(to_number(words[15])),
              .ended_children = {.cpu_time = from_ticks(to_number(words[16]) + to_number(words[17])),
                                 .user_time = from_ticks(to_number(words[16])),
                                 .system_time = from_ticks(to_number(words[17])),
                                 .minor_faults = to_number(words[11]),
                                 .page_ins = to_number(words[13])},
              .threads = static_cast<std::uint32_t>(to_number(words[20])),
              .started_at_tick = to_number(words[22]),
              .last_cpu = static_cast<int>(to_number(words[39])),
              .wait_status = static_cast<int>(to_number(words[52]))};
}

Descriptor open_living_thread(const Descriptor& process) {
  const auto has_memory = [](const Descriptor& thread) { return to_number(read("statm", thread.get())) > 0; };
  if (has_memory(process)) return open_directory(".", process.get());
  for (const int tid : numbered_entries("task", process.get())) {
    // Unlike /proc/PID/task/TID, the unlisted /proc/TID has map_files.
    Descriptor thread = open_directory(fmt::format("/proc/{}", tid));
    if (has_memory(thread)) return thread;
  }
  return {};
}

}  // namespace rsvp::procfs
