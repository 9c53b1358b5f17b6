// Has io_uring's worker thread do all the work. It exits with 77 where io_uring is refused.
#include <fcntl.h>
#include <linux/io_uring.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "../target.h"

static char noise[1 << 20];

int main(void) {
  struct io_uring_params layout = {0};
  const int ring = (int)syscall(SYS_io_uring_setup, 1, &layout);
  if (ring < 0) return 77;
  char* queues = mmap(NULL, layout.sq_off.array + sizeof(unsigned), PROT_READ | PROT_WRITE, MAP_SHARED, ring,
                      IORING_OFF_SQ_RING);
  struct io_uring_sqe* request = mmap(NULL, sizeof *request, PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQES);
  *request = (struct io_uring_sqe){.opcode = IORING_OP_READ,
                                   .flags = IOSQE_ASYNC,
                                   .fd = open("/dev/urandom", O_RDONLY),
                                   .addr = (unsigned long)noise,
                                   .len = sizeof noise};
  while (clock_ms(CLOCK_PROCESS_CPUTIME_ID) < 500) {
    atomic_fetch_add((atomic_uint*)(queues + layout.sq_off.tail), 1);
    if (syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0) < 0) return 1;
    atomic_fetch_add((atomic_uint*)(queues + layout.cq_off.head), 1);
  }
}
