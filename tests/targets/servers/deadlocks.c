// Threads that hang in each way that its argument names, or only seem to. It prints a line once each of them
// holds its first lock. The locks on files need a folder as the second argument, and take
// "alarm" or "timer" as a third.
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>

#include "../target.h"

static pthread_mutex_t accounts_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t ledger_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t index_lock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_barrier_t all_hold;
static pthread_t first_thread;

static void meet(const char* name) {
  pthread_setname_np(pthread_self(), name);
  pthread_barrier_wait(&all_hold);
}

FRAME void* transfer(void* unused) {
  pthread_mutex_lock(&accounts_lock);
  meet("teller");
  pthread_mutex_lock(&ledger_lock);  // the teller's line
  return unused;
}

FRAME void* check_books(void* unused) {
  pthread_mutex_lock(&ledger_lock);
  meet("auditor");
  pthread_mutex_lock(&accounts_lock);
  return unused;
}

FRAME void* check_books_for_an_hour(void* unused) {
  pthread_mutex_lock(&ledger_lock);
  meet("auditor");
  pthread_mutex_timedlock(&accounts_lock, &(struct timespec){.tv_sec = time(NULL) + 3600});
  return unused;
}

FRAME void* keep_ledger(void* unused) {
  pthread_mutex_lock(&ledger_lock);
  meet("keeper");
  sleep(3600);
  return unused;
}

FRAME void* await_teller(void* unused) {
  pthread_mutex_lock(&ledger_lock);
  meet("joiner");
  pthread_join(first_thread, NULL);
  return unused;
}

FRAME void* write_index(void* unused) {
  pthread_rwlock_wrlock(&index_lock);
  meet("writer");
  pthread_mutex_lock(&accounts_lock);
  return unused;
}

FRAME void* read_index(void* unused) {
  pthread_mutex_lock(&accounts_lock);
  meet("reader");
  pthread_rwlock_rdlock(&index_lock);
  return unused;
}

FRAME void* also_write_index(void* unused) {
  meet("customer");
  pthread_rwlock_wrlock(&index_lock);
  return unused;
}

FRAME void* show_balance(void* unused) {
  meet("customer");
  pthread_mutex_lock(&accounts_lock);
  return unused;
}

FRAME void* await_signal_to_go(void* unused) {
  pthread_mutex_lock(&accounts_lock);
  meet("gated");
  pthread_mutex_lock(&accounts_lock);
  return unused;
}

FRAME void rebuild_accounts(void) {
  burn(20);
}

FRAME void* hog_accounts(void* unused) {
  for (meet("hog");; usleep(2000)) {
    pthread_mutex_lock(&accounts_lock);
    rebuild_accounts();
    pthread_mutex_unlock(&accounts_lock);
  }
  return unused;
}

FRAME void* look_up_accounts(void* unused) {
  for (meet("customer");; usleep(1000)) {
    pthread_mutex_lock(&accounts_lock);
    pthread_mutex_unlock(&accounts_lock);
  }
  return unused;
}

FRAME void lock_file(const char* name, int whole) {
  const int file = open(name, O_RDWR | O_CREAT, 0600);
  if (whole ? flock(file, LOCK_EX)
            : fcntl(file, F_OFD_SETLKW, &(struct flock){.l_type = F_WRLCK, .l_len = 8}))
    exit(2);
}

static void cross_file_locks(int whole) {
  int to_parent[2];
  int to_child[2];
  if (pipe(to_parent) != 0 || pipe(to_child) != 0) exit(2);
  const int is_child = fork() == 0;
  lock_file(is_child ? "second.lock" : "first.lock", whole);
  char byte = 0;
  if (write(is_child ? to_parent[1] : to_child[1], &byte, 1) +
          read(is_child ? to_child[0] : to_parent[0], &byte, 1) !=
      2)
    exit(2);
  if (!is_child) puts("ready");
  fflush(stdout);
  lock_file(is_child ? "first.lock" : "second.lock", whole);
}

static void on_alarm(int number) {
  (void)number;
}

// As flock(1) does for --timeout. An alarm and a timer do not pass to the child.
static void limit_waits(const char* way) {
  const int is_alarm = strcmp(way, "alarm") == 0;
  sigaction(is_alarm ? SIGALRM : SIGUSR1, &(struct sigaction){.sa_handler = on_alarm}, NULL);
  if (is_alarm) alarm(3600);
  timer_t timer;
  if (!is_alarm &&
      timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1},
                   &timer) == 0)
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = 3600}, NULL);
}

static void leave_lock_to_child(void) {
  lock_file("first.lock", 1);
  if (fork() == 0) pause();
  puts("ready");
  fflush(stdout);
  lock_file("first.lock", 1);
}

static void make_both(int (*set)(pthread_mutexattr_t*, int), int value) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  set(&attributes, value);
  pthread_mutex_init(&accounts_lock, &attributes);
  pthread_mutex_init(&ledger_lock, &attributes);
}

int main(int argc, char** argv) {
  typedef void* (*Body)(void*);
  static const struct {
    const char* name;
    Body bodies[4];
  } kinds[] = {{"mutexes", {transfer, check_books, show_balance, show_balance}},
               {"recursive", {transfer, check_books, show_balance, show_balance}},
               {"robust", {transfer, check_books, show_balance, show_balance}},
               {"inheriting", {transfer, keep_ledger, show_balance, show_balance}},
               {"rwlock", {write_index, read_index, also_write_index, also_write_index}},
               {"join", {transfer, await_teller, show_balance, show_balance}},
               {"gate", {await_signal_to_go, keep_ledger, show_balance, show_balance}},
               {"timed", {transfer, check_books_for_an_hour, show_balance, show_balance}},
               {"slow", {transfer, keep_ledger, show_balance, show_balance}},
               {"contended", {hog_accounts, look_up_accounts, look_up_accounts, look_up_accounts}}};
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  if (argc > 2 && chdir(argv[2]) != 0) return 2;
  if (argc > 2 && strcmp(argv[1], "inherited") == 0) leave_lock_to_child();
  if (argc > 3) limit_waits(argv[3]);
  if (argc > 2) cross_file_locks(strcmp(argv[1], "flock") == 0);
  if (argc != 2) return 2;
  if (strcmp(argv[1], "recursive") == 0) make_both(pthread_mutexattr_settype, PTHREAD_MUTEX_RECURSIVE);
  if (strcmp(argv[1], "robust") == 0) make_both(pthread_mutexattr_setrobust, PTHREAD_MUTEX_ROBUST);
  if (strcmp(argv[1], "inheriting") == 0) make_both(pthread_mutexattr_setprotocol, PTHREAD_PRIO_INHERIT);
  for (size_t kind = 0; kind < sizeof kinds / sizeof kinds[0]; ++kind) {
    if (strcmp(argv[1], kinds[kind].name) != 0) continue;
    pthread_barrier_init(&all_hold, NULL, 5);
    pthread_t other;
    for (int i = 0; i < 4; ++i)
      pthread_create(i == 0 ? &first_thread : &other, NULL, kinds[kind].bodies[i], NULL);
    pthread_barrier_wait(&all_hold);
    puts("ready");
    fflush(stdout);
    pause();
  }
  return 2;
}
