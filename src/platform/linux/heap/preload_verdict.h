#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

// Whether a program can take the preloaded sampler. rsvp asks before a launch, and the sampler before each
// exec, so this allocates nothing and is async-signal-safe.
namespace rsvp {

struct FileIdentity {
  std::uint64_t device;
  std::uint64_t inode;

  bool operator==(const FileIdentity&) const = default;
};

// Both are 0 unless it is a regular file that this process may read.
FileIdentity identity_of_readable(const char* path);

// Of the calling process, for whose C library the sampler is built.
const char* path_of_own_loader();

// The first three name the library to preload. Each exports only what the program's allocator has, since
// programs look for such functions to tell which allocator they have.
enum class PreloadVerdict : std::uint8_t {
  MallocOnly,
  WithOperatorNew,  // tcmalloc and mimalloc, whose operator new does not call malloc
  WithJemalloc,
  Static,
  OtherLoader,  // another CPU, or another C library
  GrantsRights,
  Sanitizer,
  OwnAllocator,
  Unreadable,
  TightLimit,  // on its address space, of which the sampler would take a notable part
};
inline constexpr std::size_t kLibraryCount = 3;

// A script is judged by its interpreter. `preloaded` is the value of LD_PRELOAD that the program will have.
PreloadVerdict judge_for_preload(const char* path, std::string_view preloaded, FileIdentity loader);

}  // namespace rsvp
