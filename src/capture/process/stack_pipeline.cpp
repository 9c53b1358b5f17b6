#include "capture/process/stack_pipeline.h"

#include <algorithm>
#include <array>

#include "capture/unwind/frame_pointer_guess.h"

namespace rsvp {
namespace {

ResolvedStack root_first(const Unwound& unwound) {
  ResolvedStack stack{std::vector<LocationId>(unwound.frames.size()), {}, unwound};
  std::ranges::transform(unwound.frames, stack.frames.rbegin(), &UnwoundFrame::location);
  return stack;
}

}  // namespace

std::optional<ResolvedStack> StackPipeline::resolve(Timestamp time, Tid tid, const RawStack& stack,
                                                    StackOrigin origin) {
  if (!address_space_.can_unwind(time)) return std::nullopt;
  address_space_.code().pass_time(time);
  pieces_.assign({{{stack.registers[kStackPointer]}, stack.bytes}});
  pieces_.insert(pieces_.end(), stack.further.begin(), stack.further.end());
  StackMemory memory(pieces_);
  memory.set_chain({stack.registers[kFramePointer]}, stack.frame_pointer_chain);

  const Unwound* unwound = &unwind(time, stack.registers, memory);
  const bool is_in_no_code = unwound->frames.empty();
  if (origin != StackOrigin::Running && unwound->lacks_frame_pointer)
    unwound = &guess_frame_pointer(tid, stack.registers, memory, *unwound);
  if (origin == StackOrigin::Failed && is_in_no_code)
    unwound = &step_out_of_bad_call(time, stack.registers, memory);

  ResolvedStack resolved = root_first(*unwound);
  modules_.date_jit_frames(process_, resolved.frames, resolved_at_ = time);
  if (python_.interpreter()) add_script(time, tid, stack, origin, resolved);
  if (origin != StackOrigin::Blocked && is_in_no_code)
    resolved.frames.push_back(modules_.unknown_location(process_));
  for (const Address frame : stack.kernel_frames)
    resolved.kernel_frames.push_back(modules_.kernel_location(process_, frame));
  return resolved;
}

void StackPipeline::add_script(Timestamp time, Tid tid, const RawStack& stack, StackOrigin origin,
                               ResolvedStack& resolved) {
  resolved.has_script =
      stack.script != nullptr &&
      python_.merge(tid, resolved.unwound, *stack.script, origin == StackOrigin::Failed, resolved.frames);
  if (resolved.has_script && stack.script->is_cut) resolved.end = StackEnd::TooDeep;
  if (resolved.has_script && threads_.is_runtime_name_due(time, tid)) {
    if (const auto name = python_.thread_name(tid, *stack.script))
      threads_.set_runtime_name(time, tid, *name);
  }
  if (origin == StackOrigin::Blocked) resolved.awaited_gil = python_.gil()->awaited_by(tid, stack.registers);
  if (origin == StackOrigin::Blocked && resolved.has_script &&
      (resolved.awaited_gil || stack.script->lock_holder == stack.script->thread))
    resolved.gil_holder = threads_.find_living(time, python_.gil()->holder_at(*stack.script, time));
  if (resolved.awaited_gil) python_.end_with_gil(resolved.unwound, resolved.has_script, resolved.frames);
}

ResolvedStack StackPipeline::resolve_in_kernel(const RawStack& stack, KernelWork work) {
  amended_ = {};
  const char* name = work == KernelWork::Exec   ? "[exec]"
                     : work == KernelWork::Exit ? "[exit]"
                                                : "[kernel work]";
  ResolvedStack resolved{{modules_.placeholder(process_, name)}, {}, amended_};
  for (const Address frame : stack.kernel_frames)
    resolved.kernel_frames.push_back(modules_.kernel_location(process_, frame));
  return resolved;
}

ResolvedStack StackPipeline::resume(const WalkState& cut, StackWords& words) {
  ResolvedStack resolved = root_first(unwinder_.resume(cut, StackMemory(words), address_space_.code()));
  modules_.date_jit_frames(process_, resolved.frames, resolved_at_);
  return resolved;
}

const Unwound& StackPipeline::unwind(Timestamp time, const Registers& registers, const StackMemory& memory) {
  const Unwound& unwound = unwinder_.unwind(registers, memory, address_space_.code());
  if (!unwound.met_unknown_code || !address_space_.look_for_new_code(time)) return unwound;
  return unwinder_.unwind(registers, memory, address_space_.code());
}

// The prologue suggests where the frame pointer is. A guess counts only if it leads to the thread's entry.
const Unwound& StackPipeline::guess_frame_pointer(Tid tid, Registers registers, const StackMemory& memory,
                                                  const Unwound& stuck) {
  amended_ = stuck;
  const auto [at, stack_pointer, rule] = *amended_.lacks_frame_pointer;
  const auto function = address_space_.code().eh_frame_at(at);
  if (!function) return amended_;
  const Address start{function->entry.code.begin.value + function->load_bias};
  std::array<std::byte, kPrologueBytes> bytes;
  const auto prologue =
      std::span(bytes).first(std::min<std::size_t>(bytes.size(), at.lookup_address() - start));
  std::size_t count = process_.read_memory(tid, start, prologue);
  // The thread may have ended since its stack was copied.
  if (count == 0) count = process_.read_memory({process_.pid().value}, start, prologue);

  for (const std::uint64_t distance : frame_pointer_distances(prologue.first(count), rule)) {
    registers.set(kFramePointer, stack_pointer.value + distance);
    const Unwound& attempt = unwinder_.unwind(registers, memory, address_space_.code());
    if (attempt.end == StackEnd::Entry) return attempt;
    if (attempt.end == StackEnd::CopyTooShort) amended_.end = attempt.end;
  }
  return amended_;
}

// After a call through a bad pointer, the return address is where the call left it.
const Unwound& StackPipeline::step_out_of_bad_call(Timestamp time, Registers registers,
                                                   const StackMemory& memory) {
  const auto return_address = return_address_at_entry(registers, memory.word_at({registers[kStackPointer]}));
  if (!return_address) return amended_ = {.end = StackEnd::NoUnwindData};
  registers.set(kInstructionPointer, *return_address - 1);
  registers.set(kStackPointer, registers[kStackPointer] + kBytesPushedByCall);
  return unwind(time, registers, memory);
}

}  // namespace rsvp
