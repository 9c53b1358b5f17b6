#include "capture/interpreter.h"

#include "platform/clock.h"

namespace rsvp {
namespace {

// Reading the mappings takes milliseconds in a process with thousands. This keeps it to 1% of a core.
constexpr int kRestAfterLayoutReading = 100;

}  // namespace

Interpreter::Interpreter(const Process& process, Outbox& outbox, Namer& namer, Target target)
    : process_(process),
      outbox_(outbox),
      target_(std::move(target)),
      modules_(process, outbox, namer),
      code_(modules_) {
  outbox_.add(TargetFound{target_});
}

const Unwound* Interpreter::add_sample(const RawSample& sample) {
  if (is_foreign_) return nullptr;
  outbox_.set_time(sample.time);
  const Unwound& unwound = unwind(sample.registers, StackMemory(sample.stack));
  Sample event{sample.thread, sample.weight, {unwound.frames.rbegin(), unwound.frames.rend()}, unwound.end};
  if (event.stack.empty()) event.stack = {modules_.unknown_location()};
  for (int copy = 1; copy < sample.count; ++copy) outbox_.add(event);
  outbox_.add(std::move(event));
  return &unwound;
}

std::vector<LocationId> Interpreter::stack_of(const Registers& registers, const StackMemory& memory) {
  if (is_foreign_) return {};
  const Unwound& unwound = unwind(registers, memory);
  return {unwound.frames.rbegin(), unwound.frames.rend()};
}

const Unwound& Interpreter::unwind(const Registers& registers, const StackMemory& memory) {
  const Unwound& unwound = unwinder_.unwind(registers, memory, code_);
  // A thread that perf was not watching may have mapped code unannounced.
  const bool may_be_news =
      unwound.met_unknown_code && !is_between_readings_ && outbox_.time() > layout_read_at_;
  if (!may_be_news || !is_layout_reading_due(monotonic_now())) return unwound;
  code_.fill_gaps(take_layout().code);
  return unwinder_.unwind(registers, memory, code_);
}

void Interpreter::note_exec() {
  code_.replace_all({});
  awaits_executable_ = true;
}

void Interpreter::note_mapping(const CodeMapping& mapping) {
  code_.add(mapping);
  if (mapping.kind != CodeMapping::Kind::File || !std::exchange(awaits_executable_, false)) return;
  // An exec maps the program first. Asking /proc instead could be too late for a short-lived one.
  const auto file = process_.open_mapped_file(mapping);
  set_executable(mapping.path, file ? architecture_of(*file) : target_.arch);
}

MemoryLayout Interpreter::take_layout() {
  layout_read_at_ = monotonic_now();
  const Duration before = read_clock(CLOCK_THREAD_CPUTIME_ID);
  MemoryLayout layout = process_.memory_layout();
  next_layout_reading_ =
      layout_read_at_ + (read_clock(CLOCK_THREAD_CPUTIME_ID) - before) * kRestAfterLayoutReading;
  if (!layout.code.empty()) stack_plan_.set_writable_ends(std::move(layout.writable_ends));
  return layout;
}

void Interpreter::read_layout() {
  MemoryLayout layout = take_layout();
  if (layout.code.empty()) return;
  last_layout_ = std::move(layout.code);
  code_.replace_all(last_layout_);
  look_up_executable();
}

void Interpreter::forget_unmapped_code(bool reread_layout) {
  constexpr std::size_t kNotWorthTidying = 500;
  if (code_.size() + modules_.size() < 2 * tidy_size_ + kNotWorthTidying) return;
  if (reread_layout) read_layout();
  modules_.forget_all_but(code_.mapped_modules());
  tidy_size_ = code_.size() + modules_.size();
}

void Interpreter::look_up_executable() {
  if (const Target now = process_.describe(); !now.path.empty()) set_executable(now.path, now.arch);
}

void Interpreter::refresh_stack_bounds() {
  if (is_layout_reading_due(monotonic_now())) take_layout();
}

void Interpreter::between_layout_readings(const std::function<void()>& add_samples) {
  MemoryLayout layout = take_layout();
  const bool changed = !layout.code.empty() && layout.code != last_layout_;
  if (changed) {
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

void Interpreter::set_executable(const std::string& path, const std::string& arch) {
  if (path == target_.path && arch == target_.arch) return;
  target_.path = path;
  target_.arch = arch;
  outbox_.add(TargetFound{target_});
  const auto refusal = architecture_refusal(path, arch);
  is_foreign_ = refusal.has_value();
  if (refusal) outbox_.add(Warning{Topic::Sampling, *refusal});
}

}  // namespace rsvp
