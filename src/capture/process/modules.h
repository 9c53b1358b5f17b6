#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <unordered_map>

#include "base/flat_index.h"
#include "capture/naming/jit_code.h"
#include "capture/naming/mapped_build.h"
#include "capture/naming/namer.h"
#include "capture/process/event_buffer.h"
#include "platform/process/process.h"
#include "platform/sources/kernel_symbols.h"
#include "platform/sources/record.h"
#include "symbols/unwind/unwind_table.h"

namespace rsvp {

struct SearchedBinary;

struct LoadedModule {
  enum class Kind : std::uint8_t {
    Binary,
    Unopened,  // its file could not be opened: a copy from memory is tried when it is first needed
    Jit,
    Kernel,
    Overwritten,  // its file may have held another build by the time that it was read
    Opaque,       // nothing can be known about its code
  };

  Kind kind = Kind::Opaque;
  Module description;
  ModuleId id;  // none until its first location
  std::unique_ptr<UnwindTable> unwind_table;
  std::optional<MappedFile> bytes_for_naming;
  FlatIndex<LocationId> locations;
  FlatIndex<UnwindRule> rules;
  std::string architecture;
  std::shared_ptr<SearchedBinary> searched;  // once LoadedBinaries has needed it
  FileStatus file_status;
  std::optional<MappedBuild> build;
  Timestamp written_by;  // of one that is overwritten: its file has had the present bytes since then
  bool is_ready = false;
  bool is_copied = false;
};

using SharedModule = std::shared_ptr<LoadedModule>;

// The kernel and its modules share one list, which the first to need it reads.
using SharedKernelSymbols = std::shared_ptr<std::optional<KernelSymbols>>;

// The binaries that the session's processes have had mapped, and the locations seen in them. One that many
// processes map is read once. A file is opened as soon as it is mapped, since a rebuild may replace it at any
// time, and is introduced when a stack first reaches it.
class Modules {
 public:
  Modules(EventBuffer& events, Namer& namer, bool reads_system_dwarf = true)
      : events_(events), namer_(namer), reads_system_dwarf_(reads_system_dwarf) {}

  // `mapped_at`, if known, guards against a file that has been written since.
  SharedModule of(const Process& process, const CodeMapping& mapping,
                  std::optional<Timestamp> mapped_at = {});
  // Whether its file now holds another build, which a mapping that looks the same may have loaded.
  static bool is_overwritten(const Process& process, const LoadedModule& module, const CodeMapping& mapping);
  // Call before using a module's unwind table.
  void make_ready(const Process& process, LoadedModule& module, const CodeMapping& mapping);

  LocationId location(const Process& process, LoadedModule& module, ModuleAddress address);
  // A second location for the same address, with Location::is_hidden.
  LocationId hidden_location(const Process& process, LoadedModule& module, ModuleAddress address);
  // A line of a script. Processes that run the same file share it. `complete` may be null.
  LocationId script_location(const Process& process, NamedFrame frame,
                             std::function<void(NamedFrame&)> complete);
  // By the location that the unwinder knows.
  bool is_generated(LocationId location) const { return jit_sites_.find(location.value) != nullptr; }
  // JIT code reuses addresses, so this replaces its locations with those for the time of the stack.
  void date_jit_frames(const Process& process, std::span<LocationId> frames, Timestamp time);
  LocationId unknown_location(const Process& process);
  // A frame that stands for no code, such as [exec] for the user stack of a thread that has none.
  LocationId placeholder(const Process& process, std::string_view name);
  LocationId kernel_location(const Process& process, Address address);

  std::size_t size() const { return modules_.size(); }
  // Closes those that no process has mapped, and that no stack has reached.
  void forget_unused();

  // For a process that has ended: names its generated code.
  void forget(Pid process);

  // Call it before the events are sent, since it may add warnings.
  NamingWork take_naming_work(bool is_last);

 private:
  struct JitModule {
    explicit JitModule(const Process& process) : code(process) {}

    JitCode code;
    SharedModule module;
  };
  struct JitSite {
    JitModule* jit = nullptr;
    ModuleAddress address;
    bool is_id_taken = false;
  };

  SharedModule pseudo_module(const std::string& path, LoadedModule::Kind kind, Module::Kind shown_as);
  JitModule& jit_module(const Process& process);
  SharedModule file_module(const Process& process, const CodeMapping& mapping,
                           std::optional<Timestamp> mapped_at);
  SharedModule known_build(const std::string& key) const;
  void take_jit_names(JitModule& jit, bool is_last);
  SharedModule latest_build(const CodeMapping& mapping) const;
  void close_earlier_builds(const std::string& path);
  void copy_if_overwritable(const Process& process, LoadedModule& module, const CodeMapping& mapping);
  LocationFound new_location(ModuleId module, ModuleAddress address, bool is_hidden = false);
  void introduce(const Process& process, LoadedModule& module);

  EventBuffer& events_;
  Namer& namer_;
  bool reads_system_dwarf_;
  // By path, inode, size, time and build id, because a file can be overwritten in place.
  std::map<std::tuple<std::string, std::uint64_t, FileStatus, std::string>, SharedModule> modules_;
  // Those with a build id: by their file, so that it need not be opened again, and by that id.
  std::unordered_map<std::string, std::weak_ptr<LoadedModule>> builds_;
  std::unordered_map<std::string, LoadedModule> scripts_;  // by path
  std::size_t copied_bytes_ = 0;
  std::map<Pid, JitModule> jit_modules_;
  FlatIndex<JitSite> jit_sites_;  // by the location that the unwinder knows
  std::optional<std::vector<KernelModule>> kernel_modules_;
  SharedKernelSymbols kernel_symbols_ = std::make_shared<std::optional<KernelSymbols>>();
  FlatIndex<LocationId> kernel_locations_;
  NamingWork naming_work_;
  ModuleId next_module_{0};
  LocationId next_location_ = kFirstLocation;
};

}  // namespace rsvp
