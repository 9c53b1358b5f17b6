#include "capture/heap/allocators.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>

namespace rsvp {
namespace {

using NamedCall = std::pair<std::string_view, AllocatorCall>;
using NamedAllocator = std::pair<std::string_view, std::string_view>;

constexpr std::size_t kMostAllocatorFunctions = 256;

constexpr auto kAllocatorCalls = std::to_array<NamedCall>({{"malloc", AllocatorCall::Malloc},
                                                           {"valloc", AllocatorCall::Malloc},
                                                           {"pvalloc", AllocatorCall::Malloc},
                                                           {"mallocx", AllocatorCall::Malloc},
                                                           {"zalloc", AllocatorCall::Malloc},
                                                           {"malloc_aligned", AllocatorCall::Malloc},
                                                           {"zalloc_aligned", AllocatorCall::Malloc},
                                                           {"calloc", AllocatorCall::Calloc},
                                                           {"realloc", AllocatorCall::Realloc},
                                                           {"reallocarray", AllocatorCall::ReallocArray},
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

// Finds the places where an allocator's calls end. Many end by jumping to another function, whose returns are
// then theirs. A jump that cannot be followed is rare, and the probes notice that such a call never returned.
class ReturnFinder {
 public:
  explicit ReturnFinder(const BinaryFile& binary) : binary_(binary) {}

  // False if the function's own code is not understood.
  bool add(CodeRange function) {
    if (const auto known = is_understood_.find(function.begin); known != is_understood_.end())
      return known->second;
    const std::optional<FunctionExits> exits = binary_.exits(function);
    is_understood_[function.begin] = exits.has_value();
    if (!exits) return false;
    for (const ModuleAddress address : exits->returns) found_[address] = AllocatorCall::Return;
    for (const auto& [jump, target] : exits->sure_tail_calls) {
      if (symbol_of_stub(target).ends_with("memset")) found_[jump] = AllocatorCall::ReturnThroughMemset;
    }
    for (const ModuleAddress target : exits->tail_targets) {
      if (const auto callee =
              is_understood_.size() < kMostAllocatorFunctions ? callee_at(target) : std::nullopt)
        add(*callee);
    }
    return true;
  }

  const std::map<ModuleAddress, AllocatorCall>& found() const { return found_; }

 private:
  const std::string& symbol_of_stub(ModuleAddress target) {
    const auto [known, is_new] = stubs_.try_emplace(target);
    if (is_new) known->second = binary_.symbol_of_stub(target);
    return known->second;
  }

  // A library calls even its own functions through stubs.
  std::optional<CodeRange> callee_at(ModuleAddress target) {
    const std::string& wanted = symbol_of_stub(target);
    if (wanted.empty()) return binary_.function_starting_at(target);
    std::optional<CodeRange> callee;
    binary_.for_each_function([&](std::string_view symbol, CodeRange code) {
      if (symbol == wanted && code.size() > 0 && !wanted.ends_with("memset")) callee = code;
    });
    return callee;
  }

  const BinaryFile& binary_;
  std::map<ModuleAddress, bool> is_understood_;
  std::map<ModuleAddress, std::string> stubs_;
  std::map<ModuleAddress, AllocatorCall> found_;
};

}  // namespace

BinaryAllocator find_allocator(const BinaryFile& binary, ModuleAddress code) {
  BinaryAllocator found;
  std::map<ModuleAddress, std::pair<CodeRange, AllocatorCall>> entries;
  bool defines_malloc = false;
  bool has_allocator = false;  // under that name or another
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
    defines_malloc = defines_malloc || is_malloc;
    has_allocator = has_allocator || symbol == "malloc" || symbol == "malloc_aligned";
    const NamedCall* named = row_named(kAllocatorCalls, symbol);
    if (const auto call = named != nullptr ? named->second : call_of_operator(symbol))
      entries[function.begin] = {function, *call};
  });
  if (defines_malloc) found.called_directly = {};
  if (binary.is_go(code)) found.hidden = kGoAllocator;
  // Any other operator new calls malloc.
  if (!has_allocator) return found;

  ReturnFinder returns(binary);
  for (const auto& [address, entry] : entries) {
    if (entry.second == AllocatorCall::Free || returns.add(entry.first)) {
      const ModuleAddress place = binary.cheapest_entry(entry.first);
      found.sites.push_back({place, entry.second, binary.is_emulated(place)});
    } else {
      found.has_unknown_returns = true;
    }
  }
  for (const auto& [address, call] : returns.found()) {
    if (std::ranges::count(found.sites, address, &BinaryAllocator::Site::address) == 0)
      found.sites.push_back({address, call, binary.is_emulated(address)});
  }
  return found;
}

}  // namespace rsvp
