// A game loop. Its arguments are a limiter, which is how it keeps its pace, and a script of what happens to
// it.
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <string.h>
#include <sys/wait.h>

#include "truth.h"

static const char* limiter;
static double period = 1000.0 / 60;
static double work = 3;  // of an ordinary frame
static double due;       // the end of the previous frame's period
static int events[2];    // a pipe on which none ever comes
static double overrun;   // of the next pacing wait
static sem_t ticked;
static sem_t requested;
static sem_t answered;
static pthread_mutex_t index_lock = PTHREAD_MUTEX_INITIALIZER;

INLINED int is(const char* name) {
  return strcmp(limiter, name) == 0;
}

OWN_FRAME static void* run_timer(void* unused) {
  for (;;) {
    sleep_ms(period);
    sem_post(&ticked);
  }
  return unused;
}

// It is named as a driver's call is.
OWN_FRAME static void fakeSwapBuffers(double ms) {  // NOLINT(readability-identifier-naming)
  ppoll(&(struct pollfd){.fd = events[0], .events = POLLIN}, 1,
        &(struct timespec){.tv_nsec = (long)(ms * 1e6)}, NULL);
}

// Its name does not say that it is a limiter.
OWN_FRAME static void finish_turn(void) {
  while (now_ms() < due) continue;
}

OWN_FRAME static void limit_rate(void) {
  const double now = now_ms();
  due += period;
  // These show a late frame at the next whole period.
  if (is("grid") || is("spin-grid") || is("vsync")) {
    while (due < now) due += period;
  } else if (due < now && !is("catch-up")) {
    due = now;
  }
  if (is("fixed")) {
    sleep_ms(period - work);
  } else if (is("poll")) {
    poll(&(struct pollfd){.fd = events[0], .events = POLLIN}, 1, (int)(due - now + 0.999));
  } else if (is("vsync")) {
    fakeSwapBuffers(due - now);
  } else if (is("naps")) {
    while (now_ms() < due) sleep_ms(1);
  } else if (is("spin") || is("spin-grid")) {
    while (now_ms() < due) continue;
  } else if (is("timer")) {
    while (sem_trywait(&ticked) == 0) continue;
    sem_wait(&ticked);
  } else if (!is("none")) {
    sleep_ms(is("yield") ? 1 : due - now + overrun);
  }
  if (overrun > 0) due = now_ms();
  overrun = 0;
}

INLINED void end_turn(void) {
  if (!is("plain-spin")) {
    limit_rate();
    return;
  }
  due = due + period > now_ms() ? due + period : now_ms();
  finish_turn();
}

OWN_FRAME static void present(void) {
  __asm__ volatile("");
}

OWN_FRAME static void physics(double ms) {
  work_for(ms);
}

OWN_FRAME static void draw(void) {
  work_for(work * 2 / 3);
}

OWN_FRAME static void explosion(double ms) {
  work_for(ms);
}

OWN_FRAME static void decode_png(double ms) {
  work_for(ms);
}

OWN_FRAME static void rebuild_index(double ms) {
  work_for(ms);
}

static struct {
  double ms;
  int holds_lock;
} request;

OWN_FRAME static void* run_worker(void* unused) {
  for (;;) {
    sem_wait(&requested);
    if (request.holds_lock) {
      pthread_mutex_lock(&index_lock);
      sem_post(&answered);
      rebuild_index(request.ms);
      pthread_mutex_unlock(&index_lock);
    } else {
      decode_png(request.ms);
      sem_post(&answered);
      work_for(1);
    }
  }
  return unused;
}

OWN_FRAME static void fetch_texture(double ms) {
  request.ms = ms;
  request.holds_lock = 0;
  sem_post(&requested);
  sem_wait(&answered);
}

OWN_FRAME static void look_up(double ms) {
  request.ms = ms;
  request.holds_lock = 1;
  sem_post(&requested);
  sem_wait(&answered);
  pthread_mutex_lock(&index_lock);
  pthread_mutex_unlock(&index_lock);
}

#define PART(name)                        \
  OWN_FRAME static void name(double ms) { \
    work_for(ms);                         \
  }
