// Markers for the rsvp profiler: frames, scenes, transactions and hand-offs. For C99 and C++11 onwards, with
// nothing to link. Any thread may mark. A mark takes no lock and keeps errno, and only a thread's first one
// makes a system call.
//
//   RSVP_DISABLE       compiles all of it away, as anywhere but on Linux and macOS for x86-64 and arm64
//   RSVP_PRIVATE_RING  makes no memfd or socket at load and fork, for sandboxes; the last marks may be missed
//
// Define these for a whole program or library. See docs/reference/markers.md. MIT licence, as all of rsvp.
#ifndef RSVP_RSVP_H
#define RSVP_RSVP_H

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>

// A frame ends here, and the next one begins.
static inline void rsvp_frame(void);
// The same, with the time that the frame which ends here was meant to take.
static inline void rsvp_frame_expecting(double milliseconds);

// A named stretch of the run, with frame figures of its own. Scenes nest. The first 40 bytes of a name count,
// and they are copied. In C++, `RsvpScene scene("menu");` lasts until the end of its scope.
static inline void rsvp_scene_begin(const char* name);
static inline void rsvp_scene_end(const char* name);

// From an action to its result, on any threads. The name gives the kind, and the id pairs the two calls.
static inline void rsvp_transaction_begin(const char* name, uint64_t id);
static inline void rsvp_transaction_end(uint64_t id);

// Where work is queued, and where it starts to run. These ids are apart from those of transactions.
static inline void rsvp_hand_off(uint64_t id);
static inline void rsvp_take_up(uint64_t id);

// Opens rsvp on this process: the program that $RSVP_PROGRAM names, or else the one on PATH. Returns 0 once
// it has been started, or an errno value, which is ENOSYS on macOS.
static inline int rsvp_open(void);

// Nothing below is for direct use.

#if !defined(RSVP_DISABLE) && (defined(__linux__) || defined(__APPLE__)) && defined(__GNUC__) && \
    (defined(__x86_64__) || defined(__AARCH64EL__)) && defined(__LP64__)

#ifdef __linux__
#include <sys/syscall.h>
#endif

// NOLINTBEGIN(modernize-*): this is C too
#pragma GCC diagnostic push
#ifdef __cplusplus
#pragma GCC diagnostic ignored "-Wold-style-cast"
#pragma GCC diagnostic ignored "-Wzero-as-null-pointer-constant"
#endif

// Version 1 of the ring. Each kind of mark has a lane, so that a flood of one does not overwrite the others.
enum { RsvpFrameLane, RsvpSceneLane, RsvpWorkLane, RsvpLanes };
enum { RsvpFrame = 1, RsvpSceneBegin, RsvpSceneEnd, RsvpWorkBegin, RsvpWorkEnd, RsvpHandOff, RsvpTakeUp };
enum { RsvpSlots = 4096, RsvpNameWords = 5, RsvpOpenScenes = 64, RsvpPlaces = 8 };

struct RsvpName {
  uint64_t words[RsvpNameWords];  // padded with zeros
};

struct RsvpSlot {
  uint64_t stamp;  // from the top: a check of all the rest and of the mark's number (32), kind (8), tid (24)
  uint64_t time;
  uint64_t value;  // an id or nanoseconds; where a scene begins, the number again
  struct RsvpName name;
};

struct RsvpRing {
  uint64_t magic;  // set last
  uint32_t version;
  int32_t descriptor;  // of the memfd, or -1
  uint64_t address;
  uint64_t born;
  uint64_t inode;
  uint32_t closed;
  uint32_t forked;
  uint64_t device;
  uint64_t unused;
  uint64_t heads[RsvpLanes][8];  // a cache line each
  uint64_t open_keys[RsvpOpenScenes];
  struct RsvpSlot open_scenes[RsvpOpenScenes];  // for an rsvp that comes after their marks are overwritten
  char to_page_end[3328];
  struct RsvpSlot slots[RsvpLanes][RsvpSlots];
};

typedef char RsvpRingHasThatSize[sizeof(struct RsvpRing) == 794624 ? 1 : -1];
extern struct RsvpRing rsvp_ring_v1 __attribute__((visibility("hidden")));

