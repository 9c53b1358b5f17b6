#pragma once

// Walks a thread's CPython frames, in small steps of which BPF's verifier has to check only one. The same
// code runs in BPF and in rsvp. All that it reads may be garbage.
//
//   _PyRuntime -> interpreter -> interpreter ...
//                      |
//                      v
//                 thread state -> thread state ...    the one whose pthread_t is the thread's
//                      |
//                      v
//                  (_PyCFrame) -> (_PyCFrame) ...     3.11 and 3.12: one for each call of the interpreter
//                      |
//                      v
//                    frame -> frame ... -> null
//                      |
//                      v
//                    code -> name, file, lines
//
// Whoever includes this has defined PYTHON_INLINE and these three:
//
//   python_read(walk, into, size, address)   returns 0 on success, and leaves zeros otherwise
//   python_is_new(walk, key)                 whether the code with that key has yet to be copied
//   python_copy(walk, address, size)         adds those bytes to the stack's copies

#include "walk_state.h"

// NOLINTBEGIN(modernize-avoid-c-arrays, readability-implicit-bool-conversion)

PYTHON_INLINE PythonWord python_word(struct PythonWalk* walk, PythonWord address) {
  PythonWord word = 0;
  python_read(walk, &word, sizeof word, address);
  return word;
}

PYTHON_INLINE PythonWord python_mix(PythonWord hash, PythonWord word) {
  hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
  return hash ^ hash >> 32;
}

PYTHON_INLINE unsigned python_guard_of(PythonWord hash) {
  return ((unsigned)hash & ~(unsigned)PythonSuspendedBit) | 1;
}

// A read costs far more than its bytes do. From 3.11 on, a frame's callers mostly lie just below it, so one
// read takes several. False if the frame cannot be read.
PYTHON_INLINE int python_read_frame(struct PythonWalk* walk, PythonWord frame) {
  const PythonWord end = frame + walk->runtime.layout.frame_bytes;
  if (frame % 8 != 0 || end < frame) return 0;
  if (frame >= walk->window_begin && end <= walk->window_end) return 1;
  PythonWord below = walk->runtime.layout.least_entry_mark == 0 ? 0 : sizeof walk->window / 8 * 7;
  if (below > frame % PythonPageBytes) below = frame % PythonPageBytes;
  const PythonWord size = (below + walk->runtime.layout.frame_bytes) % sizeof walk->window;
  walk->window_end = 0;
  if (python_read(walk, walk->window, size, frame - below) != 0) return 0;
  walk->window_begin = frame - below;
  walk->window_end = end;
  return 1;
}

PYTHON_INLINE PythonWord python_frame_field(const struct PythonWalk* walk, PythonWord frame,
                                            unsigned offset) {
  return walk->window[(frame - walk->window_begin + offset) / 8 % PythonWindowWords];
}

PYTHON_INLINE unsigned python_frame_byte(const struct PythonWalk* walk, PythonWord frame, unsigned offset) {
  return python_frame_field(walk, frame, offset) >> offset % 8 * 8 & 0xff;
}

// An exception that is thrown into a generator, as when a task is cancelled, passes through those that await
// it. Their frames are then linked in, though no call of the interpreter runs them.
PYTHON_INLINE int python_is_suspended(struct PythonWalk* walk, PythonWord frame) {
  const struct PythonLayout* layout = &walk->runtime.layout;
  if (layout->frame_generator == 0)
    return python_frame_byte(walk, frame, layout->frame_owner) == 1 &&
           python_word(walk, frame - layout->generator_link) == 0;
  const PythonWord generator = python_frame_field(walk, frame, layout->frame_generator);
  return generator != 0 && python_word(walk, generator + layout->generator_link) == 0;
}

PYTHON_INLINE PythonWord python_code_field(const struct PythonWalk* walk, unsigned offset) {
  const unsigned words_before_lines = (walk->runtime.layout.code_lines - offset) / 8;
  return walk->code_words[(PythonCodeWords - 1 - words_before_lines) % PythonBufferWords];
}

// Reads the code's constant fields, and returns their hash, or 0.
PYTHON_INLINE unsigned python_read_code(struct PythonWalk* walk, PythonWord code) {
  const PythonWord end = code + walk->runtime.layout.code_lines + 8;
  if (python_read(walk, walk->code_words, PythonCodeWords * 8, end - PythonCodeWords * 8ULL) != 0) return 0;
  PythonWord hash = 0;
  for (int i = 0; i < PythonCodeWords; ++i) hash = python_mix(hash, walk->code_words[i]);
  return python_guard_of(hash);
}

