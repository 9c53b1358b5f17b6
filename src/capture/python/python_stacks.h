#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "capture/process/loaded_binaries.h"
#include "capture/python/code_objects.h"
#include "capture/python/gil.h"
#include "capture/unwind/unwinder.h"

namespace rsvp {

// Puts one process's Python frames among its native ones. Those of the interpreter itself stay, but at
// locations that are marked as hidden.
class PythonStacks {
 public:
  PythonStacks(const Process& process, Modules& modules) : process_(process), modules_(modules) {}

  // Null for none, as after an exec. The binary has a Python that can be read.
  void set_interpreter(std::shared_ptr<const LoadedBinary> binary);
  const std::shared_ptr<const LoadedBinary>& interpreter() const { return binary_; }
  std::optional<PythonRuntime> runtime() const;

  // For a stack that is kept for later.
  void read_names(Tid tid, const ScriptStack& script);

  // `frames` are those of `native`, root first. False, and no change, if the two stacks do not fit together.
  // A crash `shows_innermost` of the interpreter's frames.
  bool merge(Tid tid, const Unwound& native, const ScriptStack& script, bool shows_innermost,
             std::vector<LocationId>& frames);

  // Null without an interpreter.
  PythonGil* gil() { return gil_ ? &*gil_ : nullptr; }
  // Ends the stack of a thread that waits for it with [GIL], in place of the calls that do so.
  void end_with_gil(const Unwound& native, bool has_script, std::vector<LocationId>& frames);

  // What the threading module calls the thread, if it has started it. The thread may have ended since.
  std::optional<std::string> thread_name(Tid tid, const ScriptStack& script);

 private:
  struct NativeFrame {
    LocationId hidden;  // none unless it is the interpreter's
    bool evaluates = false;
  };

  const PythonInterpreter& python() const { return *binary_->searched->python; }
  PythonObjects objects(Tid tid) const { return live_objects(process_, tid, python().version); }
  NativeFrame look_at(const UnwoundFrame& frame);
  bool is_generated_by_interpreter(const Unwound& native, std::size_t index);

  const Process& process_;
  Modules& modules_;
  std::shared_ptr<const LoadedBinary> binary_;
  SharedModule module_;
  std::optional<PythonCodeObjects> codes_;
  FlatIndex<NativeFrame> native_frames_;  // by location
  std::optional<PythonGil> gil_;
};

}  // namespace rsvp
