#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/address.h"
#include "model/warning.h"
#include "symbols/demangle/symbol_name.h"

namespace rsvp {

// One level of an address's inline chain.
struct NamedFrame {
  // Within a module, equal for the same function and only for it: inlined or not, hot part, cold part or
  // clone. The function that holds an address keeps its identity when debug data is loaded.
  std::string identity;
  std::string name;  // without template and function parameters
  std::string full_name;
  bool unnamed = false;  // the name is only a place, such as libfoo.so+0x1a40
  std::string file;      // empty without line information
  std::uint32_t line = 0;
};

inline NamedFrame frame_named(std::string identity, FunctionName name) {
  return {
      .identity = std::move(identity), .name = std::move(name.name), .full_name = std::move(name.full_name)};
}

// Names the code of one module. It belongs to one thread, and any call may take long.
class CodeNames {
 public:
  virtual ~CodeNames() = default;

  // The real (not inlined) function, then those inlined into it. Empty for an unknown address.
  virtual std::vector<NamedFrame> frames_at(ModuleAddress address) = 0;

  // Loads what is slow to read or has arrived since: debug data, or a download.
  // It is cheap when there is nothing new. True if addresses should be looked up again.
  virtual bool learn_more() = 0;

  // The run is ending, so the next learn_more() must not defer any work.
  virtual void stop_deferring() {}

  // Whether learn_more() is waiting for a download.
  virtual bool is_downloading() const { return false; }

  // Problems since the last call.
  virtual std::vector<Warning> take_warnings() { return {}; }
};

}  // namespace rsvp
