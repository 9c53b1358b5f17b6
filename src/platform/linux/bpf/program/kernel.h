#pragma once

// The fields of the kernel's structures that the programs read. libbpf finds their real offsets by name in
// the running kernel's BTF, and ignores what follows "___" in a type's name.

#include <linux/types.h>

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier): the names are the kernel's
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
  struct file* exe_file;
  unsigned long start_code;
  unsigned long start_brk;
  unsigned long start_stack;
  unsigned long arg_start;
  unsigned long arg_end;
};

struct super_block {
  unsigned long s_magic;
};
struct inode {
  unsigned short i_mode;
  unsigned long i_ino;
  struct super_block* i_sb;
};
struct qstr {
  const unsigned char* name;
};
struct dentry {
  struct qstr d_name;
};
struct path {
  struct dentry* dentry;
};
struct file {
  struct path f_path;
  struct inode* f_inode;
  void* private_data;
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

typedef struct {
  atomic_t refs;
} refcount_t;

struct in6_addr {
  union {
    __u32 u6_addr32[4];
  } in6_u;
};
struct sock_common {
  unsigned short skc_family;
  unsigned char skc_state;
  __u32 skc_daddr;
  __u16 skc_dport;  // in the network's order
  struct in6_addr skc_v6_daddr;
};
struct sk_buff_head {
  __u32 qlen;
};
struct sock {
  struct sock_common __sk_common;
  struct sk_buff_head sk_receive_queue;
  __u32 sk_max_ack_backlog;
  __u32 sk_pacing_status;
  __u16 sk_type;
  struct socket* sk_socket;
};
struct socket {
  struct file* file;
  struct sock* sk;
};
struct inet_sock {
  __u16 inet_sport;  // in the network's order. Unlike skc_num, it outlasts a reset
};
struct inet_connection_sock {
  struct inet_sock icsk_inet;
};
struct tcp_sock {
  struct inet_connection_sock inet_conn;
  __u32 copied_seq;
  __u32 snd_nxt;
  __u32 write_seq;
  __u64 tcp_clock_cache;  // when it began to handle the latest packet
  __u64 tcp_wstamp_ns;    // when it sent the latest one
};
struct sockaddr_un {
  char sun_path[108];
};
struct unix_address {
  refcount_t refcnt;
  int len;
  struct sockaddr_un name[1];
};
struct unix_sock {
  struct unix_address* addr;
  struct sock* peer;
};

struct sched_entity {
  __u64 sum_exec_runtime;
  __u64 prev_sum_exec_runtime;  // when it last got a CPU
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
#ifdef RSVP_BPF_ARM64
  unsigned long pc;
#else
  unsigned long ip;
#endif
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
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)

// BTF has no macros. These have had their values since Linux 4.14.
enum {
  TaskUninterruptible = 0x2,
  TaskStoppedOrTraced = 0xc,
  TaskDead = 0x80,
  TaskNoLoad = 0x400,
  FlagExiting = 0x4,
  FlagIoWorker = 0x10,
  SignalGroupExit = 0x4,
  ReceiveSoftInterrupt = 3,
  AnonymousInodeMagic = 0x09041934,
  FileTypeBits = 0170000,
  RegularFileType = 0100000,
  SocketFileType = 0140000,
  UnixFamily = 1,
  Ipv4Family = 2,
  Ipv6Family = 10,
  StreamType = 1,
  TcpSynSent = 2,
  TcpListening = 10,
  ReadsPeekOrErrors = 0x2 | 0x2000,
};

// Places in pt_regs, as words, and the numbers of some system calls. An argument is a system call's, and a
// parameter a function's.
#ifdef RSVP_BPF_ARM64
enum {
  WordCount = 36,
  StackPointerWord = 31,
  InstructionPointerWord = 32,
  SystemCallWord = 35,
  FirstArgumentWord = 34,
  FirstParameterWord = 0,
  SecondParameterWord = 1,
  ThirdParameterWord = 2,
  FourthParameterWord = 3,
  ResultWord = 0,
  LinkWord = 30,
  Execve = 221,
  ExecveAt = 281,
  Kill = 129,
  TgKill = 131,
};
#else
enum {
  WordCount = 21,
  StackPointerWord = 19,
  InstructionPointerWord = 16,
  SystemCallWord = 15,
  FirstArgumentWord = 14,
  FirstParameterWord = 14,
  SecondParameterWord = 13,
  ThirdParameterWord = 12,
  FourthParameterWord = 11,
  ResultWord = 10,
  Execve = 59,
  ExecveAt = 322,
  Kill = 62,
  TgKill = 234,
};
#endif
