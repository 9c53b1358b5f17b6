// Calls that end in every way. For each that returns it prints its name and two pairs of times: around its
// entry, and around its end.
#include <pthread.h>
#include <ucontext.h>

#include <array>
#include <csetjmp>
#include <stdexcept>

#include "../target.h"

namespace {

struct Times {
  double entered = 0;
  double leaving = 0;
};

std::jmp_buf escape;
ucontext_t scheduler;
std::array<ucontext_t, 2> fibers;

FRAME void work(Times* times) {
  times->entered = wall_ms();
  usleep(2000);
  times->leaving = wall_ms();
}

FRAME void finish(Times* times) {
  usleep(2000);
  times->leaving = wall_ms();
}

template <class Call>
void timed(const char* name, Call call) {
  Times times;
  const double before = wall_ms();
  call(&times);
  printf("%s %.6f %.6f %.6f %.6f\n", name, before, times.entered, times.leaving, wall_ms());
}

}  // namespace

namespace server {

enum Way { Returns, Throws, JumpsOut, Recurses, Yields };

// NOLINTNEXTLINE(misc-no-recursion)
FRAME void handle(Times* times, Way way, int number) {
  work(times);
  if (way == Throws) throw std::runtime_error("refused");
  if (way == JumpsOut) std::longjmp(escape, 1);
  if (way == Recurses && number > 0) timed("handle", [&](Times* inner) { handle(inner, way, number - 1); });
  if (way == Yields) swapcontext(&fibers.at(static_cast<std::size_t>(number)), &scheduler);
  times->leaving = wall_ms();
}

FRAME void delegate(Times* times, Way way) {
  work(times);
  if (way == Throws) throw std::runtime_error("refused");
  finish(times);  // a tail call
}

}  // namespace server

namespace {

FRAME void call_handle(server::Way way, int number = 0) {
  try {
    timed("handle", [&](Times* times) { server::handle(times, way, number); });
  } catch (const std::runtime_error&) {
    churn(1);
  }
}

FRAME void call_delegate(server::Way way) {
  try {
    timed("delegate", [&](Times* times) { server::delegate(times, way); });
  } catch (const std::runtime_error&) {
    churn(1);
  }
}

void run_fiber(int number) {
  call_handle(server::Yields, number);
}

void* resume_fibers(void* unused) {
  for (ucontext_t& fiber : fibers) swapcontext(&scheduler, &fiber);
  return unused;
}

// They overlap, and end on another thread.
void use_fibers() {
  static std::array<std::array<char, 65536>, 2> stacks;
  const auto make_fiber = [](std::size_t i) {
    getcontext(&fibers.at(i));
    fibers.at(i).uc_stack = {.ss_sp = stacks.at(i).data(), .ss_flags = 0, .ss_size = stacks.at(i).size()};
    fibers.at(i).uc_link = &scheduler;
    makecontext(&fibers.at(i), reinterpret_cast<void (*)()>(run_fiber), 1, static_cast<int>(i));
  };
  for (std::size_t i = 0; i < fibers.size(); ++i) make_fiber(i);
  resume_fibers(nullptr);
  pthread_t other{};
  if (pthread_create(&other, nullptr, resume_fibers, nullptr) != 0) exit(1);
  pthread_join(other, nullptr);
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape)
int main() {
  for (const server::Way way : {server::Returns, server::Throws, server::Returns}) {
    call_handle(way);
    call_delegate(way);
  }
  if (setjmp(escape) == 0) call_handle(server::JumpsOut);
  call_handle(server::Recurses, 2);
  use_fibers();
}
