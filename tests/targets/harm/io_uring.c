// Submits requests to an io_uring, one at a time, and reports how many went wrong. They are timers, whose
// wait must not end early, or with an argument large reads by the kernel's workers, which must not come back
// short.
#include <fcntl.h>
#include <linux/io_uring.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "deep_frame.h"

static int ring;
static struct io_uring_params layout;
static char* queues;
static struct io_uring_sqe* request;

static atomic_uint* counter_at(unsigned offset) {
  return (atomic_uint*)(queues + offset);
}

// Returns the request's result, and tells whether the first wait had ended without it.
FRAME int perform(int* ended_early) {
  atomic_uint* taken = counter_at(layout.cq_off.head);
  const atomic_uint* completed = counter_at(layout.cq_off.tail);
  ++*counter_at(layout.sq_off.tail);
  syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0);
  *ended_early = *taken == *completed;
  while (*taken == *completed) syscall(SYS_io_uring_enter, ring, 0, 1, IORING_ENTER_GETEVENTS, NULL, 0);
  const struct io_uring_cqe* results = (const struct io_uring_cqe*)(queues + layout.cq_off.cqes);
  const int result = results[*taken % layout.cq_entries].res;
  ++*taken;
  return result;
}

FRAME int wait_for_timers(void) {
  const struct __kernel_timespec time = {.tv_nsec = 100000};
  int early_ends = 0;
  for (int ended_early = 0; cpu_ms() < 400; early_ends += ended_early) {
    churn(50000);
    *request = (struct io_uring_sqe){.opcode = IORING_OP_TIMEOUT, .addr = (uintptr_t)&time, .len = 1};
    perform(&ended_early);
  }
  return early_ends;
}

FRAME int read_through_workers(void) {
  static char buffer[1 << 22];
  const int source = open("/dev/urandom", O_RDONLY);
  int short_counts = 0;
  for (int round = 0, ended_early = 0; round < 50; ++round) {
    *request = (struct io_uring_sqe){.opcode = IORING_OP_READ,
                                     .flags = IOSQE_ASYNC,
                                     .fd = source,
                                     .addr = (uintptr_t)buffer,
                                     .len = sizeof buffer};
    short_counts += perform(&ended_early) != sizeof buffer;
  }
  return short_counts;
}

int main(int argc, char** argv) {
  (void)argv;
  ring = (int)syscall(SYS_io_uring_setup, 1, &layout);
  if (ring < 0) return ExitUnavailable;
  queues = mmap(NULL, layout.cq_off.cqes + layout.cq_entries * sizeof(struct io_uring_cqe),
                PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQ_RING);
  request = mmap(NULL, sizeof *request, PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQES);
  if (queues == MAP_FAILED || request == MAP_FAILED) return 1;
  meet_test();
  printf("%d\n", below_a_deep_frame(argc > 1 ? read_through_workers : wait_for_timers));
}