// One ring for each executable or library, and a note or pointer that leads rsvp to it without symbols.
#ifdef __ELF__
// It has its pages to itself, and those of arm64 can be 64 KB.
#ifdef __x86_64__
#define RSVP_PAGE_ "4096"
#else
#define RSVP_PAGE_ "65536"
#endif
// clang-format off
__asm__(
    ".ifndef rsvp_ring_v1\n"
    ".pushsection .bss.rsvp_ring_v1,\"awG\",@nobits,rsvp_ring_v1,comdat\n"
    ".weak rsvp_ring_v1\n"
    ".hidden rsvp_ring_v1\n"
    ".type rsvp_ring_v1,@object\n"
    ".size rsvp_ring_v1,794624\n"
    ".balign " RSVP_PAGE_ "\n"
    "rsvp_ring_v1: .zero 794624\n"
    ".balign " RSVP_PAGE_ "\n"
    ".popsection\n"
    ".pushsection .note.rsvp,\"aG\",@note,rsvp_ring_v1,comdat\n"
    ".balign 4\n"
    ".long 5, 8, 0x676e6972\n"
    ".asciz \"rsvp\"\n"
    ".balign 4\n"
    ".quad rsvp_ring_v1 - .\n"
    ".popsection\n"
    ".endif\n");
// clang-format on
#undef RSVP_PAGE_
#define RSVP_LIBC_(name) __asm__(name) __attribute__((visibility("default")))
#else
// In Mach-O, a weak definition would take its whole size in the file.
__asm__(
    ".private_extern _rsvp_ring_v1\n"
    ".comm _rsvp_ring_v1,794624,7\n");
__attribute__((used, section("__DATA,__rsvp_ring"))) static struct RsvpRing* rsvp_impl_lead = &rsvp_ring_v1;
#define RSVP_LIBC_(name) __asm__("_" name) __attribute__((visibility("default")))
#endif

// Strict C hides the library's functions, and their headers would bring many names into the program.
#ifdef __APPLE__

extern uint64_t rsvp_libc_nanoseconds(int) RSVP_LIBC_("clock_gettime_nsec_np");
extern int rsvp_libc_thread_id(void*, uint64_t*) RSVP_LIBC_("pthread_threadid_np");

static inline uint64_t rsvp_impl_now(void) {
  return rsvp_libc_nanoseconds(8 /* CLOCK_UPTIME_RAW */);
}

// The library has it at hand, whereas the first use of a thread-local variable would allocate.
static inline uint32_t rsvp_impl_tid(void) {
  uint64_t id = 0;
  rsvp_libc_thread_id(0, &id);
  return (uint32_t)id;
}

#else

extern __thread uint32_t rsvp_tid_v1 __attribute__((visibility("hidden")));
__attribute__((weak)) __thread uint32_t rsvp_tid_v1;

extern int rsvp_libc_clock_gettime(int, void*) RSVP_LIBC_("clock_gettime");
extern int rsvp_libc_atfork(void (*)(void), void (*)(void), void (*)(void)) RSVP_LIBC_("pthread_atfork");
extern int rsvp_libc_execvp(const char*, const char* const*) RSVP_LIBC_("execvp");
extern unsigned long rsvp_libc_getauxval(unsigned long) RSVP_LIBC_("getauxval");

