#pragma once

#include <span>

#include "capture/process/code_map.h"
#include "capture/sources/layout_reader.h"

namespace rsvp {

// Follows which program one process runs, and which code it has mapped where.
class AddressSpace {
 public:
  AddressSpace(const Process& process, ProcessId id, Target target, const Clock& clock, Modules& modules,
               EventBuffer& events);

  CodeMap& code() { return code_; }
  // False for a stack from before an exec, and in a program for another CPU.
  bool can_unwind(Timestamp taken_at) const { return !is_foreign_ && taken_at >= exec_at_; }

  void note_exec(Timestamp time);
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
  void set_executable(Timestamp time, const std::string& path, const std::string& arch);

  const Process& process_;
  ProcessId id_;
  Target target_;
  Modules& modules_;
  EventBuffer& events_;
  CodeMap code_{process_, modules_};
  LayoutReader layouts_;
  Timestamp known_at_;  // when all of the mappings were last seen
  bool is_foreign_ = false;
  bool awaits_executable_ = false;
  Timestamp exec_at_;
  std::size_t tidy_size_ = 0;
};

}  // namespace rsvp
