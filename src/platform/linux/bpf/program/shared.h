#pragma once

// What the BPF programs and rsvp exchange. It is compiled both as C and as C++.

#include <linux/types.h>

// NOLINTBEGIN(modernize-avoid-c-arrays, modernize-use-using, performance-enum-size)

enum {
  BpfMostThreads = 65536,
  BpfPageBytes = 4096,
  BpfMostPages = 256,  // that are copied after the page of the stack pointer
  BpfMostChainFrames = 127,
  BpfRegisterWords = 36,
  BpfArgumentBytes = 4096,
  BpfFaultPeriod = 13,
  BpfCoarseFaultPeriod = 509,
  BpfBurstFaultPeriod = 8191,
  BpfWholeSample = 1 << 16,
  BpfNameBytes = 108,
  BpfDescribedServers = 1024,
};

// The programs' global variables, which rsvp maps.
struct BpfGlobals {
  // Set by rsvp.
  __u32 pid_namespace;  // its inode, or 0 for the outermost one
  __u32 follows_children;
  __u32 takes_kernel_frames;
  __u32 takes_arguments;
  __u32 failure_signals;      // a bit for each
  __u32 unknown_stack_bytes;  // what to copy of a stack whose top is unknown
  __u32 kernel_stack_bytes;   // before Linux 5.15 the user's registers have to be found by this
  __u32 stream_ring_bytes;
  __u32 switch_ring_bytes;
  __u32 tick_worth;  // in parts of BpfWholeSample, since the clocks run too fast: see clock_dither.h
  __u64 salt;        // keeps the kernel's addresses out of the keys that are made from them

  // Set by the programs. Each budget is the time up to which its credit is spent.
  __u64 wait_budget;
  __u64 long_wait_budget;
  __u64 fault_budget;
  __u64 signal_budget;
  __u64 lost_samples;
  __u64 lost_records;      // about the lives of threads
  __u64 switches_lost_at;  // the time of the first loss, until rsvp clears it
  __u64 untracked_threads;
  __u32 described_servers[BpfDescribedServers];  // their keys, until rsvp clears them
};

// One for each CPU.
struct BpfCpu {
  // The task that an interrupt has interrupted, while that lasts.
  __u64 in_device_interrupt;
  __u64 in_timer;
  __u64 in_soft_interrupt;
  __u64 queued_packet;  // the task that has just sent one to a local socket
  __u64 packet_sender;  // the same, while this CPU delivers it
  __u64 runs_target;
  __u64 deep_ticks;
  __s64 unsampled_worth;  // of ticks; negative where a sample was rounded up
  __u32 unsampled_faults;
  __u32 fault_period;

  __u64 all_system_calls;
  __u64 system_calls;
  __u64 received_bytes;
  __u64 sent_bytes;
};

enum BpfProcessState { BpfProfiled = 1, BpfAwaitsExec };

enum BpfKind {
  // In the rings of switches.
  BpfRan,
  BpfPreempted,
  BpfSlept,
  BpfSleptUninterruptibly,
  BpfStopped,
  BpfWoken,
  BpfWokenByInterrupt,
  BpfWokenFromOutside,
  BpfWokenBySignal,
  // In both.
  BpfCreated,
  BpfEnded,
  // In the stream.
  BpfExited,
  BpfExecuted,
  BpfSampled,
  BpfBlocking,
  BpfFaulted,
  BpfSignalled,
  // In the rings of switches too.
  BpfSocketRead,
  BpfSocketWritten,
  BpfSocketReadEnd,
  BpfSocketConnected,
  BpfSocketWrittenBriefly,
  BpfServerSeen,
  // Ahead of a stack, in its ring.
  BpfScriptCopied,
  BpfScriptWalked,
};

// Begins each record. Pids and tids are those of rsvp's namespace.
struct BpfHeader {
  __u64 time;
  __s32 pid;
  __s32 tid;
  __s32 by_pid;  // the waker, the creator, or the parent of a process that has exited
  __s32 by_tid;
  __u16 kind;
  __u16 unused;
  __u32 has_no_stack;  // of a wait that the budget left without one
};

struct BpfOutsideWakeRecord {
  struct BpfHeader header;
  char name[16];
};

// It begins as a header does.
struct BpfSocketRecord {
  __u64 time;
  __s32 pid;
  __s32 tid;
  __u32 socket;      // its inode
  __u32 connection;  // the same at both ends
  __u16 kind;
  __u16 bytes;    // or the most that fits
  __u32 server;   // the key of a BpfServerRecord; odd if the socket was accepted
  __u64 arrived;  // of a read: when its first bytes did, or 0
};

enum BpfObjectKind { BpfNoObject, BpfFile, BpfUnixPath, BpfOwnPort, BpfIpv4Peer, BpfIpv6Peer };

// A file, or the server's end of a connection.
struct BpfObjectName {
  __u16 kind;
  __u16 port;
  __u32 length;
  __u8 bytes[BpfNameBytes + 4];  // an address, a socket's path, or the last part of a file's
};

struct BpfServerRecord {
  struct BpfHeader header;
  __u64 key;
  struct BpfObjectName name;
};

struct BpfExitRecord {
  struct BpfHeader header;
  __u64 cpu_time;
  __u64 user_ticks;  // these two only give a ratio
  __u64 system_ticks;
  __u64 minor_faults;
  __u64 major_faults;
  __u64 disk_read_bytes;
  __u64 disk_written_bytes;
  __u64 read_bytes;
  __u64 written_bytes;
  __u64 read_calls;
  __u64 write_calls;
  __s32 wait_status;
  __u32 ends_process;
};

struct BpfExecRecord {
  struct BpfHeader header;
  __u32 length;
  char arguments[BpfArgumentBytes];
};

enum BpfPlace { BpfInProgram, BpfInWorker, BpfInExec, BpfInExit };

// The bytes from the stack pointer up follow it.
struct BpfStack {
  struct BpfHeader header;
  __u32 place;
  __u32 amount;  // clock ticks or page faults that it stands for, or a signal's number
  __u32 is_signal_handled;
  __u32 is_uninterruptible;
  __s32 system_call;        // negative outside one
  __u32 descriptor_mode;    // the file type of the call's first argument, if that is a descriptor
  __u32 is_anonymous_file;  // an eventfd or the like
  __u32 stack_bytes;
  __s32 kernel_chain_bytes;
  __s32 user_chain_bytes;
  struct BpfObjectName object;        // what that descriptor refers to
  __u64 registers[BpfRegisterWords];  // as in the kernel's pt_regs
  __u64 kernel_chain[BpfMostChainFrames];
  __u64 user_chain[BpfMostChainFrames];
  __u8 is_page_missing[BpfMostPages + 8];
};

// NOLINTEND(modernize-avoid-c-arrays, modernize-use-using, performance-enum-size)
