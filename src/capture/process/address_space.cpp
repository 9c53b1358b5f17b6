#include "capture/process/address_space.h"

#include "capture/unwind/frame_pointer_guess.h"
#include "model/warn.h"
#include "platform/clock.h"

namespace rsvp {
namespace {

// Reading the mappings takes milliseconds in a process with thousands. This keeps it to 0.5 to 1% of a core.
Duration back_off_after_layout_reading(Duration cost) {
  return cost * (cost < std::chrono::milliseconds(2) ? 100 : 200);
}

}  // namespace

AddressSpace::AddressSpace(const Process& process, EventBuffer& outbox, Namer& namer, Target target)
    : process_(process),
      outbox_(outbox),
      target_(std::move(target)),
      modules_(process, outbox, namer),
      code_(modules_) {
  outbox_.add(ProcessFound{target_});
}

std::optional<AddressSpace::UnwoundSample> AddressSpace::unwind_sample(const RawSample& raw) {
  if (is_foreign_) return std::nullopt;
  outbox_.set_time(raw.time);
  const Unwound& unwound = unwind(raw.registers, StackMemory(raw.stack));
  Sample sample{raw.thread, raw.weight, {unwound.frames.rbegin(), unwound.frames.rend()}, unwound.end};
  if (sample.stack.empty()) sample.stack = {modules_.unknown_location()};
  for (const Address frame : raw.kernel_frames)
    sample.kernel_stack.push_back(modules_.kernel_location(frame));
  return UnwoundSample{std::move(sample), unwound};
}

void AddressSpace::add_sample(Timestamp time, Sample sample) {
  last_sample_.first = time;
  last_sample_.second = sample;
  outbox_.add_at(time, std::move(sample));
}

const Unwound& AddressSpace::resume_unwinding(const WalkState& cut, StackWords& words) {
  return unwinder_.resume(cut, StackMemory(words), code_);
}

std::optional<PagesFaulted> AddressSpace::place_fault(Timestamp time, const Registers& registers,
                                                      const StackMemory& memory) {
  if (is_foreign_ || time < exec_at_) return std::nullopt;
  outbox_.set_time(time);
  const Unwound& unwound = unwind(registers, memory);
  PagesFaulted fault{.stack = {unwound.frames.rbegin(), unwound.frames.rend()}, .end = unwound.end};
  if (fault.stack.empty()) fault.stack = {modules_.unknown_location()};
  return fault;
}

std::vector<LocationId> AddressSpace::stack_of(const Registers& registers, const StackMemory& memory) {
  const Unwound& unwound = unwind_blocked({process_.pid().value}, registers, memory);
  return {unwound.frames.rbegin(), unwound.frames.rend()};
}

const Unwound& AddressSpace::unwind_blocked(Tid tid, const Registers& registers, const StackMemory& memory) {
  if (is_foreign_) return aside_ = {.end = StackEnd::NoUnwindData};
  const Unwound& unwound = unwind(registers, memory);
  if (!unwound.lacks_frame_pointer) return unwound;

  // A guess counts only if it leads all the way to the thread's entry.
  aside_ = unwound;
  const Unwound::Stuck stuck = *aside_.lacks_frame_pointer;
  Registers guessed = registers;
  for (const std::uint64_t distance : guess_frame_pointer_distances(tid, stuck)) {
    guessed.set(kFramePointer, stuck.stack_pointer.value + distance);
    const Unwound& attempt = unwinder_.unwind(guessed, memory, code_);
    if (attempt.end == StackEnd::Entry) return attempt;
    if (attempt.end == StackEnd::CopyTooShort) aside_.end = attempt.end;
  }
  return aside_;
}

std::vector<std::uint64_t> AddressSpace::guess_frame_pointer_distances(Tid tid, const Unwound::Stuck& stuck) {
  const auto frame = code_.eh_frame_at(stuck.at);
  if (!frame) return {};
  const Address start{frame->entry.code.begin.value + frame->load_bias};
  std::array<std::byte, kPrologueBytes> bytes;
  const auto prologue =
      std::span(bytes).first(std::min<std::size_t>(bytes.size(), stuck.at.lookup_address() - start));
  std::size_t count = process_.read_memory(tid, start, prologue);
  // The thread may have ended since its stack was copied.
  if (count == 0) count = process_.read_memory({process_.pid().value}, start, prologue);
  return frame_pointer_distances(prologue.first(count), stuck.rule);
}

const Unwound& AddressSpace::unwind_failed(const Registers& registers, const StackMemory& memory) {
  aside_ = unwind_blocked({process_.pid().value}, registers, memory);
  if (!aside_.frames.empty()) return aside_;
  // After a call through a bad pointer, the return address is where the call left it.
  if (const auto return_address =
          return_address_at_entry(registers, memory.word_at({registers[kStackPointer]}));
      return_address && !is_foreign_) {
    Registers caller = registers;
    caller.set(kInstructionPointer, *return_address - 1);
    caller.set(kStackPointer, registers[kStackPointer] + kBytesPushedByCall);
    aside_ = unwind(caller, memory);
  }
  aside_.frames.insert(aside_.frames.begin(), modules_.unknown_location());
  return aside_;
}

const Unwound& AddressSpace::unwind(const Registers& registers, const StackMemory& memory) {
  const Unwound& unwound = unwinder_.unwind(registers, memory, code_);
  // A thread that perf was not watching may have mapped code unannounced.
  const bool may_be_new_code =
      unwound.met_unknown_code && !is_between_readings_ && outbox_.time() > layout_read_at_;
  if (!may_be_new_code || !is_layout_reading_due(monotonic_now())) return unwound;
  code_.fill_gaps(take_layout().code);
  return unwinder_.unwind(registers, memory, code_);
}

void AddressSpace::note_exec() {
  code_.replace_all({});
  awaits_executable_ = true;
  exec_at_ = outbox_.time();
}

void AddressSpace::note_mapping(const CodeMapping& mapping) {
  code_.add(mapping);
  if (mapping.kind != CodeMapping::Kind::File || !std::exchange(awaits_executable_, false)) return;
  // An exec maps the program first. Asking /proc instead could be too late for a short-lived one.
  const auto file = process_.open_mapped_file(mapping);
  set_executable(mapping.path, file ? architecture_of(*file) : target_.arch);
}

MemoryLayout AddressSpace::take_layout() {
  layout_read_at_ = monotonic_now();
  const Duration before = read_clock(CLOCK_THREAD_CPUTIME_ID);
  MemoryLayout layout = process_.memory_layout();
  next_layout_reading_ =
      layout_read_at_ + back_off_after_layout_reading(read_clock(CLOCK_THREAD_CPUTIME_ID) - before);
  if (!layout.code.empty()) stack_plan_.set_writable_ends(std::move(layout.writable_ends));
  return layout;
}

void AddressSpace::read_layout() {
  MemoryLayout layout = take_layout();
  if (layout.code.empty()) return;
  last_layout_ = std::move(layout.code);
  code_.replace_all(last_layout_);
  look_up_executable();
}

void AddressSpace::forget_unmapped_code(bool reread_layout) {
  constexpr std::size_t kNotWorthTidying = 500;
  if (code_.size() + modules_.size() < 2 * tidy_size_ + kNotWorthTidying) return;
  if (reread_layout) read_layout();
  modules_.forget_all_but(code_.mapped_modules());
  tidy_size_ = code_.size() + modules_.size();
}

void AddressSpace::look_up_executable() {
  if (const Target now = process_.describe(); !now.path.empty()) set_executable(now.path, now.arch);
}

void AddressSpace::between_layout_readings(const std::function<void()>& add_samples) {
  MemoryLayout layout = take_layout();
  const bool changed = !layout.code.empty() && layout.code != last_layout_;
  if (changed) {
    if (has_replaced_code(last_layout_, layout.code)) code_replaced_at_ = layout_read_at_;
    code_.replace_all(mappings_between(last_layout_, layout.code));
    look_up_executable();
  }
  is_between_readings_ = true;
  add_samples();
  is_between_readings_ = false;
  if (!changed) return;
  last_layout_ = std::move(layout.code);
  code_.replace_all(last_layout_);
}

void AddressSpace::set_executable(const std::string& path, const std::string& arch) {
  if (path == target_.path && arch == target_.arch) return;
  target_.path = path;
  target_.arch = arch;
  outbox_.add(ProcessFound{target_});
  const auto refusal = architecture_refusal(path, arch);
  is_foreign_ = refusal.has_value();
  if (refusal) outbox_.add(warning("unsupported_program", *refusal));
}

}  // namespace rsvp