PART(load_meshes)
PART(load_sounds)
PART(load_scripts)
PART(load_fonts)

OWN_FRAME static void load_level(double ms) {
  load_meshes(ms / 4);
  load_sounds(ms / 4);
  load_scripts(ms / 4);
  load_fonts(ms / 4);
}

typedef void Stall(double ms);

OWN_FRAME static void update(Stall* stall, double ms) {
  physics(work / 3);
  if (stall != NULL) stall(ms);
}

// Some frames that are all alike. A script is a list of acts.
struct Act {
  int frames;
  Stall* stall;
  double ms;
  const char* cause;  // none for ordinary frames
  void (*begin)(void);
};

static void set_rate(double fps) {
  period = 1000 / fps;
  note_pace(period);
}

static void go_to_30(void) {
  set_rate(30);
}

static void go_to_60(void) {
  set_rate(60);
}

static void go_to_144(void) {
  set_rate(144);
}

// Without a limiter, the work sets the pace.
static void go_to_heavy_scene(void) {
  work = 12;
  note_pace(work + 1);
}

static void vary(double most) {
  physics(most * rand() / RAND_MAX);
}

static void go_to_uneven_scene(void) {
  if (is("none")) note_pace(work + 15);
}

static void go_to_45(void) {
  set_rate(45);
}

static void start_level(void) {
  work = 10;
  set_rate(60);
}

static void start_capped_level(void) {
  limiter = "deadline";
  work = 27;
  set_rate(30);
}

static void wake_late(void) {
  overrun = 30;
}

static void wake_unevenly(double most) {
  overrun = most * (0.3 + 0.7 * rand() / RAND_MAX);
}

// The limiter's one call is the pause.
static void pause_in_limiter(void) {
  overrun = 500;
  fprintf(truth, "idle %f %f\n", now_ms(), now_ms() + overrun + period);
}

OWN_FRAME static void wait_for_loader(void) {
  const double since = now_ms();
  request.ms = 100;
  request.holds_lock = 0;
  sem_post(&requested);
  while (sem_trywait(&answered) != 0) sleep_ms(5);
  note_stall(since, "wait_for_loader");
}

// Without root, a second busy thread hides which one ended a wait.
OWN_FRAME static void* mix_audio(void* unused) {
  for (;;) work_for(1);
  return unused;
}

static void start_mixer(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, mix_audio, NULL);
}

OWN_FRAME static void reconnect(double ms) {
  for (int i = 0; i < 10; ++i) sleep_ms(ms / 10);
}

// A menu has a loop of its own.
OWN_FRAME static void run_menu(void) {
  set_rate(20);
  for (int i = 0; i < 30; ++i) {
    draw();
    limit_rate();
    present();
  }
  set_rate(60);
}

INLINED void nap_until_dirty(double ms) {
  const double since = now_ms();
  while (now_ms() < since + ms) sleep_ms(10);
  note_idle(since);
  due = now_ms();
}

OWN_FRAME static void wait_for_change(void) {
  nap_until_dirty(400);
}

// Other programs take the CPU for a while.
static void start_crowd(void) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET((size_t)sched_getcpu(), &one);
  sched_setaffinity(0, sizeof one, &one);
  const double end = now_ms() + 1500;
  for (int i = 0; i < 5; ++i) {
    if (fork() != 0) continue;
    while (now_ms() < end) continue;
    _exit(0);
  }
  fprintf(truth, "stall %f %f CPU\n", now_ms(), end);
}

static int ticks_to_skip;

static void skip_ticks(void) {
  static int times;
  ticks_to_skip = ++times % 2 == 1 ? 2 + times : 25;
}

static int is_dirty = 1;

static void be_clean(void) {
  is_dirty = 0;
}

static int one_turn_in = 1;

static void draw_seldom(void) {
  one_turn_in = 4;
}

static void draw_always(void) {
  one_turn_in = 1;
}

