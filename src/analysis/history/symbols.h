#pragma once

#include <string>

#include "analysis/history/function_class.h"
#include "analysis/history/runtime.h"
#include "model/code.h"
#include "model/sampling.h"
#include "model/stack_table.h"

namespace rsvp {

// Every history has these rows: for stacks that are too many to keep, and for time without a stack.
inline constexpr StackId kTrimmedStack{0};
inline constexpr StackId kNoStack{1};

// What the ids of code and stacks stand for. Names are printable; paths stay raw, to open files with.
struct Symbols {
  PagedVector<Module, 64> modules;
  PagedVector<Runtime> module_runtimes;
  PagedVector<bool> executables;  // by module: whether some process ran it
  PagedVector<Function, 64> functions;
  PagedVector<FunctionClass> function_classes;
  PagedVector<std::string, 64> files;
  PagedVector<Location, 64> locations;
  PagedVector<StackEnd> stack_ends;  // by location: why the latest incomplete stack that ended there did so
  PagedVector<std::string, 64> objects;
  StackRows stacks;
  // The same stacks with the hidden locations, or without them while `stacks` shows them. See ShownStacks.
  StackRows other_stacks;
  bool shows_interpreter = false;

  bool has_interpreter() const { return !other_stacks.empty(); }

  const Module& operator[](ModuleId id) const { return modules[id.value]; }
  const Function& operator[](FunctionId id) const { return functions[id.value]; }
  const std::string& operator[](FileId id) const { return files[id.value]; }
  const std::string& operator[](ObjectId id) const { return objects[id.value]; }
  const Location& operator[](LocationId id) const { return locations[id.value]; }
  const StackRow& operator[](StackId id) const { return stacks[id.value]; }

  // The inline chain at the stack's innermost location.
  const std::vector<SourceFrame>& frames_of(StackId id) const { return (*this)[(*this)[id].location].frames; }
  const FunctionClass& class_of(FunctionId id) const { return function_classes[id.value]; }
  // Of its real function, not of those inlined there.
  const FunctionClass& class_of(LocationId id) const { return class_of((*this)[id].frames.front().function); }

  Runtime runtime_of(ModuleId id) const { return module_runtimes[id.value]; }
  StackEnd end_of_stacks_at(LocationId id) const {
    return id.value < stack_ends.size() ? stack_ends[id.value] : StackEnd::Entry;
  }

  // Empty for placeholders such as [trimmed].
  std::string module_name_of(FunctionId id) const {
    const ModuleId module = (*this)[id].module;
    return module ? (*this)[module].name : std::string();
  }
};

// Root first, inlined ones included.
inline std::vector<FunctionId> functions_of(const Symbols& symbols, StackId stack) {
  std::vector<FunctionId> functions;
  for (const LocationId location : locations_of(symbols.stacks, stack)) {
    for (const SourceFrame& frame : symbols[location].frames) functions.push_back(frame.function);
  }
  return functions;
}

}  // namespace rsvp
