#pragma once

#include <optional>
#include <string>

#include "platform/files/files.h"

namespace rsvp {

struct DsymSearch {
  std::optional<MappedFile> bytes;  // of the file that has the binary's UUID
  std::string path;                 // of that file, or else of one from another build, or empty
};

// Looks beside the binary, and beside each bundle that it is in.
DsymSearch find_dsym(const FileTree& tree, const std::string& binary_path, const std::string& uuid);

}  // namespace rsvp
