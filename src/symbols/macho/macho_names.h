#pragma once

#include <memory>
#include <string>

#include "symbols/binary_code.h"

namespace rsvp {

struct AtosUse {
  std::string program = "/usr/bin/atos";
  // Each run rereads the debug data, so the next one waits this many times as long as the last took.
  int back_off_factor = 9;
};

// As code_of_binary(), with options for atos.
std::unique_ptr<BinaryCode> code_of_macho(BinaryToName binary, AtosUse atos);

}  // namespace rsvp
