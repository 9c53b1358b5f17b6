#include "capture/sources/layout_reader.h"

#include <algorithm>

namespace rsvp {
namespace {

bool is_contradicted(const CodeMapping& mapping, const std::vector<CodeMapping>& by_address) {
  auto other = std::ranges::upper_bound(by_address, mapping.range.begin, {},
                                        [](const CodeMapping& m) { return m.range.end; });
  for (; other != by_address.end() && other->range.overlaps(mapping.range); ++other) {
    if (!other->agrees_with(mapping)) return true;
  }
  return false;
}

}  // namespace

MemoryLayout LayoutReader::read() {
  read_at_ = clock_.now();
  const Duration before = clock_.cpu_time();
  MemoryLayout layout = process_.memory_layout();
  const Duration cost = clock_.cpu_time() - before;
  due_at_ = read_at_ + cost * (cost < std::chrono::milliseconds(2) ? 100 : 200);
  return layout;
}

bool has_replaced_code(const std::vector<CodeMapping>& before, const std::vector<CodeMapping>& after) {
  return std::ranges::any_of(before, [&](const CodeMapping& old) { return is_contradicted(old, after); });
}

std::vector<CodeMapping> mappings_between(const std::vector<CodeMapping>& before,
                                          const std::vector<CodeMapping>& after) {
  std::vector<CodeMapping> reliable;
  for (const CodeMapping& mapping : before) {
    if (!is_contradicted(mapping, after)) reliable.push_back(mapping);
  }
  for (const CodeMapping& mapping : after) {
    const auto same = std::ranges::lower_bound(before, mapping.range.begin, {},
                                               [](const CodeMapping& m) { return m.range.begin; });
    if ((same == before.end() || *same != mapping) && !is_contradicted(mapping, before))
      reliable.push_back(mapping);
  }
  return reliable;
}

}  // namespace rsvp
