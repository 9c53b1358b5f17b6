// Takes known numbers of page faults in known places. With "storm N" it takes N of them as fast as it can. It
// ends by printing how many it has had since it met the test.
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "../target.h"

enum { PageBytes = 4096 };

static char* fresh_pages(long count) {
  char* pages = mmap(NULL, count * PageBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(pages, count * PageBytes, MADV_NOHUGEPAGE);
  return pages;
}

// The work between faults gives a profiler with small buffers its chance on a busy machine.
INLINED void touch(long count, long work) {
  char* pages = fresh_pages(count);
  for (long i = 0; i < count; ++i) {
    pages[i * PageBytes] = 1;
    churn(work);
  }
  munmap(pages, count * PageBytes);
}

FRAME void trickle(void) {
  touch(26, 0);
}

FRAME void burst(void) {
  touch(24000, 4000);
}

FRAME void* grow_in_thread(void* unused) {
  prctl(PR_SET_NAME, "grower");
  touch(12000, 4000);
  return unused;
}

FRAME void read_into_fresh_pages(void) {
  const int zero = open("/dev/zero", O_RDONLY);
  char* pages = fresh_pages(12000);
  for (long i = 0; i < 12000; ++i) {
    if (read(zero, pages + i * PageBytes, 1) != 1) exit(1);
    churn(4000);
  }
}

FRAME void storm(long faults) {
  for (; faults > 0; faults -= 500) touch(500, 0);
}

FRAME void work_in_kernel(void) {
  static char block[4096];
  const int random = open("/dev/urandom", O_RDONLY);
  for (const double end = cpu_ms() + 300; cpu_ms() < end;) {
    for (int i = 0; i < 20; ++i) {
      if (read(random, block, 200) < 0) exit(1);
    }
  }
}

static long faults_so_far(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_minflt + usage.ru_majflt;
}

int main(int argc, char** argv) {
  meet_test();
  const long before = faults_so_far();
  if (argc > 2) {
    storm(atol(argv[2]));
  } else if (argc > 1 && strcmp(argv[1], "kernel") == 0) {
    work_in_kernel();
  } else {
    for (int i = 0; i < 10; ++i) {
      trickle();
      usleep(30000);
    }
    burst();
    pthread_t thread;
    pthread_create(&thread, NULL, grow_in_thread, NULL);
    pthread_join(thread, NULL);
    read_into_fresh_pages();
  }
  printf("%ld\n", faults_so_far() - before);
}