// Returns minus the error, and leaves errno alone.
static inline long rsvp_impl_call(long number, long a, long b, long c, long d, long e) {
#ifdef __x86_64__
  register long r10 __asm__("r10") = d;
  register long r8 __asm__("r8") = e;
  register long r9 __asm__("r9") = 0;
  __asm__ __volatile__("syscall"
                       : "+a"(number)
                       : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                       : "rcx", "r11", "memory");
  return number;
#else
  register long x8 __asm__("x8") = number;
  register long x0 __asm__("x0") = a;
  register long x1 __asm__("x1") = b;
  register long x2 __asm__("x2") = c;
  register long x3 __asm__("x3") = d;
  register long x4 __asm__("x4") = e;
  register long x5 __asm__("x5") = 0;
  __asm__ __volatile__("svc #0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
  return x0;
#endif
}

static inline void rsvp_impl_close(long descriptor) {
  rsvp_impl_call(SYS_close, descriptor, 0, 0, 0, 0);
}

static inline uint64_t rsvp_impl_now(void) {
  uint64_t now[2] = {0, 0};
  rsvp_libc_clock_gettime(1 /* CLOCK_MONOTONIC */, now);
  return (now[0] * 1000000000U) + now[1];
}

static inline uint32_t rsvp_impl_tid(void) {
  if (__builtin_expect(rsvp_tid_v1 == 0, 0))
    rsvp_tid_v1 = (uint32_t)rsvp_impl_call(SYS_gettid, 0, 0, 0, 0, 0);
  return rsvp_tid_v1;
}

// Ends the text with this process's id.
static inline long rsvp_impl_append_pid(char* text, long length) {
  const long pid = rsvp_impl_call(SYS_getpid, 0, 0, 0, 0, 0);
  long unit = 1;
  while (unit * 10 <= pid) unit *= 10;
  for (; unit > 0; unit /= 10) text[length++] = (char)('0' + (pid / unit % 10));
  return length;
}

#endif
#undef RSVP_LIBC_

// Marking

#define RSVP_INLINE_ static inline __attribute__((always_inline))

// Eight bytes of a text, padded with zeros. Copying a part of a word and then loading all of it would stall.
RSVP_INLINE_ uint64_t rsvp_impl_word(const char* text, size_t length, size_t at) {
  uint64_t word = 0;
  if (at >= length) return 0;
  if (length >= 8) {
    const size_t overlap = at + 8 > length ? at + 8 - length : 0;
    __builtin_memcpy(&word, text + at - overlap, 8);
    return word >> (8 * overlap);
  }
  while (length > 0) word = (word << 8) | (unsigned char)text[--length];
  return word;
}

// Inlined, so that the compiler can prepare a literal name and its key.
RSVP_INLINE_ struct RsvpName rsvp_impl_name(const char* text) {
  struct RsvpName name = {{0, 0, 0, 0, 0}};
  size_t length = text ? __builtin_strlen(text) : 0;
  if (length > sizeof name) {
    length = sizeof name;
    while (length > sizeof name - 3 && (text[length] & 0xc0) == 0x80) --length;  // within a UTF-8 character
  }
  name.words[0] = rsvp_impl_word(text, length, 0);
  name.words[1] = rsvp_impl_word(text, length, 8);
  name.words[2] = rsvp_impl_word(text, length, 16);
  name.words[3] = rsvp_impl_word(text, length, 24);
  name.words[4] = rsvp_impl_word(text, length, 32);
  return name;
}

RSVP_INLINE_ uint64_t rsvp_impl_mix(uint64_t a, uint64_t b) {
  const __uint128_t product = (__uint128_t)(a ^ 0x9e3779b97f4a7c15U) * (b ^ 0xd1b54a32d192ed03U);
  return (uint64_t)product ^ (uint64_t)(product >> 64);
}

RSVP_INLINE_ uint64_t rsvp_impl_key(const struct RsvpName* name) {
  const uint64_t* const words = name->words;
  return rsvp_impl_mix(rsvp_impl_mix(words[0], words[1]) ^ words[4], rsvp_impl_mix(words[2], words[3])) | 1;
}

RSVP_INLINE_ void rsvp_impl_store(struct RsvpSlot* to, const struct RsvpSlot* from) {
  __atomic_store_n(&to->time, from->time, __ATOMIC_RELAXED);
  __atomic_store_n(&to->value, from->value, __ATOMIC_RELAXED);
  __atomic_store_n(&to->name.words[0], from->name.words[0], __ATOMIC_RELAXED);
  __atomic_store_n(&to->name.words[1], from->name.words[1], __ATOMIC_RELAXED);
  __atomic_store_n(&to->name.words[2], from->name.words[2], __ATOMIC_RELAXED);
  __atomic_store_n(&to->name.words[3], from->name.words[3], __ATOMIC_RELAXED);
  __atomic_store_n(&to->name.words[4], from->name.words[4], __ATOMIC_RELAXED);
  __atomic_store_n(&to->stamp, from->stamp, __ATOMIC_RELAXED);
}

// The slot is taken before the clock is read, so rsvp knows of every mark that is older than its reading. The
// check lets it tell a whole mark from one that is half written, overwritten or damaged.
RSVP_INLINE_ struct RsvpSlot rsvp_impl_mark(int lane, uint64_t kind, uint64_t value,
                                            const struct RsvpName* name, uint64_t key) {
  const uint64_t number = __atomic_fetch_add(&rsvp_ring_v1.heads[lane][0], 1, __ATOMIC_RELAXED);
  const uint64_t time = rsvp_impl_now();
  struct RsvpSlot slot = {0, time, kind == RsvpSceneBegin ? number : value, *name};
  slot.stamp = (kind << 24) | (rsvp_impl_tid() & 0xffffff);
  slot.stamp |= rsvp_impl_mix(rsvp_impl_mix(key ^ slot.stamp, slot.value), rsvp_impl_mix(number, time)) << 32;
  rsvp_impl_store(&rsvp_ring_v1.slots[lane][number % RsvpSlots], &slot);
  return slot;
}

static inline void rsvp_impl_nameless(int lane, uint64_t kind, uint64_t value) {
  const struct RsvpName name = {{0, 0, 0, 0, 0}};
  rsvp_impl_mark(lane, kind, value, &name, rsvp_impl_key(&name));
}

// The first of the key's few places in the table that holds it or `other`, or -1.
RSVP_INLINE_ int rsvp_impl_place(uint64_t key, uint64_t other) {
  for (unsigned step = 0; step < RsvpPlaces; ++step) {
    const int place = (int)(((key >> 32) + step) % RsvpOpenScenes);
    const uint64_t held = __atomic_load_n(&rsvp_ring_v1.open_keys[place], __ATOMIC_RELAXED);
    if (held == key || held == other) return place;
  }
  return -1;
}

// Of two scenes that race for one place in the table, one goes without. Its marks are whole all the same.
static inline void rsvp_impl_scene_begin(const struct RsvpName* name, uint64_t key) {
  const struct RsvpSlot slot = rsvp_impl_mark(RsvpSceneLane, RsvpSceneBegin, 0, name, key);
  const int place = rsvp_impl_place(key, 0);
  if (place < 0) return;
  rsvp_impl_store(&rsvp_ring_v1.open_scenes[place], &slot);
  __atomic_store_n(&rsvp_ring_v1.open_keys[place], key, __ATOMIC_RELAXED);
}

static inline void rsvp_impl_scene_end(const struct RsvpName* name, uint64_t key) {
  const int place = rsvp_impl_place(key, key);
  if (place >= 0) __atomic_store_n(&rsvp_ring_v1.open_keys[place], 0, __ATOMIC_RELAXED);
  rsvp_impl_mark(RsvpSceneLane, RsvpSceneEnd, 0, name, key);
}

static inline void rsvp_frame(void) {
  rsvp_impl_nameless(RsvpFrameLane, RsvpFrame, 0);
}

static inline void rsvp_frame_expecting(double milliseconds) {
  const int64_t nanoseconds = milliseconds > 0 && milliseconds < 1e9 ? (int64_t)(milliseconds * 1e6) : 0;
  rsvp_impl_nameless(RsvpFrameLane, RsvpFrame, (uint64_t)nanoseconds);
}

static inline void rsvp_scene_begin(const char* name) {
  const struct RsvpName copy = rsvp_impl_name(name);
  rsvp_impl_scene_begin(&copy, rsvp_impl_key(&copy));
}

static inline void rsvp_scene_end(const char* name) {
  const struct RsvpName copy = rsvp_impl_name(name);
  rsvp_impl_scene_end(&copy, rsvp_impl_key(&copy));
}

static inline void rsvp_transaction_begin(const char* name, uint64_t id) {
  const struct RsvpName copy = rsvp_impl_name(name);
  rsvp_impl_mark(RsvpWorkLane, RsvpWorkBegin, id, &copy, rsvp_impl_key(&copy));
}

static inline void rsvp_transaction_end(uint64_t id) {
  rsvp_impl_nameless(RsvpWorkLane, RsvpWorkEnd, id);
}

static inline void rsvp_hand_off(uint64_t id) {
  rsvp_impl_nameless(RsvpWorkLane, RsvpHandOff, id);
}

static inline void rsvp_take_up(uint64_t id) {
  rsvp_impl_nameless(RsvpWorkLane, RsvpTakeUp, id);
}

#undef RSVP_INLINE_

static inline void rsvp_impl_publish(long descriptor) {
  rsvp_ring_v1.version = 1;
  rsvp_ring_v1.descriptor = (int32_t)descriptor;
  rsvp_ring_v1.address = (uint64_t)&rsvp_ring_v1;
  rsvp_ring_v1.born = rsvp_impl_now();
  __atomic_store_n(&rsvp_ring_v1.magic, UINT64_C(0x676e697270767372) /* "rsvpring" */, __ATOMIC_RELEASE);
}

#ifdef __APPLE__

// The ring is plain memory, of which the child of a fork has its own copy.
__attribute__((constructor, cold)) static void rsvp_impl_load(void) {
  if (rsvp_ring_v1.magic == 0) rsvp_impl_publish(-1);
}

static inline int rsvp_open(void) {
  return ENOSYS;
}

#else

// Sharing. A memfd lies over the ring, so that rsvp can read the last marks after an exit or a crash.

static inline void rsvp_impl_identify(long descriptor, uint64_t* device, uint64_t* inode) {
  uint64_t status[18] = {0};  // struct stat
  if (descriptor >= 0) rsvp_impl_call(SYS_fstat, descriptor, (long)status, 0, 0, 0);
  *device = status[0];
  *inode = status[1];
}

// With -1, the ring becomes plain, empty memory.
static inline int rsvp_impl_overlay(long descriptor) {
  const long flags = 0x10 /* MAP_FIXED */ | (descriptor < 0 ? 0x22 /* private, anonymous */ : 1 /* shared */);
  return rsvp_impl_call(SYS_mmap, (long)&rsvp_ring_v1, sizeof rsvp_ring_v1, 3, flags, descriptor) >= 0;
}

// Returns the descriptor, or -1 if the ring stays plain memory.
static inline long rsvp_impl_share(void) {
  const long size = sizeof rsvp_ring_v1;
  uint64_t file_size_limit[2] = {0, 0};
  long low;
  long file;
  rsvp_impl_call(SYS_getrlimit, 1 /* RLIMIT_FSIZE */, (long)file_size_limit, 0, 0, 0);
  if (file_size_limit[0] < sizeof rsvp_ring_v1) return -1;  // going over it raises SIGXFSZ
  low = rsvp_impl_call(SYS_memfd_create, (long)"rsvp-markers", 3 /* close on exec, allow seals */, 0, 0, 0);
  if (low < 0) return -1;
  // Clear of the numbers that programs count on, yet within the 64 that need no larger table.
  file = rsvp_impl_call(SYS_fcntl, low, 1030 /* F_DUPFD_CLOEXEC */, 50, 0, 0);
  rsvp_impl_close(low);
  if (file < 0) return -1;
  if (rsvp_impl_call(SYS_ftruncate, file, size, 0, 0, 0) == 0 &&
      rsvp_impl_call(SYS_fcntl, file, 1033 /* F_ADD_SEALS */, 7 /* seal, shrink, grow */, 0, 0) == 0) {
    // Another library's constructor may have called code that marks.
    if (rsvp_ring_v1.heads[0][0] | rsvp_ring_v1.heads[1][0] | rsvp_ring_v1.heads[2][0]) {
      rsvp_impl_call(SYS_pwrite64, file, (long)&rsvp_ring_v1, size, 0, 0);
    }
    if (rsvp_impl_overlay(file)) return file;
    rsvp_impl_overlay(-1);  // a failed mmap may have removed what was there
  }
  rsvp_impl_close(file);
  return -1;
}

// Hands the memfd to an rsvp that already watches this process, which may be over before rsvp could look.
// It never waits, and trusts only root and this user.
static inline void rsvp_impl_announce(long file) {
  char address[32] = "\1\0\0rsvp-markers-";  // AF_UNIX, and an abstract name
  const long length = rsvp_impl_append_pid(address, 16);
  const long link = rsvp_impl_call(SYS_socket, 1, 0x80801 /* stream, non-blocking, close on exec */, 0, 0, 0);
  uint32_t peer[3] = {0, UINT32_MAX, 0};  // struct ucred
  uint32_t peer_size = sizeof peer;
  const long byte[2] = {(long)address, 1};                             // struct iovec
  const long rights[3] = {20, 0x100000001 /* SCM_RIGHTS */, file};     // struct cmsghdr
  const long message[7] = {0, 0, (long)byte, 1, (long)rights, 24, 0};  // struct msghdr
  if (link < 0) return;
  if (rsvp_impl_call(SYS_connect, link, (long)address, length, 0, 0) == 0) {
    rsvp_impl_call(SYS_getsockopt, link, 1, 17 /* SO_PEERCRED */, (long)peer, (long)&peer_size);
    if (peer[1] == 0 || peer[1] == rsvp_impl_call(SYS_geteuid, 0, 0, 0, 0, 0)) {
      rsvp_impl_call(SYS_sendmsg, link, (long)message, 0x4000 /* MSG_NOSIGNAL */, 0, 0);
    }
  }
  rsvp_impl_close(link);
}

static inline void rsvp_impl_set_up(uint32_t forked) {
#ifdef RSVP_PRIVATE_RING
  const long file = -1;
#else
  const long file = rsvp_impl_share();
#endif
  rsvp_impl_identify(file, &rsvp_ring_v1.device, &rsvp_ring_v1.inode);
  rsvp_ring_v1.forked = forked;
  rsvp_impl_publish(file);
  // A program with more rights than its user lets nobody write to its memory.
  if (file >= 0 && !forked && rsvp_libc_getauxval(23 /* AT_SECURE */) == 0) rsvp_impl_announce(file);
}

// The program may have closed the descriptor, and given its number to another file.
static inline void rsvp_impl_release(void) {
  const long file = rsvp_ring_v1.descriptor;
  uint64_t device = 0;
  uint64_t inode = 0;
  if (rsvp_ring_v1.inode == 0) return;
  rsvp_impl_identify(file, &device, &inode);
  if (device == rsvp_ring_v1.device && inode == rsvp_ring_v1.inode) rsvp_impl_close(file);
}

static inline void rsvp_impl_after_fork(void) {
  rsvp_tid_v1 = 0;
  rsvp_impl_release();
  rsvp_impl_overlay(-1);
  rsvp_impl_set_up(1);
}

// Every file that includes this has the pair, and the first to run does the work.
__attribute__((constructor(101), cold)) static void rsvp_impl_load(void) {
  if (rsvp_ring_v1.magic != 0) return;
  rsvp_impl_set_up(0);
  rsvp_libc_atfork(0, 0, rsvp_impl_after_fork);
}

__attribute__((destructor(101), cold)) static void rsvp_impl_unload(void) {
  if (rsvp_ring_v1.closed) return;
  rsvp_ring_v1.closed = 1;
  rsvp_impl_release();
}

// Opening rsvp

static inline void rsvp_impl_send(long link, long number) {
  rsvp_impl_call(SYS_sendto, link, (long)&number, sizeof number, 0x4000 /* MSG_NOSIGNAL */, 0);
}

// 0 once the other end is closed.
static inline long rsvp_impl_receive(long link) {
  long number = 0;
  while (rsvp_impl_call(SYS_read, link, (long)&number, sizeof number, 0, 0) == -EINTR) continue;
  return number;
}

// Runs in a child, and starts rsvp as a grandchild, which the program need not wait for.
static inline void rsvp_impl_launch(long link, const char* const* arguments) {
  const uint64_t no_signals = 0;
  long grandchild;
  rsvp_impl_call(SYS_setsid, 0, 0, 0, 0, 0);
  grandchild = rsvp_impl_call(SYS_clone, 17 /* SIGCHLD */, 0, 0, 0, 0);
  if (grandchild != 0) {
    rsvp_impl_send(link, grandchild);
  } else if (rsvp_impl_receive(link) != 0) {
    // rsvp must not hold the program's files and sockets open.
    if (rsvp_impl_call(436 /* close_range */, 3, UINT32_MAX, 4 /* on exec */, 0, 0) != 0) {
      for (long file = 3; file < 4096; ++file) rsvp_impl_call(SYS_fcntl, file, 2 /* F_SETFD */, 1, 0, 0);
    }
    rsvp_impl_call(SYS_rt_sigprocmask, 2 /* SIG_SETMASK */, (long)&no_signals, 0, 8, 0);
    rsvp_libc_execvp(arguments[0], arguments);
    rsvp_impl_send(link, -errno);
  }
  rsvp_impl_call(SYS_exit_group, 0, 0, 0, 0, 0);
}

static inline int rsvp_open(void) {
  const char* const chosen = getenv("RSVP_PROGRAM");
  char pid[16] = {0};
  const char* const arguments[3] = {chosen && *chosen ? chosen : "rsvp", pid, 0};
  const uint64_t all_signals = UINT64_MAX;
  uint64_t signals = 0;
  int links[2] = {-1, -1};
  long result;
  if (rsvp_libc_getauxval(23 /* AT_SECURE */) != 0) return EPERM;  // the environment is not to be trusted
  rsvp_impl_append_pid(pid, 0);
  result = rsvp_impl_call(SYS_socketpair, 1, 0x80001 /* stream, close on exec */, 0, (long)links, 0);
  if (result < 0) return (int)-result;

  // This child runs none of the program's handlers, and sends no SIGCHLD.
  rsvp_impl_call(SYS_rt_sigprocmask, 2 /* SIG_SETMASK */, (long)&all_signals, (long)&signals, 8, 0);
  result = rsvp_impl_call(SYS_clone, 0, 0, 0, 0, 0);
  if (result == 0) {
    rsvp_impl_close(links[0]);
    rsvp_impl_launch(links[1], arguments);
  }
  rsvp_impl_close(links[1]);
  if (result > 0) rsvp_impl_call(SYS_wait4, result, 0, 0x40000000 /* __WALL */, 0, 0);
  rsvp_impl_call(SYS_rt_sigprocmask, 2 /* SIG_SETMASK */, (long)&signals, 0, 8, 0);

  if (result > 0) result = rsvp_impl_receive(links[0]);
  if (result == 0) result = -ECHILD;
  if (result > 0) {
    rsvp_impl_call(SYS_prctl, 0x59616d61 /* PR_SET_PTRACER, for Yama */, result, 0, 0, 0);
    rsvp_impl_send(links[0], 1);
    result = rsvp_impl_receive(links[0]);
  }
  rsvp_impl_close(links[0]);
  return (int)-result;
}

#endif

#ifdef __cplusplus
// Always inlined, so that both marks go to the ring of the library that they are written in.
class RsvpScene {
 public:
  __attribute__((always_inline)) explicit RsvpScene(const char* name) : name_(rsvp_impl_name(name)) {
    rsvp_impl_scene_begin(&name_, rsvp_impl_key(&name_));
  }
  RsvpScene(const RsvpScene&) = delete;
  RsvpScene& operator=(const RsvpScene&) = delete;
  __attribute__((always_inline)) ~RsvpScene() { rsvp_impl_scene_end(&name_, rsvp_impl_key(&name_)); }

 private:
  RsvpName name_;
};
#endif
#pragma GCC diagnostic pop
// NOLINTEND(modernize-*)

#else

// clang-format off
static inline void rsvp_frame(void) {}
static inline void rsvp_frame_expecting(double milliseconds) { (void)milliseconds; }
static inline void rsvp_scene_begin(const char* name) { (void)name; }
static inline void rsvp_scene_end(const char* name) { (void)name; }
static inline void rsvp_transaction_begin(const char* name, uint64_t id) { (void)name; (void)id; }
static inline void rsvp_transaction_end(uint64_t id) { (void)id; }
static inline void rsvp_hand_off(uint64_t id) { (void)id; }
static inline void rsvp_take_up(uint64_t id) { (void)id; }
static inline int rsvp_open(void) { return ENOSYS; }
// clang-format on

#ifdef __cplusplus
class RsvpScene {
 public:
  explicit RsvpScene(const char* /*name*/) {}
  RsvpScene(const RsvpScene&) = delete;
  RsvpScene& operator=(const RsvpScene&) = delete;
};
#endif

#endif
#endif
