// Two callers take turns above a buffer whose pages are never touched.
#include <pthread.h>

#include "../target.h"

FRAME void leaf(void) {
  churn(100000);
}

FRAME void has_buffer(void) {
  char buffer[20000];
  __asm__ volatile("" : : "r"(buffer));
  leaf();
}

FRAME void first_caller(void) {
  has_buffer();
}

FRAME void second_caller(void) {
  has_buffer();
}

// A new thread's stack is fresh, where the dynamic linker has used the first one's.
FRAME void* takes_turns(void* unused) {
  while (cpu_ms() < 600) {
    first_caller();
    second_caller();
  }
  return unused;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, takes_turns, NULL);
  pthread_join(thread, NULL);
}
