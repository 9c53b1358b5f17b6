// Does what a library in its process could disturb, and prints what it finds. It prints the same alone.

#include <dlfcn.h>
#include <elf.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cfenv>
#include <csignal>
#include <cstring>
#include <new>
#include <thread>
#include <vector>

#include "../target.h"

namespace {

constexpr std::size_t kPage = 4096;
constexpr std::size_t kStackBytes = 16 * kPage;

FRAME long allocate_for_a_while() {
  long sum = 0;
  for (int i = 0; i < 20'000; ++i) {
    auto* block = static_cast<char*>(calloc(1, 100 + i % 5000));
    asm volatile("" : "+r"(block) : : "memory");
    sum += block[99] + 1;
    free(block);
  }
  return sum;
}

void report_child(const char* what, pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  printf("%s: %d\n", what, status);
}

template <class Run>
void in_child(const char* what, Run run) {
  const pid_t child = fork();
  if (child == 0) _exit(run());
  report_child(what, child);
}

// Each fork may catch another thread inside the allocator.
void fork_beside_threads_and_signals() {
  struct sigaction action{};
  action.sa_handler = [](int) {
    munmap(mmap(nullptr, kStackBytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), kStackBytes);
  };
  action.sa_flags = SA_RESTART;
  sigaction(SIGPROF, &action, nullptr);
  itimerval timer{{0, 500}, {0, 500}};
  setitimer(ITIMER_PROF, &timer, nullptr);
  std::atomic<bool> is_over = false;
  std::vector<std::thread> threads(3);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      while (!is_over) allocate_for_a_while();
    });
  }
  for (int i = 0; i < 10; ++i) in_child("fork", [] { return allocate_for_a_while() == 20'000 ? 7 : 1; });
  is_over = true;
  for (std::thread& thread : threads) thread.join();
  timer = {};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

// The page above the stack cannot be read.
void run_coroutine_on(char* stack) {
  mprotect(stack + kStackBytes, kPage, PROT_NONE);
  ucontext_t caller;
  ucontext_t coroutine;
  getcontext(&coroutine);
  coroutine.uc_stack = {stack, 0, kStackBytes};
  coroutine.uc_link = &caller;
  makecontext(&coroutine, [] { printf("coroutine: %ld\n", allocate_for_a_while()); }, 0);
  swapcontext(&caller, &coroutine);
  mprotect(stack + kStackBytes, kPage, PROT_READ | PROT_WRITE);
}

void run_coroutines() {
  run_coroutine_on(static_cast<char*>(
      mmap(nullptr, 2 * kStackBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)));
  alignas(kPage) std::array<char, 2 * kStackBytes> on_own_stack;
  run_coroutine_on(on_own_stack.data());
}

// Its stack is an array on this thread's, with a guard page above it.
void run_thread_on_own_stack() {
  alignas(kPage) std::array<char, 5 * kStackBytes> memory;
  mprotect(&memory[4 * kStackBytes], kPage, PROT_NONE);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, memory.data(), 4 * kStackBytes);
  pthread_t thread = 0;
  const auto run = [](void*) -> void* {
    printf("thread: %ld\n", allocate_for_a_while());
    return nullptr;
  };
  if (pthread_create(&thread, &attributes, run, nullptr) == 0) pthread_join(thread, nullptr);
  mprotect(&memory[4 * kStackBytes], kPage, PROT_READ | PROT_WRITE);
}

unsigned long page_size_after(char** environment) {
  while (*environment++ != nullptr) {
  }
  const auto* entry = reinterpret_cast<const Elf64_auxv_t*>(environment);
  while (entry->a_type != AT_NULL && entry->a_type != AT_PAGESZ) ++entry;
  return entry->a_un.a_val;
}

// Any call but those that the allocator itself needs is fatal.
int allocate_in_a_sandbox() {
  std::vector<sock_filter> filter{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
  for (const unsigned allowed :
       {SYS_brk, SYS_mmap, SYS_munmap, SYS_madvise, SYS_clock_gettime, SYS_execve, SYS_exit_group}) {
    filter.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, allowed, 0, 1));
    filter.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  }
  filter.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS));
  const sock_fprog program{static_cast<unsigned short>(filter.size()), filter.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0) return 1;
  return allocate_for_a_while() == 20'000 && execl("/no/such/program", "none", nullptr) == -1 ? 0 : 2;
}

// mimalloc aborts instead.
int ask_for_too_much() {
  try {
    volatile std::size_t too_much = std::size_t{1} << 62U;
    return printf("%p\n", operator new(too_much));
  } catch (const std::bad_alloc&) {
    return 4;
  }
}

void run_programs(char* self) {
  std::array<char*, 3> arguments{self, const_cast<char*>("environment"), nullptr};
  in_child("execl", [&] { return execl(self, self, "environment", nullptr); });
  in_child("execlp",
           [] { return execlp("sh", "sh", "-c", "echo \"[$LD_PRELOAD$RSVP_HEAP_CHANNEL]\"", nullptr); });
  in_child("execle", [&] {
    const std::array<const char*, 2> variables{"LD_PRELOAD=", nullptr};
    return execle(self, self, "environment", nullptr, variables.data());
  });
  in_child("closed descriptors", [&] {
    closefrom(3);
    return execve(self, arguments.data(), nullptr);
  });
  in_child("missing program", [&] { return execv("/no/such/program", arguments.data()) == -1 ? errno : 0; });
  pid_t child = 0;
  posix_spawn(&child, self, nullptr, nullptr, arguments.data(), environ);
  report_child("posix_spawn", child);
}

}  // namespace

int main(int count, char** arguments) {
  setvbuf(stdout, nullptr, _IONBF, 0);
  if (count > 1 && std::strcmp(arguments[1], "environment") == 0) {
    for (char** variable = environ; *variable != nullptr; ++variable) {
      if (std::strstr(*variable, "PRELOAD") != nullptr || std::strstr(*variable, "RSVP_HEAP") != nullptr)
        puts(*variable);
    }
    printf("page size: %lu\n", page_size_after(environ));
    return 5;
  }
  printf("dlerror: %d\n", dlerror() != nullptr ? 1 : 0);
  meet_test();
  errno = EDOM;
  std::feclearexcept(FE_ALL_EXCEPT);
  allocate_for_a_while();
  printf("errno: %d, flags: %d\n", errno, std::fetestexcept(FE_ALL_EXCEPT));
  in_child("bad_alloc", ask_for_too_much);
  in_child("sandbox", allocate_in_a_sandbox);
  fork_beside_threads_and_signals();
  run_coroutines();
  std::thread(run_coroutines).join();
  run_thread_on_own_stack();
  run_programs(arguments[0]);
  return 3;
}
