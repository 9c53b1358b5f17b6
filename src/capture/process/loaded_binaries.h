#pragma once

#include <memory>
#include <vector>

#include "platform/process/process.h"
#include "symbols/binary_file.h"

namespace rsvp {

// An executable or library, where the target has it.
struct LoadedBinary {
  CodeMapping mapping;  // one of its executable ranges
  std::unique_ptr<const BinaryFile> file;
  std::uint64_t load_bias = 0;

  Address address_of(ModuleAddress address) const { return {address.value + load_bias}; }
};

// Tracks the loaded binaries, in which markers and probed functions are searched for.
class LoadedBinaries {
 public:
  using List = std::vector<std::shared_ptr<const LoadedBinary>>;

  explicit LoadedBinaries(const Process& process) : process_(process) {}

  // An exec unloads all. A library can be gone for long before this learns of it.
  struct Changes {
    List unloaded;
    List loaded;
  };
  Changes update(const std::vector<CodeMapping>& mappings);

  const List& all() const { return all_; }

 private:
  std::shared_ptr<const LoadedBinary> open(const CodeMapping& mapping) const;

  const Process& process_;
  List all_;
};

}  // namespace rsvp