// Code that replaces freed code tends to get the same addresses for all of its parts. So where codes have no
// versions, the guard also covers the hash of the name, unless its page is out of reach. Many are called
// <module> or <lambda>, and for a name of that length it covers the file too.
PYTHON_INLINE unsigned python_guard(struct PythonWalk* walk, unsigned of_fields) {
  const struct PythonLayout* layout = &walk->runtime.layout;
  PythonWord* name = walk->pairs[0];
  PythonWord* file = walk->pairs[1];
  file[0] = file[1] = 0;
  if (layout->has_code_versions ||
      python_read(walk, name, sizeof walk->pairs[0],
                  python_code_field(walk, layout->code_short_name) + PythonSize) != 0 ||
      (name[0] == 8 && python_read(walk, file, sizeof walk->pairs[0],
                                   python_code_field(walk, layout->code_file) + PythonSize) != 0))
    return of_fields;
  return python_guard_of(python_mix(python_mix(python_mix(of_fields, name[1]), file[0]), file[1]));
}

// Of a compact text, with its header. Its state has the bytes for each character in bits 2 to 4, and "ASCII"
// in bit 6.
PYTHON_INLINE PythonWord python_text_bytes(const struct PythonLayout* layout, PythonWord length,
                                           PythonWord state) {
  return (state & 0x40 ? layout->ascii_header : layout->text_header) + length * (state >> 2 & 7);
}

PYTHON_INLINE void python_copy_text(struct PythonWalk* walk, PythonWord text) {
  python_copy(walk, text,
              python_text_bytes(&walk->runtime.layout, python_word(walk, text + PythonSize),
                                python_word(walk, text + PythonTextState)));
}

PYTHON_INLINE unsigned python_note_code(struct PythonWalk* walk, PythonWord code) {
  if (code == walk->last_code) return walk->last_guard;
  const struct PythonLayout* layout = &walk->runtime.layout;
  const unsigned of_fields = python_read_code(walk, code);
  if (of_fields == 0) return 0;
  walk->last_code = code;
  walk->last_guard = python_guard(walk, of_fields);
  if (python_is_new(walk, python_mix(code, (PythonWord)walk->last_guard << 32))) {
    const PythonWord lines = python_code_field(walk, layout->code_lines);
    python_copy(walk, code, layout->code_lines + 8);
    python_copy_text(walk, python_code_field(walk, layout->code_name));
    python_copy_text(walk, python_code_field(walk, layout->code_file));
    python_copy(walk, lines, PythonBytesHeader + python_word(walk, lines + PythonSize));
  }
  return walk->last_guard;
}

PYTHON_INLINE void python_add(struct PythonWalk* walk, PythonWord object, unsigned guard,
                              unsigned instruction) {
  const PythonWord index = walk->count;
  if (index >= PythonMostEntries) return;
  walk->entries[index].object = object;
  walk->entries[index].guard = guard;
  walk->entries[index].instruction = instruction;
  walk->count = index + 1;
}

// False unless `state` is the thread's, and runs Python. A pthread_t points to the start of its block.
PYTHON_INLINE int python_enter_state(struct PythonWalk* walk) {
  const struct PythonLayout* layout = &walk->runtime.layout;
  walk->thread_id = python_word(walk, walk->state + layout->thread_id);
  if (walk->thread_block - walk->thread_id >= PythonThreadBlockBytes) return 0;
  walk->frame = python_word(walk, walk->state + layout->thread_frame);
  walk->outer_cframe = walk->outer_frame = 0;
  if (layout->cframe_previous != 0) {
    walk->cframe = walk->frame;
    walk->frame = python_word(walk, walk->cframe + layout->cframe_frame);
    walk->outer_cframe = python_word(walk, walk->cframe + layout->cframe_previous);
    if (walk->outer_cframe != 0)
      walk->outer_frame = python_word(walk, walk->outer_cframe + layout->cframe_frame);
  }
  if (walk->frame == 0 && walk->outer_frame == 0) return 0;
  walk->phase = PythonAtFrame;
  return 1;
}

// A new _PyCFrame is linked in a few instructions before it has been given its frame. Until then, the frames
// are those of the one before.
PYTHON_INLINE void python_meet_garbage(struct PythonWalk* walk) {
  walk->count = 0;
  if (walk->outer_cframe != 0) {
    walk->cframe = walk->outer_cframe;
    walk->frame = walk->outer_frame;
    walk->outer_cframe = 0;
  } else {
    walk->state = 0;
    walk->phase = PythonDone;
  }
}

