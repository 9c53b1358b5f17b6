#pragma once

#include <chrono>
#include <string>

#include "model/source_text.h"
#include "platform/files/files.h"

namespace rsvp {

struct SourceSearch {
  FileTree target_tree;
  std::string executable;   // its path
  std::string search_path;  // the value of RSVP_SRC_PATH
  // How long a result is cached before the file is checked again.
  std::chrono::milliseconds recheck_after{2000};
  // For untrusted paths, as in a recording. A file is then read only if its name is that of source code,
  // or if it lies in an absolute folder of the search path.
  bool only_source_code = false;
  // Python files then count too. They often hold passwords, so this is for the screen and not for a file that
  // may be passed on.
  bool shows_scripts = false;
};

// The value of RSVP_SRC_PATH.
std::string source_search_path();

// Looks at the path in the debug data, then beside the executable, then along the search path. It reads with
// the invoking user's rights, caches in bounded memory, and may be called from any thread.
SourceReader make_source_reader(SourceSearch search);

}  // namespace rsvp
