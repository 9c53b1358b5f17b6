// Does as its arguments say. Each is a step, such as "frames=3" or "begin=menu".
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <rsvp/rsvp.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "../target.h"

static char* program;
static void* plugin;
static int kept_file;

static void* run(void* steps);

static int is(const char* step, const char* name) {
  return strncmp(step, name, strlen(name)) == 0 && (step[strlen(name)] == '=' || step[strlen(name)] == '\0');
}

static void* hand_off_many(void* count) {
  for (long id = 0; id < (long)count; ++id) rsvp_hand_off((uint64_t)id);
  return NULL;
}

static void mark(const char* step, const char* text, long number) {
  if (is(step, "expecting")) rsvp_frame_expecting(strtod(text, NULL));
  if (is(step, "begin")) rsvp_scene_begin(text);
  if (is(step, "end")) rsvp_scene_end(text);
  if (is(step, "start")) rsvp_transaction_begin("job", (uint64_t)number);
  if (is(step, "finish")) rsvp_transaction_end((uint64_t)number);
  if (is(step, "hand")) rsvp_hand_off((uint64_t)number);
  if (is(step, "take")) rsvp_take_up((uint64_t)number);
  for (long i = 0; is(step, "frames") && i < number; ++i) rsvp_frame();
  for (long i = 0; is(step, "scenes") && i < number; ++i) {
    rsvp_scene_begin("brief");
    rsvp_scene_end("brief");
  }
  if (is(step, "crowd")) {
    pthread_t threads[4];
    for (int i = 0; i < 4; ++i) pthread_create(&threads[i], NULL, hand_off_many, (void*)number);
    for (int i = 0; i < 4; ++i) pthread_join(threads[i], NULL);
  }
}

static void act(const char* step, const char* text, long number) {
  if (is(step, "wait")) meet_test();
  if (is(step, "tid")) printf("%d\n", gettid());
  if (is(step, "time")) printf("%.6f\n", wall_ms());
  if (is(step, "crash")) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    raise(SIGSEGV);
  }
  if (is(step, "load")) plugin = dlopen(text, RTLD_NOW);
  if (is(step, "plugin")) ((void (*)(void))dlsym(plugin, "mark_elsewhere"))();
  if (is(step, "unload")) dlclose(plugin);
  if (is(step, "scribble")) memset((char*)&rsvp_ring_v1 + number, 0x5a, 64);
  // As a daemon does.
  for (int file = 3; is(step, "replace_files") && file < 64; ++file) dup2(STDOUT_FILENO, file);
  // Another file system may have given the ring's inode number to the file that took its place.
  struct stat status;
  int ends[2];
  if (is(step, "share_inode") && pipe(ends) == 0 && fstat(ends[1], &status) == 0) {
    dup2(ends[1], kept_file = rsvp_ring_v1.descriptor);
    rsvp_ring_v1.inode = status.st_ino;
  }
  if (is(step, "use_file"))
    puts(fstat(kept_file, &status) == 0 && S_ISFIFO(status.st_mode) ? "still mine" : "closed");
  if (is(step, "count_files")) {
    int count = 0;
    for (int file = 3; file < 64; ++file) count += fcntl(file, F_GETFD) >= 0;
    printf("%d\n", count);
  }
  if (is(step, "open")) {
    const int result = rsvp_open();
    printf("%d, %s\n", result, waitpid(-1, NULL, WNOHANG | __WALL) < 0 ? "no child" : "a child");
  }
  fflush(stdout);
}

static void* run(void* steps) {
  for (char** step = (char**)steps; *step != NULL; ++step) {
    const char* text = strchr(*step, '=') ? strchr(*step, '=') + 1 : "";
    mark(*step, text, strtol(text, NULL, 10));
    act(*step, text, strtol(text, NULL, 10));
    // These leave the remaining steps to another program, process or thread.
    if (is(*step, "exec")) {
      *step = program;
      execv(program, step);
    }
    if (is(*step, "fork") && fork() != 0) exit(wait(NULL) < 0);
    if (is(*step, "thread")) {
      pthread_t thread;
      pthread_create(&thread, NULL, run, (void*)(step + 1));
      pthread_exit(NULL);
    }
  }
  exit(0);
}

int main(int argc, char** argv) {
  program = argv[0];
  if (argc > 1) run((void*)(argv + 1));
}
