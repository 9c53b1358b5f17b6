#include "capture/process/address_space.h"

#include "base/text.h"
#include "model/warn.h"

namespace rsvp {

std::string process_name(std::string_view system_name, const std::string& path) {
  constexpr std::size_t kLongestWholeName = 14;
  const std::string_view file = file_name_of(path);
  const bool is_cut = system_name.size() > kLongestWholeName && file.starts_with(system_name);
  // A program that starts itself again through /proc/self/exe is called "exe".
  return std::string(is_cut || system_name.empty() || system_name == "exe" ? file : system_name);
}

AddressSpace::AddressSpace(const Process& process, ProcessFound found, Timestamp time, const Clock& clock,
                           Modules& modules, EventBuffer& events)
    : process_(process),
      found_(std::move(found)),
      modules_(modules),
      events_(events),
      layouts_(process, clock) {
  events_.add(time, found_);
}

void AddressSpace::copy_from(const AddressSpace& parent) {
  code_.copy_from(parent.code_);
  is_foreign_ = parent.is_foreign_;
  tidy_size_ = parent.tidy_size_;
}

void AddressSpace::note_exec(Timestamp time, std::string_view name) {
  code_.replace_all({});
  name_after_exec_ = name;
  exec_at_ = time;
}

void AddressSpace::note_mapping(Timestamp time, const CodeMapping& mapping) {
  const LoadedModule& module = code_.add(mapping, time);
  if (mapping.kind != CodeMapping::Kind::File || !name_after_exec_) return;
  // An exec maps the program first. Asking /proc instead could be too late for a short-lived one.
  set_executable(time, mapping.path, module.architecture.empty() ? found_.target.arch : module.architecture,
                 *std::exchange(name_after_exec_, std::nullopt));
}

void AddressSpace::note_mappings(Timestamp time, std::span<const CodeMapping> mappings) {
  code_.reopen_overwritten(std::exchange(known_at_, time));
  if (mappings.empty()) return;
  code_.replace_all(mappings);
  if (const Target now = process_.describe(); !now.path.empty() && now.path != found_.target.path)
    set_executable(time, now.path, now.arch, process_.status().value_or(ProcessStatus{}).name);
}

void AddressSpace::read_mappings() {
  const MemoryLayout layout = layouts_.read();
  note_mappings(layouts_.read_at(), layout.code);
}

bool AddressSpace::look_for_new_code(Timestamp taken_at) {
  if (taken_at <= known_at_ || !layouts_.is_due()) return false;
  code_.fill_gaps(layouts_.read().code);
  known_at_ = layouts_.read_at();
  return true;
}

void AddressSpace::forget_unmapped_code(bool reread) {
  constexpr std::size_t kNotWorthTidying = 500;
  if (code_.size() + modules_.size() < 2 * tidy_size_ + kNotWorthTidying) return;
  if (reread) read_mappings();
  modules_.forget_unused();
  tidy_size_ = code_.size() + modules_.size();
}

void AddressSpace::set_executable(Timestamp time, const std::string& path, const std::string& arch,
                                  std::string_view name) {
  Target& target = found_.target;
  if (path == target.path && arch == target.arch && process_name(name, path) == found_.name) return;
  target.path = path;
  target.arch = arch;
  found_.name = process_name(name, path);
  events_.add(time, found_);
  const auto refusal = architecture_refusal(path, arch);
  is_foreign_ = refusal.has_value();
  if (refusal) events_.add(warning("unsupported_program", *refusal));
}

}  // namespace rsvp
