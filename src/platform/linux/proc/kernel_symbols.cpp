#include "platform/sources/kernel_symbols.h"

#include <algorithm>

#include "platform/linux/proc/procfs.h"

namespace rsvp {
namespace {

// The list gives no sizes. Further from a symbol than this lies code that it does not know.
constexpr std::uint64_t kLargestKernelFunction = 128U << 10U;

}  // namespace

std::vector<KernelModule> loaded_kernel_modules() {
  return parse_kernel_modules(procfs::read("/proc/modules"));
}

// "ext4 1114112 1 - Live 0xffffffffc0a00000 (E)"
std::vector<KernelModule> parse_kernel_modules(std::string_view listing) {
  std::vector<KernelModule> modules;
  while (!listing.empty()) {
    std::string_view line = procfs::take_until(listing, '\n');
    const std::string_view name = take_word(line);
    const std::uint64_t size = procfs::to_number(take_word(line));
    const std::size_t at = line.find(" 0x");
    if (at == std::string_view::npos) continue;
    const Address begin{procfs::to_number(line.substr(at + 3, 16), 16)};
    if (begin.value != 0) modules.push_back({std::string(name), {begin, begin + size}});
  }
  std::ranges::sort(modules, {}, [](const KernelModule& module) { return module.range.begin; });
  return modules;
}

KernelSymbols KernelSymbols::of_running_kernel() {
  return KernelSymbols(procfs::read("/proc/kallsyms"));
}

// "ffffffffc0a01230 t ext4_map_blocks.cold\t[ext4]"
KernelSymbols::KernelSymbols(std::string_view listing) {
  constexpr std::size_t kDigits = 16;
  while (!listing.empty()) {
    const std::string_view line = procfs::take_until(listing, '\n');
    if (line.size() <= kDigits + 3) continue;
    const char type = line[kDigits + 1];
    std::string_view name = line.substr(kDigits + 3);
    // A prefix symbol marks the padding before a function.
    if ((type != 't' && type != 'T' && type != 'w' && type != 'W') || name.starts_with("__pfx_")) continue;
    const Address start{procfs::to_number(line.substr(0, kDigits), 16)};
    if (start.value == 0) continue;
    name = name.substr(0, std::min(name.find('\t'), name.find('.', 1)));
    symbols_.push_back(
        {start, static_cast<std::uint32_t>(names_.size()), static_cast<std::uint32_t>(name.size())});
    names_ += name;
  }
  // Only the modules' are out of order.
  const auto is_lower = [](const Symbol& a, const Symbol& b) { return a.start.value < b.start.value; };
  const auto unsorted = std::is_sorted_until(symbols_.begin(), symbols_.end(), is_lower);
  std::stable_sort(unsorted, symbols_.end(), is_lower);
  std::inplace_merge(symbols_.begin(), unsorted, symbols_.end(), is_lower);
}

std::string_view KernelSymbols::function_at(Address address) const {
  const auto next = std::ranges::upper_bound(symbols_, address, {}, &Symbol::start);
  if (next == symbols_.begin()) return {};
  const Symbol& symbol = *std::prev(next);
  if (address - symbol.start > kLargestKernelFunction) return {};
  return std::string_view(names_).substr(symbol.name_offset, symbol.name_length);
}

}  // namespace rsvp
