// Prints where the headers that it is compiled with have the fields of src/capture/python/layouts.h, as JSON.
#define Py_BUILD_CORE 1
#include <Python.h>
// These need the one above.
#include <frameobject.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#include <stddef.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#elif PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif

#define SHOW(name, value) printf(", \"%s\": %zu", #name, (size_t)(value))
#define FIELD(name, type, field) SHOW(name, offsetof(type, field))

static void show_frames(void) {
#if PY_MINOR_VERSION <= 10
  FIELD(thread_frame, PyThreadState, frame);
  FIELD(frame_previous, PyFrameObject, f_back);
  FIELD(frame_code, PyFrameObject, f_code);
  FIELD(frame_instruction, PyFrameObject, f_lasti);
  FIELD(frame_locals, PyFrameObject, f_localsplus);
  FIELD(frame_generator, PyFrameObject, f_gen);
  FIELD(generator_link, PyGenObject, gi_exc_state.previous_item);
#elif PY_MINOR_VERSION <= 12
  FIELD(thread_frame, PyThreadState, cframe);
  FIELD(cframe_frame, _PyCFrame, current_frame);
  FIELD(cframe_previous, _PyCFrame, previous);
  FIELD(frame_code, _PyInterpreterFrame, f_code);
  FIELD(frame_instruction, _PyInterpreterFrame, prev_instr);
  _Static_assert(offsetof(PyThreadState, root_cframe) < 512, "PythonMostStateBytes");
#else
  FIELD(thread_frame, PyThreadState, current_frame);
  FIELD(frame_code, _PyInterpreterFrame, f_executable);
  FIELD(frame_instruction, _PyInterpreterFrame, instr_ptr);
#endif
#if PY_MINOR_VERSION >= 11
  FIELD(frame_previous, _PyInterpreterFrame, previous);
  FIELD(frame_locals, _PyInterpreterFrame, localsplus);
  FIELD(frame_owner, _PyInterpreterFrame, owner);
  SHOW(generator_link, offsetof(PyGenObject, gi_iframe) - offsetof(PyGenObject, gi_exc_state.previous_item));
  _Static_assert(FRAME_OWNED_BY_GENERATOR == 1, "python_is_suspended");
#endif
#if PY_MINOR_VERSION == 11
  FIELD(frame_entry_mark, _PyInterpreterFrame, is_entry);
#elif PY_MINOR_VERSION >= 12
  FIELD(frame_entry_mark, _PyInterpreterFrame, owner);
  SHOW(least_entry_mark, FRAME_OWNED_BY_FRAME_OBJECT + 1);
#endif
}

static void show_code(void) {
  FIELD(code_first_line, PyCodeObject, co_firstlineno);
  FIELD(code_file, PyCodeObject, co_filename);
  FIELD(code_short_name, PyCodeObject, co_name);
#if PY_MINOR_VERSION == 9
  FIELD(code_lines, PyCodeObject, co_lnotab);
#else
  FIELD(code_lines, PyCodeObject, co_linetable);
#endif
#if PY_MINOR_VERSION >= 12
  SHOW(has_code_versions, offsetof(PyCodeObject, co_linetable) - offsetof(PyCodeObject, co_version) <= 80);
#endif
#if PY_MINOR_VERSION >= 11
  FIELD(code_name, PyCodeObject, co_qualname);
  FIELD(code_instructions, PyCodeObject, co_code_adaptive);
  FIELD(type_shared_keys, PyHeapTypeObject, ht_cached_keys);
#endif
}

// Those that the sources take to be the same in all versions.
_Static_assert(offsetof(PyASCIIObject, length) == 16 && offsetof(PyASCIIObject, hash) == 24 &&
                   offsetof(PyASCIIObject, state) == 32 && offsetof(PyBytesObject, ob_sval) == 32,
               "texts");
_Static_assert(offsetof(PyTypeObject, tp_basicsize) == 32 && offsetof(PyTypeObject, tp_dictoffset) == 288 &&
                   offsetof(PyDictObject, ma_keys) == 32 && offsetof(PyDictObject, ma_values) == 40,
               "attributes");
_Static_assert(offsetof(PyThreadState, interp) == 16, "PythonThreadInterpreter");
_Static_assert(offsetof(struct _gil_runtime_state, last_holder) == 8 &&
                   offsetof(struct _gil_runtime_state, locked) == 16 &&
                   sizeof(struct _gil_runtime_state) ==
                       32 + 2 * (sizeof(pthread_cond_t) + sizeof(pthread_mutex_t)),
               "the GIL");

int main(void) {
  printf("{\"minor\": %d", PY_MINOR_VERSION);
  FIELD(runtime_interpreters, _PyRuntimeState, interpreters.head);
  FIELD(interpreter_next, PyInterpreterState, next);
#if PY_MINOR_VERSION <= 10
  FIELD(interpreter_threads, PyInterpreterState, tstate_head);
#else
  FIELD(interpreter_threads, PyInterpreterState, threads.head);
#endif
#if PY_MINOR_VERSION <= 11
  FIELD(runtime_gil, _PyRuntimeState, ceval.gil);
#else
  FIELD(interpreter_gil, PyInterpreterState, ceval.gil);
#endif
  FIELD(thread_next, PyThreadState, next);
  FIELD(thread_id, PyThreadState, thread_id);
  SHOW(ascii_header, sizeof(PyASCIIObject));
  SHOW(text_header, sizeof(PyCompactUnicodeObject));
  show_frames();
  show_code();
  puts("}");
  return 0;
}
