#pragma once

// The fields of the kernel's structures that the programs read. libbpf finds their real offsets by name in
// the running kernel's BTF, and ignores what follows "___" in a type's name.

#include <linux/types.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

typedef struct {
  int counter;
} atomic_t;

struct ns_common {
  unsigned inum;
};
struct pid_namespace {
  struct ns_common ns;
};
struct upid {
  int nr;
  struct pid_namespace* ns;
};
struct pid {
  unsigned level;
  struct upid numbers[1];
};

struct mm_struct {
  unsigned long start_stack;
  unsigned long arg_start;
  unsigned long arg_end;
};

struct super_block {
  unsigned long s_magic;
};
struct inode {
  unsigned short i_mode;
  struct super_block* i_sb;
};
struct file {
  struct inode* f_inode;
};
struct fdtable {
  unsigned max_fds;
  struct file** fd;
};
struct files_struct {
  struct fdtable* fdt;
};

struct signal_struct {
  atomic_t live;
  int group_exit_code;
  unsigned flags;
};
struct sigaction {
  void* sa_handler;
};
struct k_sigaction {
  struct sigaction sa;
};

struct sock_common {
  unsigned short skc_family;
};
struct sock {
  struct sock_common __sk_common;
};

struct sched_entity {
  __u64 sum_exec_runtime;
};
struct task_io_accounting {
  __u64 rchar, wchar, syscr, syscw, read_bytes, write_bytes;
};
struct thread_struct {
#ifdef RSVP_BPF_ARM64
  struct {
    unsigned long tp_value;
  } uw;
#else
  unsigned long fsbase;
#endif
};
struct pt_regs {
  unsigned long sp;
};

struct task_struct {
  unsigned __state;
  unsigned flags;
  int pid;
  int tgid;
  int exit_code;
  void* stack;
  struct task_struct* group_leader;
  struct task_struct* real_parent;
  struct pid* thread_pid;
  struct mm_struct* mm;
  struct files_struct* files;
  struct signal_struct* signal;
  struct sched_entity se;
  __u64 utime, stime;
  unsigned long min_flt, maj_flt;
  struct task_io_accounting ioac;
  char comm[16];
  struct thread_struct thread;
};
struct task_struct___before_5_14 {
  long state;
};

#pragma clang attribute pop

// BTF has no macros. These have had their values since Linux 4.14.
enum {
  kTaskInterruptible = 0x1,
  kTaskUninterruptible = 0x2,
  kTaskStoppedOrTraced = 0xc,
  kTaskDead = 0x80,
  kTaskNoLoad = 0x400,
  kFlagExiting = 0x4,
  kFlagIoWorker = 0x10,
  kSignalGroupExit = 0x4,
  kReceiveSoftInterrupt = 3,
  kAnonymousInodeMagic = 0x09041934,
};

// Places in pt_regs, as words, and the numbers of execve and execveat.
#ifdef RSVP_BPF_ARM64
enum {
  kWordCount = 36,
  kStackPointerWord = 31,
  kInstructionPointerWord = 32,
  kSystemCallWord = 35,
  kFirstArgumentWord = 34,
  kExecve = 221,
  kExecveAt = 281,
};
#else
enum {
  kWordCount = 21,
  kStackPointerWord = 19,
  kInstructionPointerWord = 16,
  kSystemCallWord = 15,
  kFirstArgumentWord = 14,
  kExecve = 59,
  kExecveAt = 322,
};
#endif