// False for garbage.
PYTHON_INLINE int python_take_frame(struct PythonWalk* walk) {
  const struct PythonLayout* layout = &walk->runtime.layout;
  const PythonWord frame = walk->frame;
  if (!python_read_frame(walk, frame)) return 0;
  const unsigned suspended = python_is_suspended(walk, frame) ? PythonSuspendedBit : 0;
  walk->is_at_entry =
      layout->least_entry_mark == 0 ||
      (!suspended && python_frame_byte(walk, frame, layout->frame_entry_mark) >= layout->least_entry_mark);
  walk->frame = python_frame_field(walk, frame, layout->frame_previous);

  if (!walk->is_at_entry || !layout->is_entry_a_record) {
    const PythonWord code =
        python_frame_field(walk, frame, layout->frame_code) & ~7ULL;  // 3.14 puts a tag into it
    const unsigned guard = python_note_code(walk, code);
    if (guard == 0) return 0;
    python_add(walk, code, guard | suspended,
               (unsigned)python_frame_field(walk, frame, layout->frame_instruction));
    walk->outermost_frame = frame;
    // 3.9 does not link such a frame to its callers. This stands for them, and gets no name.
    if (suspended && walk->frame == 0) python_add(walk, 0, 1 | PythonSuspendedBit, 0);
  }
  if (!walk->is_at_entry || layout->least_entry_mark == 0) return 1;
  if (walk->outer_cframe != 0 && walk->frame != walk->outer_frame) return 0;
  walk->outer_cframe = 0;
  python_add(walk, layout->is_entry_a_record ? frame : walk->cframe, 0, 0);
  if (layout->cframe_previous != 0) walk->cframe = python_word(walk, walk->cframe + layout->cframe_previous);
  return 1;
}

// The chain of _PyCFrame must end within the thread's state. A greenlet puts an empty one before that.
PYTHON_INLINE int python_is_at_root(struct PythonWalk* walk) {
  const unsigned previous = walk->runtime.layout.cframe_previous;
  if (!walk->is_at_entry || walk->outer_cframe != 0) return 0;
  return previous == 0 || walk->cframe - walk->state < PythonMostStateBytes ||
         python_word(walk, walk->cframe + previous) - walk->state < PythonMostStateBytes;
}

// A thread has a state in each interpreter that it has entered, and the newest interpreter is first in the
// list. So the state of the last walk is tried first only where there is just one.
PYTHON_INLINE void python_begin(struct PythonWalk* walk) {
  const struct PythonLayout* layout = &walk->runtime.layout;
  walk->count = walk->is_cut = walk->is_at_entry = walk->reads = 0;
  walk->window_begin = walk->window_end = 0;
  walk->last_code = walk->last_guard = 0;
  walk->gil_holder = 0;
  walk->phase = PythonAtInterpreter;
  walk->interpreter = python_word(walk, walk->runtime.address + layout->runtime_interpreters);
  if (walk->interpreter != 0 && walk->state != 0 &&
      python_word(walk, walk->interpreter + layout->interpreter_next) == 0)
    python_enter_state(walk);
}

// False once the walk is over. Where PythonMostSteps do not get that far, it has no result.
PYTHON_INLINE int python_step(struct PythonWalk* walk) {
  const struct PythonLayout* layout = &walk->runtime.layout;
  if (walk->phase == PythonAtFrame) {
    walk->is_cut = walk->frame != 0 && walk->count + 2 > PythonMostEntries;
    if (walk->is_cut || (walk->frame == 0 && python_is_at_root(walk))) {
      walk->phase = PythonDone;
    } else if (walk->frame == 0 || !python_take_frame(walk)) {
      python_meet_garbage(walk);
    }
  } else if (walk->phase == PythonAtThread && walk->state != 0) {
    if (!python_enter_state(walk)) walk->state = python_word(walk, walk->state + layout->thread_next);
  } else if (walk->phase != PythonDone && walk->interpreter != 0) {
    walk->state = python_word(walk, walk->interpreter + layout->interpreter_threads);
    walk->interpreter = python_word(walk, walk->interpreter + layout->interpreter_next);
    walk->phase = PythonAtThread;
  } else {
    walk->phase = PythonDone;
  }
  return walk->phase != PythonDone;
}

// After a walk that has found frames.
PYTHON_INLINE void python_find_gil_holder(struct PythonWalk* walk) {
  const struct PythonLayout* layout = &walk->runtime.layout;
  const PythonWord gil = layout->runtime_gil != 0
                             ? walk->runtime.address + layout->runtime_gil
                             : python_word(walk, python_word(walk, walk->state + PythonThreadInterpreter) +
                                                     layout->interpreter_gil);
  PythonWord* holder_and_lock = walk->pairs[0];
  python_read(walk, holder_and_lock, sizeof walk->pairs[0], gil + PythonGilHolder);
  if ((unsigned)holder_and_lock[1] == 1)
    walk->gil_holder = python_word(walk, holder_and_lock[0] + layout->thread_id);
}

// NOLINTEND(modernize-avoid-c-arrays, readability-implicit-bool-conversion)
