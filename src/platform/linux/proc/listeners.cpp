#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <set>

#include "platform/linux/proc/process_handles.h"
#include "platform/linux/proc/procfs.h"

namespace rsvp {
namespace {

constexpr std::size_t kDescriptorsSearched = 256;

// A table in /proc/PID/net, and how a listener's line looks there.
struct SocketTable {
  const char* path;
  std::string_view listening;  // the fourth word
  std::size_t inode_word;
  std::size_t pages;  // to read. TCP's listeners come first, and the kernel then walks no further
};
constexpr std::array kSocketTables{SocketTable{"net/tcp", "0A", 9, 1}, SocketTable{"net/tcp6", "0A", 9, 1},
                                   SocketTable{"net/unix", "00010000", 6, 32}};

bool lists_listener(int directory, const SocketTable& table, const std::set<std::uint64_t>& inodes) {
  const Descriptor file = procfs::open_file(table.path, directory);
  std::string text;
  for (std::size_t page = 0; page < table.pages; ++page) {
    std::array<char, 4096> buffer;
    const ssize_t bytes = read(file.get(), buffer.data(), buffer.size());
    if (bytes <= 0) break;
    text.append(buffer.data(), static_cast<std::size_t>(bytes));
  }
  for (std::string_view rest = text; !rest.empty();) {
    std::string_view line = procfs::take_until(rest, '\n');
    std::array<std::string_view, 10> words;
    for (std::string_view& word : words) word = take_word(line);
    if (words[3] == table.listening && inodes.contains(procfs::to_number(words.at(table.inode_word))))
      return true;
  }
  return false;
}

}  // namespace

bool Process::accepts_connections() const {
  constexpr std::string_view kSocket = "socket:[";
  if (!handles_) return false;
  const int directory = handles_->directory.get();
  std::vector<int> descriptors = procfs::numbered_entries("fd", directory);
  descriptors.resize(std::min(descriptors.size(), kDescriptorsSearched));
  std::set<std::uint64_t> inodes;
  for (const int descriptor : descriptors) {
    const std::string link = procfs::read_link(fmt::format("fd/{}", descriptor), directory);
    if (link.starts_with(kSocket))
      inodes.insert(procfs::to_number(std::string_view(link).substr(kSocket.size())));
  }
  return !inodes.empty() && std::ranges::any_of(kSocketTables, [&](const SocketTable& table) {
    return lists_listener(directory, table, inodes);
  });
}

}  // namespace rsvp
