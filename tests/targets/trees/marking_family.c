// Two children mark 30 transactions each, with the same ids and at the same time. The first marks frames too.
#include <rsvp/rsvp.h>
#include <sys/wait.h>

#include "../target.h"

int main(void) {
  for (int child = 0; child < 2; ++child) {
    if (fork() != 0) continue;
    for (int round = 0; round < 30; ++round) {
      rsvp_transaction_begin("job", 7);
      burn(10);
      rsvp_transaction_end(7);
      if (child == 0) rsvp_frame();
    }
    return 0;
  }
  while (wait(NULL) > 0) continue;
}
