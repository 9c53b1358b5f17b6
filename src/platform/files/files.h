#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "platform/descriptor.h"

namespace rsvp {

struct FileStatus {
  std::uint64_t size = 0;
  std::chrono::nanoseconds modified{};  // since 1970

  std::chrono::nanoseconds age() const {
    return std::chrono::system_clock::now().time_since_epoch() - modified;
  }
  auto operator<=>(const FileStatus&) const = default;
};

// A regular file, open for reading.
struct RegularFile {
  Descriptor descriptor;
  std::uint64_t size = 0;
  std::uint64_t inode = 0;
  std::uint32_t owner = 0;
  std::int64_t modified_at = 0;  // seconds since 1970

  // Empty, with errno set, if the descriptor is, or if it is that of another kind of file.
  static std::optional<RegularFile> from(Descriptor descriptor);

  // As it is now.
  FileStatus status() const;

  // Up to `limit` bytes from `offset` on.
  std::string read(std::uint64_t offset, std::size_t limit) const;
};

// The file tree as one process sees it. The target chooses the paths that are opened here, so nothing but a
// regular file ever is: opening a FIFO can hang, and opening a device can act on it.
class FileTree {
 public:
  FileTree() = default;  // rsvp's own
  explicit FileTree(Descriptor root);

  struct User {
    std::uint32_t uid = 0;
    std::uint32_t gid = 0;
  };
  // The same tree, in which root tries as this user what it is refused. A FUSE mount, such as an AppImage's,
  // admits only the user who made it, and NFS may give root no rights.
  FileTree also_as(User user) const {
    FileTree tree = *this;
    tree.user_ = user;
    return tree;
  }

  // Empty on failure, with errno set. Symbolic links do not lead out of another process's root.
  std::optional<RegularFile> open(const std::string& path) const;

  bool is_own() const { return root_ == nullptr; }

 private:
  std::shared_ptr<const Descriptor> root_;
  std::optional<User> user_;
};

// A private, writable view of a file's bytes, or a copy of some. If the file shrinks meanwhile, the pages
// that are gone read as zeros rather than raising SIGBUS. Copies of the object share the view.
class MappedFile {
 public:
  // From an offset that is a multiple of the page size.
  static std::optional<MappedFile> map(const RegularFile& file, std::uint64_t offset = 0);
  static std::optional<MappedFile> copy_of(std::span<const std::byte> bytes);

  std::span<std::byte> bytes() const { return {start_.get(), start_ ? size_ : 0}; }
  // Takes the pages that have been read out of rsvp's memory, until they are read again. It undoes any
  // writes, and does nothing to a copy.
  void release_pages() const;
  std::uint64_t offset_in_file() const { return offset_; }

 private:
  explicit MappedFile(std::span<std::byte> bytes, std::uint64_t offset = 0);

  std::shared_ptr<std::byte> start_;
  std::size_t size_;
  std::uint64_t offset_;
  bool is_copy_ = false;
};

}  // namespace rsvp
