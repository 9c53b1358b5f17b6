#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "model/code.h"

namespace rsvp {

struct SourceText {
  std::vector<std::string> lines;  // printable UTF-8 with tabs expanded; line 1 is at index 0
  std::string warning;             // not found, unreadable, or newer than the binary; with the fix
};

// Finds a source file by the path in a module's debug data. It never returns null, and may block on the disk.
using SourceReader =
    std::function<std::shared_ptr<const SourceText>(const std::string& path, const Module& module)>;

}  // namespace rsvp
