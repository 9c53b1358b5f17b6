#pragma once

#include <span>

#include "capture/process/code_map.h"
#include "capture/sources/layout_reader.h"

namespace rsvp {

// From the name that the system has for a process, which may be cut short.
std::string process_name(std::string_view system_name, const std::string& path);

// Follows which program one process runs, and which code it has mapped where.
class AddressSpace {
 public:
  // Sends `found`.
  AddressSpace(const Process& process, ProcessFound found, Timestamp time, const Clock& clock,
               Modules& modules, EventBuffer& events);

  // For a process that has just been forked from that one.
  void copy_from(const AddressSpace& parent);

  const ProcessFound& description() const { return found_; }
  CodeMap& code() { return code_; }
  // False for a stack from before an exec, and in a program for another CPU.
  bool can_unwind(Timestamp taken_at) const { return !is_foreign_ && taken_at >= exec_at_; }

  void note_exec(Timestamp time, std::string_view name);
  void note_mapping(Timestamp time, const CodeMapping& mapping);
  void note_mappings(Timestamp time, std::span<const CodeMapping> mappings);
  // Reads the current mappings: at the start, or after records were lost.
  void read_mappings();
  // For a stack that has met unknown code: a thread that perf was not watching may have mapped it
  // unannounced. False if the mappings were not read.
  bool look_for_new_code(Timestamp taken_at);
  // Keeps a target that maps ever new code from growing the map. The kernel reports no unmapping.
  void forget_unmapped_code(bool reread);

 private:
  void set_executable(Timestamp time, const std::string& path, const std::string& arch,
                      std::string_view name);

  const Process& process_;
  ProcessFound found_;
  Modules& modules_;
  EventBuffer& events_;
  CodeMap code_{process_, modules_};
  LayoutReader layouts_;
  Timestamp known_at_;  // when all of the mappings were last seen
  bool is_foreign_ = false;
  std::optional<std::string> name_after_exec_;  // until the program has been mapped
  Timestamp exec_at_;
  std::size_t tidy_size_ = 0;
};

}  // namespace rsvp
