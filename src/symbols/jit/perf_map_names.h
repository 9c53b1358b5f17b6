#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "platform/files/files.h"
#include "symbols/code_names.h"

namespace rsvp {

// Names that a JIT compiler lists in a perf map file, which need not exist yet. Addresses are the target's
// own. Anyone can write to /tmp, so the file counts only if it belongs to `owner` or to root.
std::unique_ptr<CodeNames> names_of_perf_map(FileTree tree, std::string path, std::uint32_t owner);

}  // namespace rsvp
