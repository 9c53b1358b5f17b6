#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string_view>
#include <vector>

#include "platform/descriptor.h"
#include "platform/process/process.h"

// Files that exist only in memory. One that rsvp holds can be read after the process that made it has gone.
namespace rsvp {

class MemoryFile {
 public:
  // Empty for any other kind of file, since reading that might hang.
  static std::optional<MemoryFile> from(Descriptor descriptor);

  std::uint64_t inode() const { return inode_; }
  // False unless all could be read.
  bool read(std::uint64_t offset, std::span<std::byte> into) const;

 private:
  MemoryFile(Descriptor descriptor, std::uint64_t inode)
      : descriptor_(std::move(descriptor)), inode_(inode) {}

  Descriptor descriptor_;
  std::uint64_t inode_;
};

// These three need fewer rights than reading the process's memory does.
std::optional<MemoryFile> open_memory_file(const Process& process, int descriptor, std::string_view name);
std::vector<MemoryFile> open_memory_files(const Process& process, std::string_view name);
// The inodes of those that it has mapped; nothing if it is exiting.
std::optional<std::set<std::uint64_t>> mapped_memory_files(const Process& process, std::string_view name);

// Takes the files that the process sends to the abstract socket "<name>-<its pid>". Nothing comes if another
// rsvp has that name, or the process is in another network namespace.
class MemoryFileInbox {
 public:
  MemoryFileInbox(const Process& process, std::string_view name);

  std::vector<MemoryFile> take();

 private:
  Pid pid_;
  Descriptor listener_;
  std::vector<Descriptor> senders_;  // connected, and yet to send
};

}  // namespace rsvp
