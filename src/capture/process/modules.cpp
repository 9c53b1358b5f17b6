#include "capture/process/modules.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "model/warn.h"
#include "platform/clock.h"
#include "platform/system.h"
#include "symbols/binary_code.h"
#include "symbols/binary_file.h"
#include "symbols/code_names.h"

namespace rsvp {
namespace {

constexpr std::size_t kMaxCopiedFileBytes = std::size_t{16} << 20U;
constexpr std::size_t kMaxCopiedBytes = std::size_t{64} << 20U;

// Addresses are the running kernel's own.
class KernelNames final : public CodeNames {
 public:
  explicit KernelNames(SharedKernelSymbols symbols) : symbols_(std::move(symbols)) {}

  std::vector<NamedFrame> frames_at(ModuleAddress address) override {
    if (!*symbols_) return {};
    const std::string name((*symbols_)->function_at({address.value}));
    if (name.empty()) return {};
    return {{.identity = name, .name = name, .full_name = name}};
  }

  // The list is read here, so that the target's own code gets its names first.
  bool learn_more() override {
    if (!*symbols_) *symbols_ = KernelSymbols::of_running_kernel();
    if (std::exchange(has_learned_, true)) return false;
    if ((*symbols_)->empty()) warnings_ = {warning("kernel_names_hidden")};
    return true;
  }

  std::vector<Warning> take_warnings() override { return std::exchange(warnings_, {}); }

