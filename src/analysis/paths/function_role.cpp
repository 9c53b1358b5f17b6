#include "analysis/paths/function_role.h"

#include <algorithm>
#include <array>
#include <string_view>

namespace rsvp {
namespace {

constexpr auto kEntryNames = std::to_array<std::string_view>({"main", "main.main"});
constexpr auto kPlumbingModules =
    std::to_array<std::string_view>({"libc.so", "libc-", "libm.so", "libm-", "libpthread", "libstdc++",
                                     "libc++", "libgcc_s", "ld-", "[vdso]"});
// A static binary or a template has these in the program's own module.
constexpr auto kPlumbingPrefixes = std::to_array<std::string_view>(
    {"std::", "__", "operator new", "operator delete", "_int_", "_IO_", "pthread_",
     "core::", "alloc::", "<std::", "<core::", "<alloc::", "hashbrown::", "runtime.", "syscall."});
constexpr auto kPlumbingNames = std::to_array<std::string_view>(
    {"_start", "start_thread", "clone", "clone3", "memcpy", "memmove", "memset", "memcmp", "strlen", "strcmp",
     "malloc", "calloc", "realloc", "free", "clock_gettime", "syscall"});

}  // namespace

FunctionRole role_of(const Snapshot& snapshot, FunctionId function) {
  const Function& known = snapshot[function];
  const std::string_view name = known.name;
  if (function < kFirstFunction || std::ranges::count(kEntryNames, name) > 0) return FunctionRole::Entry;
  const std::string_view module = known.module ? snapshot[known.module].name : std::string_view();
  const bool is_plumbing =
      std::ranges::any_of(kPlumbingModules,
                          [&](std::string_view start) { return module.starts_with(start); }) ||
      std::ranges::any_of(kPlumbingPrefixes,
                          [&](std::string_view start) { return name.starts_with(start); }) ||
      std::ranges::count(kPlumbingNames, name) > 0 || name.ends_with("@plt");
  if (is_plumbing) return FunctionRole::Plumbing;
  return known.unnamed ? FunctionRole::Unnamed : FunctionRole::Telling;
}

}  // namespace rsvp
