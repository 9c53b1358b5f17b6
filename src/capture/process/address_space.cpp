#include "capture/process/address_space.h"

#include "model/warn.h"

namespace rsvp {

AddressSpace::AddressSpace(const Process& process, ProcessId id, Target target, const Clock& clock,
                           Modules& modules, EventBuffer& events)
    : process_(process),
      id_(id),
      target_(std::move(target)),
      modules_(modules),
      events_(events),
      layouts_(process, clock) {
  events_.add(clock.now(), ProcessFound{target_, id_});
}

void AddressSpace::note_exec(Timestamp time) {
  code_.replace_all({});
  awaits_executable_ = true;
  exec_at_ = time;
}

void AddressSpace::note_mapping(Timestamp time, const CodeMapping& mapping) {
  code_.add(mapping, time);
  if (mapping.kind != CodeMapping::Kind::File || !std::exchange(awaits_executable_, false)) return;
  // An exec maps the program first. Asking /proc instead could be too late for a short-lived one.
  const auto file = process_.open_mapped_file(mapping);
  set_executable(time, mapping.path, file ? architecture_of(*file) : target_.arch);
}

void AddressSpace::note_mappings(Timestamp time, std::span<const CodeMapping> mappings) {
  code_.reopen_overwritten(std::exchange(known_at_, time));
  if (mappings.empty()) return;
  code_.replace_all(mappings);
  if (const Target now = process_.describe(); !now.path.empty()) set_executable(time, now.path, now.arch);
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

void AddressSpace::set_executable(Timestamp time, const std::string& path, const std::string& arch) {
  if (path == target_.path && arch == target_.arch) return;
  target_.path = path;
  target_.arch = arch;
  events_.add(time, ProcessFound{target_, id_});
  const auto refusal = architecture_refusal(path, arch);
  is_foreign_ = refusal.has_value();
  if (refusal) events_.add(warning("unsupported_program", *refusal));
}

}  // namespace rsvp
