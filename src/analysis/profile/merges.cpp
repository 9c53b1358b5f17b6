#include "analysis/profile/merges.h"

#include <algorithm>

#include "base/text.h"

namespace rsvp {
namespace {

// A library that lies outside the system's folders has been built or shipped with the program.
bool is_own_module(const Snapshot& snapshot, ModuleId id) {
  const Module& module = snapshot[id];
  return snapshot.is_program(id) || module.kind == Module::Kind::Jit || is_own_script(module) ||
         (module.kind == Module::Kind::File && !is_packaged_path(module.path) && !is_part_of_python(module));
}

std::vector<bool> foreign_functions(const Snapshot& snapshot) {
  std::vector<bool> is_own(snapshot.modules.size());
  for (std::size_t i = 0; i < is_own.size(); ++i) is_own[i] = is_own_module(snapshot, ModuleId::at(i));
  std::vector<bool> foreign(snapshot.functions.size());
  for (std::size_t i = 0; i < foreign.size(); ++i) {
    const ModuleId module = snapshot.functions[i].module;
    foreign[i] =
        module && (!is_own[module.value] || snapshot.function_classes[i].role == FunctionRole::Runtime);
  }

  // What a library's header defines is compiled into the program, but is still the library's.
  std::vector<bool> is_header(snapshot.files.size());
  for (std::size_t i = 0; i < is_header.size(); ++i)
    is_header[i] =
        is_packaged_path(snapshot.files[i]) && snapshot.files[i].find("/include/") != std::string::npos;
  for (const Location& location : snapshot.locations) {
    for (const SourceFrame& frame : location.frames) {
      if (frame.file && is_header[frame.file.value]) foreign[frame.function.value] = true;
    }
  }
  return foreign;
}

}  // namespace

Merges::Merges(const Snapshot& snapshot, const Query& query) : merged_(snapshot.functions.size()) {
  if (query.only_own_code) merged_ = foreign_ = foreign_functions(snapshot);
  for (const FunctionId function : query.merged) {
    if (function.value < merged_.size()) merged_[function.value] = true;
  }
  for (const std::string& name : query.merged_names) {
    for (std::size_t i = 0; i < merged_.size(); ++i)
      merged_[i] = merged_[i] || matches(snapshot.functions[i], name);
  }
  if (query.merges_libraries) {
    for (std::size_t i = 0; i < merged_.size(); ++i) {
      const ModuleId module = snapshot.functions[i].module;
      merged_[i] = merged_[i] || (module && !snapshot.is_program(module) && !is_own_script(snapshot[module]));
    }
  }
  is_empty_ = std::ranges::find(merged_, true) == merged_.end();
  // Otherwise every block would belong to operator new, or to the inside of a container.
  if (!query.measure().is_of_blocks) return;
  foreign_.resize(merged_.size());
  for (std::size_t i = 0; i < merged_.size(); ++i) {
    if (snapshot.function_classes[i].role == FunctionRole::Runtime) merged_[i] = foreign_[i] = true;
  }
}

FunctionId stand_in_for(const Snapshot& snapshot, StackId stack) {
  FunctionId function = snapshot.frames_of(stack).front().function;
  for (; stack; stack = snapshot[stack].parent) {
    const FunctionId outer = snapshot.frames_of(stack).front().function;
    if (outer >= kFirstFunction && snapshot.class_of(outer).role != FunctionRole::Runtime) function = outer;
  }
  return function;
}

}  // namespace rsvp
