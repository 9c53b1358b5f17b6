#pragma once

#include <memory>
#include <string>

#include "symbols/binary_code.h"

namespace rsvp {

struct AtosUse {
  std::string program = "/usr/bin/atos";
  // It reads the debug data anew each time, so it rests for so many times as long as it ran.
  int back_off_factor = 9;
};

// As code_of_binary(), with a say in how atos is used.
std::unique_ptr<BinaryCode> code_of_macho(BinaryToName binary, AtosUse atos);

}  // namespace rsvp
