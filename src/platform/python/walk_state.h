#pragma once

// The data of a walk over a thread's CPython frames. It is compiled both as C, for BPF, and as C++.

// NOLINTBEGIN(modernize-avoid-c-arrays, modernize-use-using, performance-enum-size)

typedef unsigned long long PythonWord;

enum {
  PythonMostEntries = 1280,  // Python's own limit is 1,000 frames
  PythonMostSteps = 8192,    // for these, and for finding the thread among all others
  PythonBufferWords = 16,
  PythonWindowWords = 128,
  PythonCodeWords = 11,
  PythonMostCopiedBytes = 32768,
  PythonPageBytes = 4096,
  PythonThreadBlockBytes = 4096,
  PythonMostStateBytes = 512,

  // These offsets are the same in all versions.
  PythonSize = 16,  // of a text or of bytes. The hash follows it
  PythonBytesHeader = 32,
  PythonTextState = 32,
  PythonThreadInterpreter = 16,
  PythonGilHolder = 8,  // whether it is locked follows

  PythonSuspendedBit = 2,  // in an entry's guard
};

// Where one version has the fields that a walk reads, in bytes from the start of their structures.
struct PythonLayout {
  unsigned runtime_interpreters;
  unsigned interpreter_next;
  unsigned interpreter_threads;
  unsigned runtime_gil;      // either the runtime holds the GIL,
  unsigned interpreter_gil;  // or each interpreter points to one
  unsigned thread_next;
  unsigned thread_id;
  unsigned thread_frame;  // the innermost frame, or the innermost _PyCFrame where there are those

  unsigned cframe_frame;
  unsigned cframe_previous;  // 0 unless the way to the frames leads through _PyCFrame

  unsigned frame_bytes;  // that hold the next fields
  unsigned frame_previous;
  unsigned frame_code;
  unsigned frame_instruction;
  // A call of the interpreter began with a frame whose byte here is at least `least_entry_mark`. That is 0
  // where each frame has a call of its own.
  unsigned frame_entry_mark;
  unsigned least_entry_mark;
  unsigned is_entry_a_record;  // that frame then runs no code, and lies on the native stack
  // A frame either points to its generator, or lies in it and has an owner that says so. Only while the
  // generator runs, it has a link to its caller's exception, at that distance after the one or before the
  // other.
  unsigned frame_generator;
  unsigned frame_owner;
  unsigned generator_link;
  unsigned unused;

  // The PythonCodeWords that end with the table of lines never change, and include the other three.
  unsigned code_file;
  unsigned code_short_name;
  unsigned code_name;  // the qualified one, where there is one
  unsigned code_lines;

  unsigned ascii_header;
  unsigned text_header;
  unsigned has_code_versions;  // one of those words is then a number that no other code gets
};

struct PythonRuntime {
  PythonWord address;  // of _PyRuntime
  struct PythonLayout layout;
};

// As ScriptStack::Entry.
struct PythonEntry {
  PythonWord object;
  unsigned guard;
  unsigned instruction;
};

enum PythonPhase { PythonAtInterpreter, PythonAtThread, PythonAtFrame, PythonDone };

struct PythonWalk {
  // These are set before python_begin().
  struct PythonRuntime runtime;
  PythonWord thread_block;  // an address in what the C library has for the thread
  PythonWord state;         // the thread's PyThreadState at its last walk, or anything else

  PythonWord interpreter;
  PythonWord frame;
  PythonWord cframe;
  PythonWord outer_cframe;  // until the frames of the innermost one have proved to be whole
  PythonWord outer_frame;
  PythonWord last_code;
  unsigned last_guard;
  unsigned phase;
  PythonWord window_begin;  // of the memory that frames are taken from
  PythonWord window_end;
  PythonWord window[PythonWindowWords];
  PythonWord code_words[PythonBufferWords];
  PythonWord pairs[2][2];  // for small reads, since BPF has little room on its stack
  unsigned is_at_entry;
  unsigned reads;

  // The result. A walk that meets garbage has no entries.
  PythonWord thread_id;        // its pthread_t
  PythonWord gil_holder;       // the same, after python_find_gil_holder(); 0 for none
  PythonWord outermost_frame;  // that has code
  unsigned count;
  unsigned is_cut;
  struct PythonEntry entries[PythonMostEntries];
};

// NOLINTEND(modernize-avoid-c-arrays, modernize-use-using, performance-enum-size)
