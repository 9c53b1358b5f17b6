#include "symbols/disasm/code_reader.h"

#include <fmt/core.h>

#include <functional>
#include <list>
#include <mutex>

#include "base/text.h"
#include "platform/invoking_user.h"
#include "platform/system.h"
#include "symbols/binary_file.h"
#include "symbols/disasm/disassembler.h"

namespace rsvp {
namespace {

constexpr std::size_t kMaxOpenBinaries = 3;

class OpenBinaries {
 public:
  explicit OpenBinaries(const Process* target) : target_(target) {}

  std::shared_ptr<const Disassembly> listing_of(const Module& module,
                                                const std::vector<ModuleAddress>& addresses) {
    const std::scoped_lock lock(mutex_);
    std::string problem;
    BinaryCode* code = find(module, problem);
    return std::make_shared<const Disassembly>(code != nullptr ? disassemble(*code, addresses)
                                                               : Disassembly{.warning = printable(problem)});
  }

  Declaration declaration_at(const Module& module, ModuleAddress address, std::size_t level) {
    const std::scoped_lock lock(mutex_);
    std::string problem;
    BinaryCode* code = find(module, problem);
    return code != nullptr ? code->declaration_at(address, level) : Declaration{};
  }

 private:
  struct Opened {
    Module module;
    std::unique_ptr<BinaryCode> code;
  };

  BinaryCode* find(const Module& module, std::string& problem) {
    const auto known = std::ranges::find_if(recent_, [&](const Opened& opened) {
      return std::tie(opened.module.path, opened.module.build_id, opened.module.modified_at) ==
             std::tie(module.path, module.build_id, module.modified_at);
    });
    if (known != recent_.end()) {
      recent_.splice(recent_.begin(), recent_, known);
    } else if (auto code = open(module, problem)) {
      recent_.push_front({module, std::move(code)});
      if (recent_.size() > kMaxOpenBinaries) recent_.pop_back();
    } else {
      return nullptr;
    }
    recent_.front().code->learn_more();
    return recent_.front().code.get();
  }

  std::unique_ptr<BinaryCode> open(const Module& module, std::string& problem) const {
    const FileTree tree = target_ != nullptr ? target_->file_tree() : FileTree();
    const auto accept = [&](std::optional<MappedFile> bytes) -> std::unique_ptr<BinaryCode> {
      if (!bytes) return nullptr;
      auto code = code_of_binary({std::move(*bytes), module.path, module.name, tree});
      return code->build_id() == module.build_id ? std::move(code) : nullptr;
    };
    if (module.path.starts_with('[')) {
      problem = why_no_file(module);
      if (target_ == nullptr || module.path != "[vdso]") return nullptr;
      return accept(MappedFile::copy_of(target_->binary_from_memory({.path = module.path})));
    }

    if (const auto mapping = system_mapping_of(module)) {
      if (auto code = accept(MappedFile::copy_of(target_->binary_from_memory(*mapping)))) return code;
    }

    const std::vector<RegularFile> files = files_for(module, tree);
    for (const RegularFile& file : files) {
      // Without a build id, only the modification time identifies the build.
      if (module.build_id.empty() && file.modified_at != module.modified_at) continue;
      if (auto code = accept(map_build_with_id(file, module.build_id))) return code;
    }
    problem = fmt::format(
        "{} is {}, so there are no instructions. Put the build that was profiled there{}.", module.path,
        files.empty() ? "missing or unreadable" : "another build",
        target_ != nullptr && !target_->has_exited() ? advice_on_rights(own_rights(), ", or ") : "");
    return nullptr;
  }

  // macOS keeps its libraries in a shared cache, with no files at their paths.
  std::optional<CodeMapping> system_mapping_of(const Module& module) const {
    if (target_ == nullptr) return std::nullopt;
    for (const CodeMapping& mapping : target_->memory_layout().code) {
      if (mapping.kind == CodeMapping::Kind::Kernel && mapping.path == module.path) return mapping;
    }
    return std::nullopt;
  }

  std::vector<RegularFile> files_for(const Module& module, const FileTree& tree) const {
    std::vector<RegularFile> files;
    const auto add = [&](std::optional<RegularFile> file) {
      if (file) files.push_back(std::move(*file));
    };
    if (target_ == nullptr) {
      const InvokingUserRights rights;
      add(tree.open(module.path));
      return files;
    }
    for (const CodeMapping& mapping : target_->memory_layout().code) {
      if (mapping.path == module.path) add(target_->open_mapped_file(mapping));
    }
    add(tree.open(module.path));
    return files;
  }

  static std::string why_no_file(const Module& module) {
    if (module.kind == Module::Kind::Jit)
      return "This code was compiled at run time and is in no file. Ask the runtime for its instructions.";
    if (module.kind == Module::Kind::Script) return "This is Python code. Its dis module shows the bytecode.";
    if (module.kind == Module::Kind::System)
      return "The vDSO is in no file, so only a live run has its instructions.";
    return "rsvp does not read the kernel's code. perf annotate shows its instructions.";
  }

  const Process* target_;
  std::mutex mutex_;
  std::list<Opened> recent_;  // the last used first
};

}  // namespace

CodeReader make_code_reader(const Process* target) {
  const auto binaries = std::make_shared<OpenBinaries>(target);
  return {.disassemble = std::bind_front(&OpenBinaries::listing_of, binaries),
          .find_declaration = std::bind_front(&OpenBinaries::declaration_at, binaries)};
}

}  // namespace rsvp
