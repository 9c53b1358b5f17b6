// Stops a process many times, and unwinds each stack. Prints the nanoseconds that a frame takes, with its
// rule cached and the stack just copied; then those for a stack that has left the CPU's caches, and the mean
// depth.
#include <fmt/core.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

#include <thread>

#include "capture/process/code_map.h"
#include "capture/unwind/unwinder.h"
#include "platform/clock.h"
#include "platform/linux/cpu_abi.h"

namespace rsvp {
namespace {

struct Cost {
  Duration time{};
  std::size_t frames = 0;

  template <class Unwind>
  void add(Unwind unwind) {
    const Timestamp start = monotonic_now();
    frames += unwind();
    time += monotonic_now() - start;
  }
  double per_frame() const { return static_cast<double>(time.count()) / static_cast<double>(frames); }
};

struct CopiedStack {
  Registers registers;
  std::vector<std::byte> bytes = std::vector<std::byte>(64U << 10U);
};

CopiedStack stop_and_copy(const Process& process) {
  const pid_t pid = process.pid().value;
  ptrace(PTRACE_INTERRUPT, pid, nullptr, nullptr);
  waitpid(pid, nullptr, __WALL);
  user_regs_struct raw{};
  ptrace(PTRACE_GETREGS, pid, nullptr, &raw);
  CopiedStack copy{registers_from(raw)};
  copy.bytes.resize(process.read_memory({pid}, {copy.registers[kStackPointer]}, copy.bytes));
  copy.bytes.shrink_to_fit();
  return copy;
}

void measure(const Process& process) {
  constexpr std::size_t kStacks = 1000;
  const pid_t pid = process.pid().value;
  std::vector<CopiedStack> copies;
  while (copies.size() < kStacks) {
    copies.push_back(stop_and_copy(process));
    ptrace(PTRACE_CONT, pid, nullptr, nullptr);
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  }

  EventBuffer events;
  Namer namer([](const Events&) {});
  Modules modules(events, namer);
  CodeMap code(process, modules);
  code.replace_all(process.memory_layout().code);
  Unwinder unwinder;
  const auto unwind = [&](const CopiedStack& copy) {
    const StackPiece piece{{copy.registers[kStackPointer]}, copy.bytes};
    return unwinder.unwind(copy.registers, StackMemory({&piece, 1}), code).frames.size();
  };
  std::ranges::for_each(copies, unwind);
  Cost uncached;
  for (const CopiedStack& copy : copies) uncached.add([&] { return unwind(copy); });
  Cost just_copied;
  for (CopiedStack fresh; const CopiedStack& copy : copies) {
    fresh = copy;
    just_copied.add([&] { return unwind(fresh); });
  }
  fmt::print("{} {} {}\n", just_copied.per_frame(), uncached.per_frame(), uncached.frames / kStacks);
}

}  // namespace
}  // namespace rsvp

int main(int argc, char** argv) try {
  const pid_t pid = argc > 1 ? std::atoi(argv[1]) : 0;
  if (ptrace(PTRACE_SEIZE, pid, nullptr, nullptr) != 0) return 1;
  rsvp::measure(rsvp::Process({pid}));
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
