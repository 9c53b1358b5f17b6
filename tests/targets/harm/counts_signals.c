// Stays busy, counts the real-time signals it gets, and checks that they come in order. It answers each byte
// on standard input with "received out_of_order", and exits when that closes.
#include <poll.h>
#include <signal.h>

#include "../target.h"

static volatile sig_atomic_t received;
static volatile sig_atomic_t out_of_order;

static void count(int signal, siginfo_t* info, void* context) {
  (void)signal;
  (void)context;
  if (info->si_value.sival_int != received++) ++out_of_order;
}

FRAME void stay_busy(void) {
  churn(100000);
}

int main(void) {
  const struct sigaction action = {.sa_sigaction = count, .sa_flags = SA_SIGINFO | SA_RESTART};
  sigaction(SIGRTMIN, &action, NULL);
  meet_test();
  for (struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};; stay_busy()) {
    if (poll(&input, 1, 0) <= 0) continue;
    char byte = 0;
    if (read(STDIN_FILENO, &byte, 1) != 1) return 0;
    printf("%d %d\n", received, out_of_order);
    fflush(stdout);
  }
}
