// Maps library.c in the way that its first argument names, and then runs it. The second is its path.
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

#include "../target.h"

enum { Page = 4096, MostBytes = 1 << 20, All = PROT_READ | PROT_WRITE | PROT_EXEC };

static char* entry_of(void* library) {
  if (library == NULL) exit(2);
  return dlsym(library, "library_entry");
}

static char* page_of(char* code) {
  return code - (unsigned long)code % Page;
}

static int copy_into(int file, const char* path) {
  if (sendfile(file, open(path, O_RDONLY), NULL, MostBytes) <= 0) exit(2);
  return file;
}

// The library's code fits in one page.
static char* copy_in_place(char* entry, int file) {
  static char code[Page];
  memcpy(code, page_of(entry), Page);
  if (file >= 0 && ftruncate(file, Page) != 0) exit(2);
  if (mmap(page_of(entry), Page, PROT_READ | PROT_WRITE,
           MAP_FIXED | (file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED), file, 0) == MAP_FAILED)
    exit(2);
  memcpy(page_of(entry), code, Page);
  mprotect(page_of(entry), Page, PROT_READ | PROT_EXEC);
  return entry;
}

static char* from_archive(const char* path) {
  void* library = dlopen(path, RTLD_NOW);
  Dl_info loaded;
  dladdr(entry_of(library), &loaded);
  const long offset = entry_of(library) - (char*)loaded.dli_fbase;
  const int archive = open("archive", O_RDWR | O_CREAT, 0600);
  lseek(archive, 3 * Page, SEEK_SET);
  char* page = mmap(NULL, Page, PROT_READ | PROT_EXEC, MAP_PRIVATE, copy_into(archive, path),
                    3 * Page + offset / Page * Page);
  return page + offset % Page;
}

static char* load(const char* way, const char* path) {
  if (strcmp(way, "namespace") == 0) return entry_of(dlmopen(LM_ID_NEWLM, path, RTLD_NOW));
  if (strcmp(way, "archive") == 0) return from_archive(path);
  if (strcmp(way, "memfd") == 0) {
    char name[64];
    snprintf(name, sizeof name, "/proc/self/fd/%d", copy_into(memfd_create("library", 0), path));
    return entry_of(dlopen(name, RTLD_NOW));
  }
  char* entry = entry_of(dlopen(path, RTLD_NOW));
  if (strcmp(way, "deleted") == 0) unlink(path);
  if (strcmp(way, "writable") == 0) mprotect(page_of(entry), Page, All);
  if (strcmp(way, "anonymous_copy") == 0) copy_in_place(entry, -1);
  if (strcmp(way, "file_copy") == 0) copy_in_place(entry, open("pages", O_RDWR | O_CREAT, 0600));
  if (strcmp(way, "other_code") == 0) {
    // mov $1000000,%ecx; 1: dec %ecx; jnz 1b; ret
    static const unsigned char loop[] = {0xb9, 0x40, 0x42, 0x0f, 0x00, 0xff, 0xc9, 0x75, 0xfc, 0xc3};
    memset(mmap(page_of(entry), Page, All, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 0xcc, Page);
    memcpy(entry, loop, sizeof loop);
  }
  return entry;
}

FRAME void runs_library(void (*entry)(void)) {
  for (const double end = cpu_ms() + 300; cpu_ms() < end;) entry();
}

int main(int count, char** arguments) {
  if (count != 3) return 2;
  char* entry = load(arguments[1], arguments[2]);
  meet_test();
  runs_library((void (*)(void))entry);
  _exit(0);  // the library's destructors may be gone
}
