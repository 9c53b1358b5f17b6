#pragma once

#include <memory>
#include <string>

#include "platform/files/files.h"
#include "symbols/code_names.h"

namespace rsvp {

struct BinaryToName {
  MappedFile bytes;
  std::string path;  // as the target sees it; separate debug files are looked for beside it
  std::string name;  // for unnamed code, as in libfoo.so+0x1a40
  FileTree tree;     // the target's
};

// Answers from the symbol tables at first, and with inlined functions and lines after learn_more().
std::unique_ptr<CodeNames> names_of_binary(BinaryToName binary);

}  // namespace rsvp
