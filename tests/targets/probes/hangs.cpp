// Each thread enters serve() and leaves it in a way of its own, or never. It says "hung" once all have.
#include <pthread.h>

#include <csetjmp>
#include <stdexcept>
#include <thread>

#include "../target.h"

namespace {

enum class Way { Return, Hang, Spin, TailCall, Throw, Jump, Exit };
thread_local std::jmp_buf way_out;
volatile int sink;

}  // namespace

extern "C" {

FRAME void wait_for_ever() {
  while (sink >= 0) pause();
}

FRAME void spin_for_ever() {
  while (sink >= 0) churn(1000);
}

FRAME void serve(Way way) {
  if (way == Way::Hang) wait_for_ever();
  if (way == Way::Spin) spin_for_ever();
  if (way == Way::Throw) throw std::runtime_error("no");
  if (way == Way::Jump) std::longjmp(way_out, 1);
  if (way == Way::Exit) pthread_exit(nullptr);
  if (way == Way::TailCall) return wait_for_ever();
  sink = 0;
}
}

namespace {

void start(const char* name, Way way) {
  std::thread([=] {
    prctl(PR_SET_NAME, name);
    try {
      if (setjmp(way_out) == 0) serve(way);
    } catch (const std::runtime_error&) {
      sink = 0;
    }
    wait_for_ever();
  }).detach();
}

}  // namespace

int main() {
  start("early", Way::Hang);
  meet_test();
  start("blocks", Way::Hang);
  start("spins", Way::Spin);
  start("tail_calls", Way::TailCall);
  start("throws", Way::Throw);
  start("jumps", Way::Jump);
  start("exits", Way::Exit);
  start("returns", Way::Return);
  usleep(600'000);  // which makes them old enough to be listed
  puts("hung");
  fflush(stdout);
  wait_for_ever();
}
