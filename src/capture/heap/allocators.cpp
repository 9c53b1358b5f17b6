#include "capture/heap/allocators.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>

namespace rsvp {
namespace {

using NamedCall = std::pair<std::string_view, AllocatorCall>;
using NamedAllocator = std::pair<std::string_view, std::string_view>;

constexpr std::size_t kMostTailCallees = 16;

// reallocarray and the like call one of these.
constexpr auto kAllocatorCalls = std::to_array<NamedCall>({{"malloc", AllocatorCall::Malloc},
                                                           {"valloc", AllocatorCall::Malloc},
                                                           {"pvalloc", AllocatorCall::Malloc},
                                                           {"mallocx", AllocatorCall::Malloc},
                                                           {"zalloc", AllocatorCall::Malloc},
                                                           {"malloc_aligned", AllocatorCall::Malloc},
                                                           {"zalloc_aligned", AllocatorCall::Malloc},
                                                           {"calloc", AllocatorCall::Calloc},
                                                           {"realloc", AllocatorCall::Realloc},
                                                           {"rallocx", AllocatorCall::Realloc},
                                                           {"realloc_aligned", AllocatorCall::Realloc},
                                                           {"memalign", AllocatorCall::Memalign},
                                                           {"aligned_alloc", AllocatorCall::Memalign},
                                                           {"posix_memalign", AllocatorCall::PosixMemalign},
                                                           {"free", AllocatorCall::Free},
                                                           {"dallocx", AllocatorCall::Free},
                                                           {"sdallocx", AllocatorCall::Free},
                                                           {"mmap", AllocatorCall::Mmap},
                                                           {"munmap", AllocatorCall::Munmap},
                                                           {"mremap", AllocatorCall::Mremap}});

// Under these, an allocator has the same functions again.
constexpr auto kAllocatorPrefixes = std::to_array<NamedAllocator>(
    {{"je_", "jemalloc"}, {"_rjem_", "jemalloc"}, {"tc_", "tcmalloc"}, {"mi_", "mimalloc"}});

constexpr std::string_view kGoAllocator = "Go's allocator";
constexpr auto kHiddenAllocators =
    std::to_array<NamedAllocator>({{"PyObject_Malloc", kPythonAllocator},
                                   {"JNI_CreateJavaVM", "Java's allocator"},
                                   {"coreclr_initialize", ".NET's allocator"},
                                   {"_ZN2v87Isolate10GetCurrentEv", "V8's allocator"},
                                   {"luaJIT_setmode", "LuaJIT's allocator"},
                                   {"GC_malloc", "the Boehm collector"},
                                   {"scalable_malloc", "oneTBB's allocator"},
                                   {"rpmalloc", "rpmalloc"}});

template <class Row, std::size_t Count>
const Row* row_named(const std::array<Row, Count>& rows, std::string_view name) {
  const auto found = std::ranges::find(rows, name, &Row::first);
  return found != rows.end() ? &*found : nullptr;
}

// The forms with a placement address allocate nothing.
std::optional<AllocatorCall> call_of_operator(std::string_view symbol) {
  const auto is_usual_form = [](std::string_view parameters) {
    return parameters.empty() || parameters == "m" || parameters.ends_with("nothrow_t") ||
           parameters.ends_with("align_val_t");
  };
  if ((symbol.starts_with("_Znwm") || symbol.starts_with("_Znam")) && is_usual_form(symbol.substr(5)))
    return AllocatorCall::Malloc;
  if ((symbol.starts_with("_ZdlPv") || symbol.starts_with("_ZdaPv")) && is_usual_form(symbol.substr(6)))
    return AllocatorCall::Free;
  return std::nullopt;
}

// With those of the functions that it ends by jumping to. A jump through a pointer mostly leads to another
// probed function. Where it does not, the probes notice that the call never returned.
bool add_returns(const BinaryFile& binary, CodeRange function, std::set<ModuleAddress>& returns) {
  std::vector<CodeRange> functions{function};
  for (std::size_t i = 0; i < functions.size(); ++i) {
    const std::optional<FunctionExits> exits = binary.exits(functions[i]);
    if (!exits && i == 0) return false;
    if (!exits) continue;
    returns.insert(exits->returns.begin(), exits->returns.end());
    for (const ModuleAddress target : exits->tail_targets) {
      const auto callee = binary.function_starting_at(target);
      if (callee && functions.size() < kMostTailCallees && std::ranges::count(functions, *callee) == 0)
        functions.push_back(*callee);
    }
  }
  return true;
}

}  // namespace

BinaryAllocator find_allocator(const BinaryFile& binary, ModuleAddress code) {
  BinaryAllocator found;
  std::map<ModuleAddress, std::pair<CodeRange, AllocatorCall>> entries;
  bool has_allocator = false;
  binary.for_each_function([&](std::string_view symbol, CodeRange function) {
    const bool is_defined = function.size() > 0 && binary.is_code(function.begin);
    if (const auto* hidden = row_named(kHiddenAllocators, symbol); hidden != nullptr && is_defined)
      found.hidden = hidden->second;
    const bool is_malloc = symbol == "malloc";
    for (const auto& [prefix, allocator] : kAllocatorPrefixes) {
      if (!symbol.starts_with(prefix)) continue;
      symbol.remove_prefix(prefix.size());
      if (symbol == "malloc" || symbol == "malloc_aligned") found.called_directly = allocator;
      break;
    }
    if (!is_defined) return;
    found.defines_malloc = found.defines_malloc || is_malloc;
    has_allocator = has_allocator || symbol == "malloc" || symbol == "malloc_aligned";
    const NamedCall* named = row_named(kAllocatorCalls, symbol);
    if (const auto call = named != nullptr ? named->second : call_of_operator(symbol))
      entries[function.begin] = {function, *call};
  });
  if (found.defines_malloc) found.called_directly = {};
  if (binary.is_go(code)) found.hidden = kGoAllocator;
  // Any other operator new calls malloc.
  if (!has_allocator) return found;

  std::set<ModuleAddress> returns;
  for (const auto& [address, entry] : entries) {
    if (entry.second == AllocatorCall::Free || add_returns(binary, entry.first, returns)) {
      found.sites.push_back({address, entry.second});
    } else {
      found.has_unknown_returns = true;
    }
  }
  for (const ModuleAddress address : returns) {
    if (!entries.contains(address)) found.sites.push_back({address, AllocatorCall::Return});
  }
  return found;
}

}  // namespace rsvp
