// Dies, or lives, in the way that its argument names: in a worker, beside a thread that is busy.
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>

#include "../target.h"

static int* volatile nowhere;
static void (*volatile no_function)(void);
static volatile int zero;
static sigjmp_buf recovery;

FRAME static void write_nowhere(void) {
  *nowhere = 1;
}
FRAME static void probe_nowhere(void) {
  *nowhere = 2;
}
FRAME static void call_nowhere(void) {
  no_function();
}
FRAME static void give_up(void) {
  abort();
}
FRAME static void divide_by_zero(void) {
  zero = 7 / zero;
}

static void recover(int signal) {
  siglongjmp(recovery, signal);
}
static void report_and_abort(int signal) {
  (void)signal;
  abort();
}

static void survive_a_fault(void) {
  signal(SIGSEGV, recover);
  if (sigsetjmp(recovery, 1) == 0) probe_nowhere();
  signal(SIGSEGV, SIG_DFL);
}

static void abort_on_faults(void) {
  static char own_stack[1 << 16];
  sigaltstack(&(stack_t){.ss_sp = own_stack, .ss_size = sizeof own_stack}, NULL);
  sigaction(SIGSEGV, &(struct sigaction){.sa_handler = report_and_abort, .sa_flags = SA_ONSTACK}, NULL);
}

static void* touch_fresh_pages(void* count) {
  for (;; usleep(500)) {
    *(volatile char*)mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
    ++*(volatile int*)count;
  }
  return NULL;
}

// The bystander's page fault is then the last one.
static void abort_beside_allocation(void) {
  static volatile int pages;
  pthread_t bystander;
  raise(SIGCONT);
  pthread_create(&bystander, NULL, touch_fresh_pages, (void*)&pages);
  while (pages < 20) usleep(500);
  raise(SIGABRT);
}

FRAME static void* work(void* how) {
  prctl(PR_SET_NAME, "worker");
  burn(5);
  if (strstr(how, "survive") != NULL) survive_a_fault();
  if (strstr(how, "handler") != NULL) abort_on_faults();
  if (strstr(how, "fault") != NULL) write_nowhere();
  if (strstr(how, "call") != NULL) call_nowhere();
  if (strstr(how, "abort") != NULL) give_up();
  if (strstr(how, "beside") != NULL) abort_beside_allocation();
  if (strstr(how, "divide") != NULL) divide_by_zero();
  exit(0);
}

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  meet_test();
  if (strstr(argv[1], "alone") != NULL) work(argv[1]);
  pthread_t worker;
  pthread_create(&worker, NULL, work, argv[1]);
  for (;;) churn(1000);
}