OWN_FRAME static void play(const struct Act* act) {
  for (; act->frames > 0; ++act) {
    if (act->begin != NULL) act->begin();
    double began = now_ms();
    for (int frame = 0; frame < act->frames;) {
      const double since = now_ms();
      if (!is_dirty) nap_until_dirty(100 + rand() % 500);
      is_dirty = 1;
      if (one_turn_in > 1 && rand() % one_turn_in != 0) {
        sleep_ms(period);
        note_idle(since);
        due = now_ms();
        if (frame == 0) began = due;
        continue;
      }
      if (ticks_to_skip == 0) {
        update(act->stall, act->ms);
        draw();
      }
      end_turn();
      if (ticks_to_skip > 0) {
        --ticks_to_skip;
        note_idle(since);
        continue;
      }
      if (++frame == act->frames && act->cause != NULL) note_stall(began, act->cause);
      present();
    }
  }
}

#define CALM(frames) {frames, NULL, 0, NULL, NULL}
#define AFTER(begin, frames) {frames, NULL, 0, NULL, begin}
#define SLOW(frames, stall, ms, cause) {frames, stall, ms, cause, NULL}
#define HITCH(stall, ms, cause) SLOW(1, stall, ms, cause), CALM(20)
#define END {0, NULL, 0, NULL, NULL}

