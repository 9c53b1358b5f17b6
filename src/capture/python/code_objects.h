#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "capture/process/modules.h"
#include "capture/python/line_table.h"
#include "capture/python/objects.h"

namespace rsvp {

struct PythonCode {
  std::string name;
  std::string file;
  std::int32_t first_line = 0;
  PythonLineTable lines;
  FlatIndex<LocationId> locations;  // by line

  bool starts_a_thread() const {
    return name.ends_with("_bootstrap") && (file.ends_with("/threading.py") || file == "<frozen threading>");
  }
  // From 3.13 on, such a frame stands between a class's caller and its __init__. Tracebacks leave it out.
  bool is_trampoline() const { return name == "__init__" && file == name; }
};

// The code objects of one process that its stacks have passed through. Each is read once.
class PythonCodeObjects {
 public:
  PythonCodeObjects(const Process& process, Modules& modules) : process_(process), modules_(modules) {}

  // From the stack's copies, or else from `live`. Null if it is in neither. Good until the next call.
  PythonCode* find(const ScriptStack::Entry& frame, const ScriptStack& stack, const PythonObjects& live);
  LocationId location(PythonCode& code, const ScriptStack::Entry& frame, const PythonVersion& version);

 private:
  struct SourceFile;

  std::function<void(NamedFrame&)> qualifier_for(const PythonCode& code);

  const Process& process_;
  Modules& modules_;
  std::map<std::pair<Address, std::uint32_t>, PythonCode> codes_;  // by address and guard
  std::map<std::string, std::shared_ptr<SourceFile>> sources_;
};

}  // namespace rsvp
