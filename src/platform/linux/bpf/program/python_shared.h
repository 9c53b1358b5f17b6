#pragma once

// What python.h and rsvp exchange. It is compiled both as C and as C++.

#include "../../../python/walk_state.h"
#include "shared.h"

enum { BpfMostPythons = 4096 };  // NOLINT(performance-enum-size)

// A child that runs its parent's program again, as a pool's workers do, has Python at the same place in it.
// A fork notes the program here, if Python is linked into that, so that no frame waits for rsvp to look.
struct BpfPython {
  struct PythonRuntime runtime;
  __u64 program;  // its inode
  __u64 program_start;
};

// The bytes follow it. It has the time and thread of the frames that it goes with, and comes before them.
struct BpfScriptMemory {
  struct BpfHeader header;
  __u64 address;
  __u64 size;  // 0 if they could not be read
};

// It ends as a PythonWalk does, and so the entries follow it.
struct BpfScriptFrames {
  struct BpfHeader header;
  __u64 thread_id;
  __u64 gil_holder;
  __u64 outermost_frame;
  __u32 count;
  __u32 is_cut;
};
