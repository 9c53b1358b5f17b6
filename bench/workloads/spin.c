// One busy thread with a shallow stack.
int main(void) {
  for (volatile unsigned long count = 0;; ++count) {
  }
}
