#pragma once

#include <functional>
#include <span>
#include <vector>

#include "capture/process/code_map.h"
#include "capture/process/modules.h"
#include "capture/sampling/stack_plan.h"
#include "capture/session/event_buffer.h"
#include "capture/unwind/unwinder.h"

namespace rsvp {

struct RawSample {
  Timestamp time;
  ThreadId thread;
  Duration weight{};
  const Registers& registers;
  std::span<const StackPiece> stack;
  std::span<const Address> kernel_frames;
};

// Turns raw stacks into events, whichever sampler took them, and keeps the picture of the target's code that
// this needs. It belongs to the capture thread.
class AddressSpace {
 public:
  AddressSpace(const Process& process, EventBuffer& outbox, Namer& namer, Target target);

  struct UnwoundSample {
    Sample sample;
    const Unwound& unwound;  // good until the next call
  };
  // Nothing if the sample has to be dropped.
  std::optional<UnwoundSample> unwind_sample(const RawSample& raw);
  void add_sample(Timestamp time, Sample sample);
  // It has no thread or weight yet. Nothing if it had to be dropped.
  std::optional<PagesFaulted> place_fault(Timestamp time, const Registers& registers,
                                          const StackMemory& memory);
  // Root first, and no sample.
  std::vector<LocationId> stack_of(const Registers& registers, const StackMemory& memory);

  // These results too are good until the next call. The frame pointer may be unknown.
  const Unwound& unwind_blocked(Tid tid, const Registers& registers, const StackMemory& memory);
  const Unwound& resume_unwinding(const WalkState& cut, StackWords& words);
  // The instruction pointer may be wild.
  const Unwound& unwind_failed(const Registers& registers, const StackMemory& memory);
  const std::pair<Timestamp, Sample>& last_sample() const { return last_sample_; }
  Timestamp exec_at() const { return exec_at_; }

  // Where the kernel reports changes to the code as they happen.
  void note_exec();
  void note_mapping(const CodeMapping& mapping);
  // Takes the mappings as they are now, after reports were lost or before there are any.
  void read_layout();

  // Keeps a target that maps ever new code from growing the picture. The kernel reports no unmapping.
  void forget_unmapped_code(bool reread_layout);

  // Where it does not, samples are interpreted between two readings of the mappings.
  bool is_layout_reading_due(Timestamp now) const { return now >= next_layout_reading_; }
  Timestamp layout_read_at() const { return layout_read_at_; }
  std::optional<Timestamp> code_replaced_at() const { return code_replaced_at_; }
  void between_layout_readings(const std::function<void()>& add_samples);

  std::optional<std::vector<CodeMapping>> take_changed_files() { return code_.take_changed_files(); }
  StackPlan& stack_plan() { return stack_plan_; }
  NamingWork take_naming_work() { return modules_.take_naming_work(); }

 private:
  MemoryLayout take_layout();
  void look_up_executable();
  void set_executable(const std::string& path, const std::string& arch);
  const Unwound& unwind(const Registers& registers, const StackMemory& memory);

  std::vector<std::uint64_t> guess_frame_pointer_distances(Tid tid, const Unwound::Stuck& stuck);

  const Process& process_;
  EventBuffer& outbox_;
  Target target_;
  bool is_foreign_ = false;
  bool awaits_executable_ = false;
  Modules modules_;
  CodeMap code_;
  Unwinder unwinder_;
  StackPlan stack_plan_;
  std::vector<CodeMapping> last_layout_;
  Timestamp layout_read_at_;
  Timestamp next_layout_reading_;
  std::optional<Timestamp> code_replaced_at_;
  bool is_between_readings_ = false;
  std::size_t tidy_size_ = 0;
  std::pair<Timestamp, Sample> last_sample_;
  Timestamp exec_at_;
  Unwound aside_;
};

}  // namespace rsvp
