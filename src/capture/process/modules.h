#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>

#include "base/flat_index.h"
#include "capture/naming/namer.h"
#include "capture/process/event_buffer.h"
#include "platform/process/process.h"
#include "platform/sources/kernel_symbols.h"
#include "symbols/unwind/unwind_table.h"

namespace rsvp {

struct LoadedModule {
  enum class Kind : std::uint8_t {
    Binary,
    Unopened,  // its file could not be opened: a copy from memory is tried when it is first needed
    Jit,
    Kernel,
    Opaque,  // nothing can be known about its code
  };

  Kind kind = Kind::Opaque;
  Module description;
  ModuleId id;  // none until its first location
  std::unique_ptr<UnwindTable> unwind_table;
  std::optional<MappedFile> bytes_for_naming;
  FlatIndex<LocationId> locations;
};

using SharedModule = std::shared_ptr<LoadedModule>;

// The kernel and its modules share one list, which the first to need it reads.
using SharedKernelSymbols = std::shared_ptr<std::optional<KernelSymbols>>;

// The binaries that the session's processes have had mapped, and the locations seen in them. One that many
// processes map is read once. A file is opened as soon as it is mapped, since a rebuild may replace it at any
// time, and is introduced when a stack first reaches it.
class Modules {
 public:
  Modules(EventBuffer& events, Namer& namer) : events_(events), namer_(namer) {}

  SharedModule of(const Process& process, const CodeMapping& mapping);
  // Call before using a module's unwind table.
  void make_ready(const Process& process, LoadedModule& module, const CodeMapping& mapping);

  LocationId location(const Process& process, LoadedModule& module, ModuleAddress address);
  LocationId unknown_location(const Process& process);
  // Stands for the user stack of a thread that has none.
  LocationId kernel_worker_location(const Process& process);
  LocationId kernel_location(const Process& process, Address address);

  std::size_t size() const { return modules_.size(); }
  // Closes those that no process has mapped, and that no stack has reached.
  void forget_unused();

  NamingWork take_naming_work() { return std::exchange(naming_work_, {}); }

 private:
  // `owner` is set for code that is private to one process.
  SharedModule pseudo_module(const std::string& path, LoadedModule::Kind kind, Module::Kind shown_as,
                             Pid owner = {});
  SharedModule file_module(const Process& process, const CodeMapping& mapping);
  void introduce(const Process& process, LoadedModule& module);

  EventBuffer& events_;
  Namer& namer_;
  // By path, inode, size, time and build id, because a file can be overwritten in place.
  std::map<std::tuple<std::string, std::uint64_t, std::uint64_t, std::int64_t, std::string>, SharedModule>
      modules_;
  std::optional<std::vector<KernelModule>> kernel_modules_;
  SharedKernelSymbols kernel_symbols_ = std::make_shared<std::optional<KernelSymbols>>();
  FlatIndex<LocationId> kernel_locations_;
  NamingWork naming_work_;
  ModuleId next_module_{0};
  LocationId next_location_ = kFirstLocation;
};

}  // namespace rsvp
