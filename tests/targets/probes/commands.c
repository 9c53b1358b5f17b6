// Calls commands through one pointer: a quick one all the time, and rare ones that end in a tail call.
#include <string.h>

#include "../target.h"

enum { Rounds = 5, StepMs = 20 };
static volatile int sink;

FRAME void store(void) {
  burn(StepMs);
  sink = 1;
}

FRAME void finish(void) {
  sink = 2;
  store();
}

FRAME void count(void) {
  ++sink;
}

FRAME void ping(void) {
  churn(1000);
  count();
}

// Half of its time comes after two tail calls.
FRAME void save(void) {
  burn(StepMs);
  finish();
}

// Its tail call is hit as often as its return site.
FRAME void tally(void) {
  burn(StepMs);
  count();
}

static void (*volatile command)(void);

FRAME void run(void (*chosen)(void)) {
  command = chosen;
  command();
  sink = 0;
}

int main(int argc, char** argv) {
  meet_test();
  for (int round = 0; round < Rounds; ++round) {
    for (const double end = cpu_ms() + 150; cpu_ms() < end;) run(ping);
    run(argc > 1 && strcmp(argv[1], "tally") == 0 ? tally : save);
  }
  return 0;
}
