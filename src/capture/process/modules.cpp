#include "capture/process/modules.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "model/warn.h"
#include "platform/system.h"
#include "symbols/binary_code.h"
#include "symbols/binary_file.h"
#include "symbols/code_names.h"
#include "symbols/jit/perf_map_names.h"

namespace rsvp {
namespace {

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

// Unwinding and naming run on different threads and libelf writes to its view, so each gets its own.
void adopt(LoadedModule& module, std::optional<MappedFile> for_unwinding,
           std::optional<MappedFile> for_naming) {
  module.kind = for_unwinding && for_naming ? LoadedModule::Kind::Binary : LoadedModule::Kind::Opaque;
  if (module.kind != LoadedModule::Kind::Binary) return;
  module.unwind_table = std::make_unique<UnwindTable>(std::move(*for_unwinding));
  module.bytes_for_naming = std::move(for_naming);
  module.description.build_id = module.unwind_table->build_id();
}

// Some JIT compilers map their code from shared memory.
bool is_shared_memory(const std::string& path) {
  return path.starts_with("/memfd:") || path.starts_with("/dev/zero") || path.starts_with("/SYSV") ||
         path.starts_with("/anon_hugepage");
}

}  // namespace

SharedModule Modules::of(const Process& process, const CodeMapping& mapping) {
  switch (mapping.kind) {
    case CodeMapping::Kind::File:
      return file_module(process, mapping);
    case CodeMapping::Kind::Kernel:
      return pseudo_module(mapping.path, LoadedModule::Kind::Unopened,
                           mapping.path.starts_with('/') ? Module::Kind::File : Module::Kind::System);
    case CodeMapping::Kind::Anonymous:
      break;
  }
  return pseudo_module("[jit]", LoadedModule::Kind::Jit, Module::Kind::Jit, process.pid());
}

SharedModule Modules::pseudo_module(const std::string& path, LoadedModule::Kind kind, Module::Kind shown_as,
                                    Pid owner) {
  SharedModule& module = modules_[{path, 0, 0, owner.value, ""}];
  if (!module)
    module = std::make_shared<LoadedModule>(
        LoadedModule{kind, {.name = std::string(file_name_of(path)), .path = path, .kind = shown_as}});
  return module;
}

SharedModule Modules::file_module(const Process& process, const CodeMapping& mapping) {
  const auto file = process.open_mapped_file(mapping);
  if (is_shared_memory(mapping.path) && (!file || architecture_of(*file).empty()))
    return pseudo_module("[jit]", LoadedModule::Kind::Jit, Module::Kind::Jit, process.pid());

  LoadedModule module{.kind = LoadedModule::Kind::Unopened,
                      .description = {.name = std::string(file_name_of(mapping.path)), .path = mapping.path}};
  if (file) {
    module.description.modified_at = file->modified_at;
    adopt(module, map_build_at(*file, mapping.file_offset), map_build_at(*file, mapping.file_offset));
  } else {
    // A file that was opened earlier is still mapped by rsvp, so its inode cannot have been reused.
    const auto earlier = modules_.lower_bound({mapping.path, mapping.inode, 0, 0, ""});
    if (earlier != modules_.end() && std::get<0>(earlier->first) == mapping.path &&
        std::get<1>(earlier->first) == mapping.inode) {
      return earlier->second;
    }
  }
  auto key = std::tuple(mapping.path, mapping.inode, file ? file->size : 0, module.description.modified_at,
                        module.description.build_id);
  return modules_.try_emplace(std::move(key), std::make_shared<LoadedModule>(std::move(module)))
      .first->second;
}

void Modules::make_ready(const Process& process, LoadedModule& module, const CodeMapping& mapping) {
  if (module.kind != LoadedModule::Kind::Unopened) return;
  const std::vector<std::byte> image = process.binary_from_memory(mapping);
  adopt(module, MappedFile::copy_of(image), MappedFile::copy_of(image));
  if (mapping.kind != CodeMapping::Kind::File) return;
  const char* cure =
      system_abilities().root_opens_deleted_files ? ": with sudo, rsvp reads the mapped file itself" : "";
  events_.add(image.empty() ? warning("binary_unreadable", module.description.name, cure)
                            : warning("binary_from_memory", module.description.name, cure));
}

LocationId Modules::location(const Process& process, LoadedModule& module, ModuleAddress address) {
  if (!module.id) introduce(process, module);
  return module.locations.find_or_insert(address.value & ~(1ULL << 63U), [&] {
    const LocationFound found{{next_location_.value++}, module.id, address};
    events_.add(found);
    naming_work_.locations.push_back(found);
    return found.id;
  });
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

LocationId Modules::kernel_worker_location(const Process& process) {
  LoadedModule& module = *pseudo_module("[kernel work]", LoadedModule::Kind::Opaque, Module::Kind::System);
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
}

void Modules::introduce(const Process& process, LoadedModule& module) {
  module.id = {next_module_.value++};
  Module& description = module.description;
  description.unnamed_code = namer_.new_function_id();
  description.awaits_debug_data = module.kind == LoadedModule::Kind::Binary;
  events_.add(ModuleFound{module.id, description});
  const std::string group =
      description.kind != Module::Kind::File ? description.name : fmt::format("[{}]", description.name);
  events_.add(FunctionFound{description.unnamed_code, {group, group, module.id, true}});

  if (module.kind == LoadedModule::Kind::Binary) {
    const auto binary = std::make_shared<BinaryToName>(BinaryToName{
        std::move(*module.bytes_for_naming), description.path, description.name, process.file_tree()});
    naming_work_.modules.push_back({module.id, [binary] { return names_of_binary(std::move(*binary)); }});
  } else if (module.kind == LoadedModule::Kind::Jit) {
    naming_work_.modules.push_back({module.id, [tree = process.file_tree(), map = process.perf_map()] {
                                      return names_of_perf_map(tree, map.path, map.owner);
                                    }});
  } else if (module.kind == LoadedModule::Kind::Kernel) {
    naming_work_.modules.push_back(
        {module.id, [symbols = kernel_symbols_] { return std::make_unique<KernelNames>(symbols); }});
  }
}

}  // namespace rsvp