 private:
  SharedKernelSymbols symbols_;
  bool has_learned_ = false;
  std::vector<Warning> warnings_;
};

// Unwinding and naming run on different threads. They can share the bytes, since the only ones that are ever
// written are the line tables, which unwinding does not read.
void adopt(LoadedModule& module, std::optional<MappedFile> bytes) {
  module.kind = bytes ? LoadedModule::Kind::Binary : LoadedModule::Kind::Opaque;
  if (!bytes) return;
  module.unwind_table = std::make_unique<UnwindTable>(*bytes);
  module.bytes_for_naming = std::move(bytes);
  module.description.build_id = module.unwind_table->build_id();
}

// Some JIT compilers map their code from shared memory.
bool is_shared_memory(const std::string& path) {
  return path.starts_with("/memfd:") || path.starts_with("/dev/zero") || path.starts_with("/SYSV") ||
         path.starts_with("/anon_hugepage");
}

}  // namespace

SharedModule Modules::of(const Process& process, const CodeMapping& mapping,
                         std::optional<Timestamp> mapped_at) {
  switch (mapping.kind) {
    case CodeMapping::Kind::File:
      return file_module(process, mapping, mapped_at);
    case CodeMapping::Kind::Kernel:
      return pseudo_module(mapping.path, LoadedModule::Kind::Unopened,
                           mapping.path.starts_with('/') ? Module::Kind::File : Module::Kind::System);
    case CodeMapping::Kind::Anonymous:
      break;
  }
  return jit_module(process).module;
}

SharedModule Modules::pseudo_module(const std::string& path, LoadedModule::Kind kind, Module::Kind shown_as) {
  SharedModule& module = modules_[{path, 0, {}, ""}];
  if (!module)
    module = std::make_shared<LoadedModule>(
        LoadedModule{kind, {.name = std::string(file_name_of(path)), .path = path, .kind = shown_as}});
  return module;
}

Modules::JitModule& Modules::jit_module(const Process& process) {
  JitModule& jit = jit_modules_.try_emplace(process.pid(), process).first->second;
  if (!jit.module)
    jit.module = std::make_shared<LoadedModule>(
        LoadedModule{LoadedModule::Kind::Jit, {.name = "[jit]", .path = "[jit]", .kind = Module::Kind::Jit}});
  return jit;
}

SharedModule Modules::file_module(const Process& process, const CodeMapping& mapping,
                                  std::optional<Timestamp> mapped_at) {
  const std::string file_key = fmt::format("{}:{}:{}", mapping.device, mapping.inode, mapping.path);
  if (SharedModule known = known_build(file_key)) return known;

  auto file = process.open_mapped_file(mapping);
  if (file && is_jitdump_path(mapping.path)) {
    jit_module(process).code.add_jitdump(std::move(*file));
    return jit_module(process).module;
  }
  if (is_shared_memory(mapping.path) && (!file || architecture_of(*file).empty()))
    return jit_module(process).module;

  LoadedModule module{.kind = LoadedModule::Kind::Unopened,
                      .description = {.name = std::string(file_name_of(mapping.path)), .path = mapping.path}};
  if (file) {
    module.description.modified_at = file->modified_at;
    adopt(module, map_build_at(*file, mapping.file_offset));
    module.file_status = file->status();
    module.architecture = architecture_of(*file);
    // Some JIT compilers write to a file that they map. An empty one is in the middle of being overwritten.
    const bool is_build = file->size == 0 || !module.architecture.empty();
    if (is_build && module.bytes_for_naming) module.build.emplace(*module.bytes_for_naming);
    if (const Duration age = module.file_status.age();
        is_build && mapped_at && age >= Duration{} && monotonic_now() - age > *mapped_at) {
      return std::make_shared<LoadedModule>(LoadedModule{.kind = LoadedModule::Kind::Overwritten,
                                                         .description = module.description,
                                                         .written_by = monotonic_now() - age});
    }
  } else if (SharedModule earlier = latest_build(mapping)) {
    return earlier;
  }
  const std::tuple key(mapping.path, mapping.inode, module.file_status, module.description.build_id);
  if (const auto known = modules_.find(key);
      known != modules_.end() && !is_overwritten(process, *known->second, mapping))
    return known->second;
  // A stripped copy has the same id, but not the same size. A program is known by its path.
  const std::string build_key = fmt::format(
      "{}:{}:{}", module.description.build_id, module.file_status.size,
      module.description.name.find(".so") == std::string::npos ? mapping.path : module.description.name);
  // One file can hold several builds, if it is an archive.
  const bool is_shareable =
      module.build && !module.description.build_id.empty() && module.bytes_for_naming->offset_in_file() == 0;
  if (SharedModule known = is_shareable ? known_build(build_key) : nullptr) return known;

  close_earlier_builds(mapping.path);
  const SharedModule& added = modules_[key] = std::make_shared<LoadedModule>(std::move(module));
  if (is_shareable) builds_[file_key] = builds_[build_key] = added;
  return added;
}

SharedModule Modules::known_build(const std::string& key) const {
  const auto known = builds_.find(key);
  SharedModule module = known == builds_.end() ? nullptr : known->second.lock();
  return module && module->kind == LoadedModule::Kind::Binary && !module->build->is_overwritten() ? module
                                                                                                  : nullptr;
}

// A file that was opened earlier is still mapped by rsvp, so its inode cannot have been reused.
SharedModule Modules::latest_build(const CodeMapping& mapping) const {
  SharedModule latest;
  for (auto entry = modules_.lower_bound({mapping.path, mapping.inode, {}, ""});
       entry != modules_.end() && std::get<0>(entry->first) == mapping.path &&
       std::get<1>(entry->first) == mapping.inode;
       ++entry) {
    if (!latest || entry->second->file_status.modified > latest->file_status.modified) latest = entry->second;
  }
  return latest && latest->build && latest->build->is_overwritten() ? nullptr : latest;
}

// A program that reloads a plug-in for hours must not leave a copy of each build in memory.
void Modules::close_earlier_builds(const std::string& path) {
  for (auto entry = modules_.lower_bound({path, 0, {}, ""});
       entry != modules_.end() && std::get<0>(entry->first) == path;) {
    const LoadedModule& module = *entry->second;
    if (!module.is_copied || entry->second.use_count() > 1) {
      ++entry;
      continue;
    }
    copied_bytes_ -= module.file_status.size;
    naming_work_.finished_modules.push_back(module.id);
    entry = modules_.erase(entry);
  }
}

bool Modules::is_overwritten(const Process& process, const LoadedModule& module, const CodeMapping& mapping) {
  if (module.kind == LoadedModule::Kind::Overwritten) return true;
  if (!module.build) return false;
  if (module.build->is_overwritten()) return true;
  // Without a build id, two builds can start with the same bytes.
  const auto file = module.description.build_id.empty() ? process.open_mapped_file(mapping) : std::nullopt;
  return file && file->status() != module.file_status;
}

// Names come seconds after their samples, and by then `cp` may have put the next build of a plug-in into the
// same file. Packages replace their files, and the kernel lets nobody write to a running executable.
void Modules::copy_if_overwritable(const Process& process, LoadedModule& module, const CodeMapping& mapping) {
  const std::size_t size = module.file_status.size;
  // A build inside an archive is only a part of its file.
  const bool is_wanted = size == module.bytes_for_naming->bytes().size() && size <= kMaxCopiedFileBytes &&
                         copied_bytes_ + size <= kMaxCopiedBytes && !is_packaged_path(mapping.path) &&
                         mapping.path != process.describe().path;
  auto copy = is_wanted ? MappedFile::copy_of(module.bytes_for_naming->bytes()) : std::nullopt;
  if (is_overwritten(process, module, mapping)) {
    module.kind = LoadedModule::Kind::Overwritten;
    module.written_by = monotonic_now();
    module.unwind_table.reset();
  } else if (copy) {
    adopt(module, std::move(copy));
    module.is_copied = true;
    copied_bytes_ += size;
  }
}

void Modules::make_ready(const Process& process, LoadedModule& module, const CodeMapping& mapping) {
  if (std::exchange(module.is_ready, true)) return;
  if (module.build) copy_if_overwritable(process, module, mapping);
  if (module.kind != LoadedModule::Kind::Unopened) return;
  const std::vector<std::byte> image = process.binary_from_memory(mapping);
  adopt(module, MappedFile::copy_of(image));
  if (mapping.kind != CodeMapping::Kind::File) return;
  const std::string cure =
      system_abilities().root_opens_deleted_files ? advice_on_rights(own_rights(), ": ") : "";
  events_.add(image.empty() ? warning("binary_unreadable", module.description.name, cure)
                            : warning("binary_from_memory", module.description.name, cure));
}

LocationFound Modules::new_location(ModuleId module, ModuleAddress address, bool is_hidden) {
  const LocationFound found{{next_location_.value++}, module, address, is_hidden};
  events_.add(found);
  return found;
}

LocationId Modules::location(const Process& process, LoadedModule& module, ModuleAddress address) {
  if (!module.id) introduce(process, module);
  return module.locations.find_or_insert(address.value & ~(1ULL << 63U), [&] {
    const LocationFound found = new_location(module.id, address);
    if (module.kind == LoadedModule::Kind::Jit) {
      jit_sites_.find_or_insert(found.id.value, [&] { return JitSite{&jit_module(process), address}; });
    } else {
      naming_work_.locations.push_back(found);
    }
    return found.id;
  });
}

LocationId Modules::hidden_location(const Process& process, LoadedModule& module, ModuleAddress address) {
  if (!module.id) introduce(process, module);
  return module.locations.find_or_insert(address.value | 1ULL << 63U, [&] {
    return naming_work_.locations.emplace_back(new_location(module.id, address, true)).id;
  });
}

LocationId Modules::script_location(const Process& process, NamedFrame frame,
                                    std::function<void(NamedFrame&)> complete) {
  LoadedModule& module = scripts_[frame.file];
  if (!module.id) {
    module.description = {.name = std::string(source_name_of(frame.file)),
                          .path = frame.file,
                          .modified_at = process.status().value_or(ProcessStatus{}).started_at,
                          .kind = Module::Kind::Script};
    introduce(process, module);
  }
  const std::uint64_t key = std::hash<std::string>()(fmt::format("{}:{}", frame.identity, frame.line)) >> 1U;
  return module.locations.find_or_insert(key, [&] {
    const LocationId id = new_location(module.id, {frame.line}).id;
    naming_work_.known.push_back({id, module.id, {std::move(frame)}, {}, std::move(complete)});
    return id;
  });
}

void Modules::date_jit_frames(const Process& process, std::span<LocationId> frames, Timestamp time) {
  if (jit_sites_.size() == 0) return;
  for (LocationId& frame : frames) {
    if (jit_sites_.find(frame.value) == nullptr) continue;
    JitSite& site = jit_sites_.find_or_insert(frame.value, [] { return JitSite{}; });
    const auto next_id = [&] {
      return std::exchange(site.is_id_taken, true) ? new_location(site.jit->module->id, site.address).id
                                                   : frame;
    };
    frame = site.jit->code.location_at(process, site.address, time, std::cref(next_id));
  }
}

void Modules::take_jit_names(JitModule& jit, bool is_last) {
  const LoadedModule& module = *jit.module;
  if (!module.id) return;
  for (JitNames::Named& named : jit.code.take_names(is_last))
    naming_work_.known.push_back(
        {named.id, module.id, std::move(named.frames), module.description.unnamed_code});
  for (Warning& warning : jit.code.take_warnings()) events_.add(std::move(warning));
}

void Modules::forget(Pid process) {
  if (auto jit = jit_modules_.extract(process)) take_jit_names(jit.mapped(), true);
}

NamingWork Modules::take_naming_work(bool is_last) {
  for (auto& [pid, jit] : jit_modules_) take_jit_names(jit, is_last);
  return std::exchange(naming_work_, {});
}

LocationId Modules::kernel_location(const Process& process, Address address) {
  return kernel_locations_.find_or_insert(address.value, [&] {
    if (!kernel_modules_) kernel_modules_ = loaded_kernel_modules();
    const auto next = std::ranges::upper_bound(*kernel_modules_, address, {},
                                               [](const KernelModule& module) { return module.range.begin; });
    const bool is_in_module = next != kernel_modules_->begin() && std::prev(next)->range.contains(address);
    const std::string name = fmt::format("[{}]", is_in_module ? std::prev(next)->name : "kernel");
    return location(process, *pseudo_module(name, LoadedModule::Kind::Kernel, Module::Kind::Kernel),
                    {address.value});
  });
}

LocationId Modules::placeholder(const Process& process, std::string_view name) {
  LoadedModule& module = *pseudo_module(std::string(name), LoadedModule::Kind::Opaque, Module::Kind::System);
  const bool is_new = !module.id;
  const LocationId id = location(process, module, {});
  if (!is_new) return id;
  // It is not code that lacks a name.
  const FunctionId function = namer_.new_function_id();
  events_.add(FunctionFound{function, {module.description.name, module.description.name, module.id}});
  events_.add(LocationNamed{id, {{function}}});
  return id;
}

LocationId Modules::unknown_location(const Process& process) {
  return location(process, *pseudo_module("[unknown]", LoadedModule::Kind::Opaque, Module::Kind::Unknown),
                  {});
}

void Modules::forget_unused() {
  std::erase_if(modules_,
                [](const auto& entry) { return !entry.second->id && entry.second.use_count() == 1; });
  std::erase_if(builds_, [](const auto& entry) { return entry.second.expired(); });
}

void Modules::introduce(const Process& process, LoadedModule& module) {
  module.id = {next_module_.value++};
  Module& description = module.description;
  description.unnamed_code = namer_.new_function_id();
  description.awaits_debug_data = module.kind == LoadedModule::Kind::Binary;
  events_.add(ModuleFound{module.id, description});
  const std::string group = description.kind == Module::Kind::File || description.kind == Module::Kind::Script
                                ? fmt::format("[{}]", description.name)
                                : description.name;
  events_.add(FunctionFound{description.unnamed_code, {group, group, module.id, true}});

  if (module.kind == LoadedModule::Kind::Binary) {
    const bool is_system_library =
        is_packaged_path(description.path) && description.name.find(".so") != std::string::npos;
    const auto binary = std::make_shared<BinaryToName>(
        BinaryToName{std::move(*module.bytes_for_naming), description.path, description.name,
                     process.file_tree(), reads_system_dwarf_ || !is_system_library});
    const auto open = [binary, build = module.is_copied ? std::nullopt : module.build,
                       name = description.name] {
      auto names = names_of_binary(std::move(*binary));
      return build ? names_until_overwritten(std::move(names), *build, name) : std::move(names);
    };
    naming_work_.modules.push_back({module.id, open});
  } else if (module.kind == LoadedModule::Kind::Overwritten) {
    events_.add(warning("binary_overwritten", description.name));
  } else if (module.kind == LoadedModule::Kind::Kernel) {
    naming_work_.modules.push_back(
        {module.id, [symbols = kernel_symbols_] { return std::make_unique<KernelNames>(symbols); }});
  }
}

}  // namespace rsvp
