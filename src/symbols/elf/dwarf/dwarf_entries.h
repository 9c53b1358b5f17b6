#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/range_index.h"

// Queries on one entry (DIE) of the debug data.
namespace rsvp {

// Entries that are nested deeper are ignored.
inline constexpr int kMaxEntryDepth = 256;

// These also look in the entry's abstract origin and declaration.
std::optional<Dwarf_Attribute> attribute_of(Dwarf_Die entry, unsigned name);
std::string_view text_attribute(Dwarf_Die entry, unsigned name);
std::optional<std::uint64_t> number_attribute(Dwarf_Die entry, unsigned name);

// What an inlined or out-of-line copy is a copy of; the entry itself if it is none.
Dwarf_Die abstract_origin_of(Dwarf_Die entry);

std::string_view linkage_name_of(Dwarf_Die function);

// With its namespaces, classes and enclosing functions, for a function that has no linkage name.
std::string qualified_name_of(Dwarf_Die function);

// Whether a range belongs to code that the linker kept. That of a discarded function starts at 0 or 1.
bool is_kept_code(CodeRange range);

// Not for entries of a split unit.
std::vector<CodeRange> code_ranges_of(Dwarf_Die entry);

// One descent through a tree of entries. It never steps back, so corrupt sibling links cannot make it visit
// a subtree twice, at every level.
class EntryWalk {
 public:
  template <class Visit>
  void for_each_child(Dwarf_Die parent, Visit visit) {
    Dwarf_Die child;
    if (depth_ >= kMaxEntryDepth || dwarf_child(&parent, &child) != 0) return;
    ++depth_;
    while (std::less<>{}(furthest_, child.addr)) {
      furthest_ = child.addr;
      visit(child);
      if (dwarf_siblingof(&child, &child) != 0) break;
    }
    --depth_;
  }

 private:
  void* furthest_ = nullptr;
  int depth_ = 0;
};

}  // namespace rsvp
