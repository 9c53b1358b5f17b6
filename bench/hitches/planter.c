// Preloaded into a real program, this plants stalls in its main loop. It plants one for each byte that
// arrives in the FIFO that PLANT names, the next time that the loop has waited or polled for events.
#include <dlfcn.h>
#include <fcntl.h>

#include "truth.h"

static int orders = -1;

OWN_FRAME static void plant(void) {
  static int has_origin;
  if (!has_origin++) mark_origin();
  char order = 0;
  if (read(orders, &order, 1) != 1) return;
  const double since = now_ms();
  if (order == 'a') autosave(120);
  if (order == 's') scan_devices(150);
  if (order == 'p') ask_server(300);
  note_stall(since, order == 'a' ? "autosave" : order == 's' ? "scan_devices" : "ask_server");
}

// GTK and Qt both run GLib's main loop, which calls these before and after it waits.
static double asleep_since;

static int before_wait(void* source, int* timeout) {
  (void)source;
  *timeout = -1;
  asleep_since = now_ms();
  return 0;
}

static int after_wait(void* source) {
  (void)source;
  note_idle(asleep_since);
  plant();
  return 0;
}

static void join_glib_loop(void) {
  // GSourceFuncs, and room for a GSource.
  static struct {
    int (*prepare)(void*, int*);
    int (*check)(void*);
    void* others[4];
  } functions = {before_wait, after_wait, {NULL}};
  enum { SourceBytes = 256, BeforeAllOthers = -1000 };
  void* (*create)(void*, unsigned) = NULL;
  void (*set_priority)(void*, int) = NULL;
  unsigned (*attach)(void*, void*) = NULL;
  *(void**)&create = dlsym(RTLD_DEFAULT, "g_source_new");
  *(void**)&set_priority = dlsym(RTLD_DEFAULT, "g_source_set_priority");
  *(void**)&attach = dlsym(RTLD_DEFAULT, "g_source_attach");
  if (create == NULL) return;
  void* source = create(&functions, SourceBytes);
  set_priority(source, BeforeAllOthers);
  attach(source, NULL);
}

int SDL_PollEvent(void* event) {  // NOLINT(readability-identifier-naming)
  static int (*real)(void*);
  if (real == NULL) *(void**)&real = dlsym(RTLD_NEXT, "SDL_PollEvent");
  plant();
  return real(event);
}

void SDL_PumpEvents(void) {  // NOLINT(readability-identifier-naming)
  static void (*real)(void);
  if (real == NULL) *(void**)&real = dlsym(RTLD_NEXT, "SDL_PumpEvents");
  plant();
  real();
}

// Only the program that is run is planted in, and not those that it starts.
__attribute__((constructor)) static void start(void) {
  const char* fifo = getenv("PLANT");
  if (fifo == NULL) return;
  orders = open(fifo, O_RDWR | O_NONBLOCK | O_CLOEXEC);
  unsetenv("LD_PRELOAD");
  open_truth();
  join_glib_loop();
}
