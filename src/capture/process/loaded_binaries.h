#pragma once

#include <map>
#include <memory>
#include <vector>

#include "capture/heap/allocators.h"
#include "capture/process/modules.h"
#include "capture/python/interpreter.h"
#include "platform/process/process.h"
#include "symbols/binary_file.h"

namespace rsvp {

// A binary and what has been found in it. All processes that map it share this.
struct SearchedBinary {
  std::unique_ptr<const BinaryFile> file;
  std::optional<std::vector<std::pair<std::string, CodeRange>>> known_calls;
  std::map<std::string, std::vector<CodeRange>> named_functions;
  std::optional<BinaryAllocator> allocator;
  bool was_searched_for_python = false;
  std::optional<PythonInterpreter> python;
  std::optional<MappedFile> unreleased;  // its bytes, until the first searches are over
};

// An executable or library, where the target has it.
struct LoadedBinary {
  CodeMapping mapping;  // one of its executable ranges
  std::shared_ptr<SearchedBinary> searched;
  std::uint64_t load_bias = 0;
  const BinaryFile* file = searched->file.get();

  Address address_of(ModuleAddress address) const { return {address.value + load_bias}; }
};

// Tracks the loaded binaries, in which markers and probed functions are searched for.
class LoadedBinaries {
 public:
  using List = std::vector<std::shared_ptr<const LoadedBinary>>;

  LoadedBinaries(const Process& process, Modules& modules) : process_(process), modules_(modules) {}

  // An exec unloads all. A library can be gone for long before this learns of it.
  struct Changes {
    List unloaded;
    List loaded;
  };
  Changes update(const std::vector<CodeMapping>& mappings);

  const List& all() const { return all_; }

 private:
  std::shared_ptr<const LoadedBinary> open(const CodeMapping& mapping) const;
  std::shared_ptr<SearchedBinary> read(const CodeMapping& mapping) const;

  const Process& process_;
  Modules& modules_;
  List all_;
};

}  // namespace rsvp
