// forks: for each number that it reads, forks so many children one after another, and prints the number.
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void) {
  puts("ready");
  fflush(stdout);
  for (char line[32]; fgets(line, sizeof line, stdin) != NULL;) {
    for (int left = atoi(line); left > 0; --left) {
      if (fork() == 0) _exit(0);
      wait(NULL);
    }
    fputs(line, stdout);
    fflush(stdout);
  }
}