static const struct {
  const char* name;
  double fps;
  double work;
  struct Act acts[24];
} scripts[] = {
    {"hitches",
     60,
     3,
     {CALM(30), HITCH(autosave, 30, "autosave"), HITCH(scan_devices, 60, "scan_devices"),
      HITCH(ask_server, 300, "ask_server"), HITCH(fetch_texture, 50, "decode_png"),
      HITCH(look_up, 50, "rebuild_index"), HITCH(physics, 40, "physics"),
      HITCH(load_level, 100, "load_level"), HITCH(autosave, 900, "autosave"), END}},
    // There is little spare time, so a little more work misses the period.
    {"heavy",
     60,
     12,
     {CALM(70), HITCH(autosave, 18, "autosave"), HITCH(scan_devices, 18, "scan_devices"),
      HITCH(explosion, 20, "explosion"), HITCH(autosave, 70, "autosave"), END}},
    {"dips",
     60,
     3,
     {CALM(70), SLOW(25, explosion, 60, "explosion"), CALM(40), SLOW(70, autosave, 19.5, "autosave"),
      CALM(40), SLOW(30, scan_devices, 40, "scan_devices"), CALM(30), END}},
    {"long-dip", 60, 3, {CALM(70), SLOW(150, explosion, 30, "explosion"), END}},
    {"rates",
     60,
     3,
     {CALM(70), AFTER(go_to_30, 45), HITCH(autosave, 70, "autosave"), AFTER(go_to_144, 150),
      HITCH(explosion, 20, "explosion"), AFTER(go_to_60, 70), HITCH(autosave, 40, "autosave"),
      AFTER(go_to_30, 10), AFTER(go_to_60, 40), END}},
    {"menu", 60, 3, {CALM(70), AFTER(run_menu, 60), HITCH(autosave, 40, "autosave"), END}},
    {"nothing-to-draw",
     60,
     3,
     {CALM(70), AFTER(skip_ticks, 20), AFTER(skip_ticks, 1), AFTER(skip_ticks, 3), AFTER(be_clean, 20),
      HITCH(autosave, 40, "autosave"), AFTER(be_clean, 1), AFTER(be_clean, 2), AFTER(wait_for_change, 20),
      HITCH(scan_devices, 80, "scan_devices"), AFTER(skip_ticks, 10), END}},
    {"skips",
     60,
     3,
     {CALM(70), AFTER(draw_seldom, 40), HITCH(autosave, 40, "autosave"), AFTER(draw_always, 30), END}},
    {"skips-at-once", 30, 3, {AFTER(draw_seldom, 30), AFTER(draw_always, 40), END}},
    {"scenes",
     60,
     4,
     {CALM(300), HITCH(autosave, 20, "autosave"), AFTER(go_to_heavy_scene, 150),
      HITCH(autosave, 30, "autosave"), END}},
    {"uneven",
     60,
     5,
     {{100, vary, 15, NULL, go_to_uneven_scene},
      SLOW(1, autosave, 60, "autosave"),
      {200, vary, 15, NULL, NULL},
      END}},
    {"loading",
     60,
     3,
     {CALM(1), SLOW(1, load_level, 400, "load_level"), CALM(3), SLOW(1, ask_server, 200, "ask_server"),
      CALM(80), HITCH(autosave, 30, "autosave"), END}},
    {"slower", 60, 3, {CALM(70), AFTER(go_to_45, 100), HITCH(autosave, 50, "autosave"), END}},
    {"display",
     144,
     3,
     {CALM(200), HITCH(autosave, 20, "autosave"), AFTER(go_to_60, 100), HITCH(autosave, 30, "autosave"),
      END}},
    {"level", 200, 1, {CALM(300), AFTER(start_level, 100), HITCH(autosave, 30, "autosave"), END}},
    {"capped-later", 60, 9, {CALM(150), AFTER(start_capped_level, 60), HITCH(autosave, 60, "autosave"), END}},
    {"fast-dip", 144, 2, {CALM(200), SLOW(150, explosion, 10, "explosion"), CALM(50), END}},
    {"freeze",
     60,
     9,
     {CALM(70), SLOW(1, autosave, 900, "autosave"), CALM(130), SLOW(30, explosion, 14, "explosion"), CALM(70),
      END}},
    {"wake-ups",
     60,
     3,
     {CALM(70),
      {1, NULL, 0, "over", wake_late},
      CALM(20),
      HITCH(reconnect, 100, "reconnect"),
      {1, NULL, 0, "over", wake_late},
      CALM(20),
      END}},
    {"uneven-wake-ups", 60, 3, {CALM(70), SLOW(60, wake_unevenly, 25, "over"), END}},
    {"pauses",
     30,
     27,
     {CALM(40), AFTER(skip_ticks, 15), AFTER(be_clean, 15), AFTER(pause_in_limiter, 15),
      AFTER(wait_for_loader, 15), END}},
    {"workers",
     60,
     3,
     {{90, fetch_texture, 12, NULL, start_mixer},
      SLOW(1, fetch_texture, 300, "fetch_texture|decode_png"),
      SLOW(20, fetch_texture, 12, NULL),
      END}},
    {"heavy-dip", 60, 12, {CALM(70), SLOW(45, explosion, 7, "explosion"), CALM(30), END}},
    {"small-dip", 60, 3, {CALM(70), SLOW(60, explosion, 11, "explosion"), CALM(30), END}},
    {"fast",
     60,
     0.5,
     {CALM(2500), HITCH(autosave, 3, NULL), HITCH(autosave, 20, "autosave"), HITCH(autosave, 3, NULL), END}},
    {"chatty",
     60,
     12,
     {SLOW(90, ask_server, 2, NULL), SLOW(1, ask_server, 300, "ask_server"), SLOW(20, ask_server, 2, NULL),
      END}},
    {"crowd", 60, 9, {CALM(70), AFTER(start_crowd, 90), HITCH(autosave, 40, "autosave"), END}},
    {"server",
     5,
     9,
     {CALM(14), SLOW(1, autosave, 400, "autosave"), CALM(4), SLOW(1, ask_server, 500, "ask_server"), CALM(4),
      SLOW(1, autosave, 100, NULL), CALM(2), END}},
};

int main(int argc, char** argv) {
  for (size_t i = 0; argc == 3 && i < sizeof scripts / sizeof *scripts; ++i) {
    if (strcmp(argv[2], scripts[i].name) != 0) continue;
    limiter = argv[1];
    work = scripts[i].work;
    if (pipe(events) != 0) return 1;
    open_truth();
    mark_origin();
    set_rate(is("none") || is("yield") ? 1000 / (work > 3 ? work + 1 : 4.2) : scripts[i].fps);
    sem_init(&ticked, 0, 0);
    sem_init(&requested, 0, 0);
    sem_init(&answered, 0, 0);
    pthread_t thread;
    pthread_create(&thread, NULL, run_worker, NULL);
    if (is("timer")) pthread_create(&thread, NULL, run_timer, NULL);
    due = now_ms();
    play(scripts[i].acts);
    while (wait(NULL) > 0) continue;
    return 0;
  }
  fputs("usage: game LIMITER SCRIPT\n", stderr);
  return 2;
}
