// A program with Python in it. Its own loop calls a script, which calls the program back. With the argument
// "deadlock", one thread has the GIL and waits for a mutex, whose owner waits for the GIL.
#include <Python.h>
#include <pthread.h>
#include <time.h>

static pthread_mutex_t world_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both_hold;

__attribute__((noinline)) static void simulate(void) {
  for (volatile int i = 0; i < 100000; i = i + 1) {
  }
}

static PyObject* step(PyObject* self, PyObject* arguments) {
  (void)self, (void)arguments;
  simulate();
  Py_RETURN_NONE;
}

static void* own_world(void* unused) {
  pthread_mutex_lock(&world_lock);
  pthread_barrier_wait(&both_hold);
  PyGILState_Ensure();
  return unused;
}

static PyObject* lock_world(PyObject* self, PyObject* arguments) {
  (void)self, (void)arguments;
  pthread_t owner;
  pthread_barrier_init(&both_hold, NULL, 2);
  pthread_create(&owner, NULL, own_world, NULL);
  pthread_setname_np(owner, "owner");
  pthread_barrier_wait(&both_hold);
  puts("ready");
  fflush(stdout);
  pthread_mutex_lock(&world_lock);
  Py_RETURN_NONE;
}

__attribute__((noinline)) static void run_scripts(PyObject* update) {
  Py_XDECREF(PyObject_CallNoArgs(update));
}

int main(int count, char** arguments) {
  (void)arguments;
  static PyMethodDef functions[] = {{"step", step, METH_NOARGS, NULL},
                                    {"lock_world", lock_world, METH_NOARGS, NULL},
                                    {NULL, NULL, 0, NULL}};
  Py_Initialize();
  PyObject* module = PyImport_AddModule("__main__");
  PyModule_AddFunctions(module, functions);
  PyRun_SimpleString("def on_update(): step()\ndef on_save(): lock_world()");
  PyObject* script = PyObject_GetAttrString(module, count > 1 ? "on_save" : "on_update");
  while (clock() < CLOCKS_PER_SEC) run_scripts(script);
  return 0;
}
