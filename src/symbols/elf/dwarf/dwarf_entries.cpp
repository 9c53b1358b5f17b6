#include "symbols/elf/dwarf/dwarf_entries.h"

#include <cstring>

#include "symbols/byte_reader.h"
#include "symbols/demangle/symbol_name.h"

namespace rsvp {
namespace {

constexpr int kMaxReferenceHops = 16;
constexpr std::string_view kLambda = "{lambda}";

Dwarf_Die follow_references(Dwarf_Die entry, unsigned name) {
  for (int hop = 0; hop < kMaxReferenceHops; ++hop) {
    Dwarf_Attribute attribute;
    Dwarf_Die target;
    if (dwarf_formref_die(dwarf_attr(&entry, name, &attribute), &target) == nullptr) break;
    entry = target;
  }
  return entry;
}

// DIEs have no parent links, but are stored in preorder: at each level, descend into the last child that
// starts at or before the entry.
std::vector<Dwarf_Die> scopes_around(Dwarf_Die entry, Dwarf_Die scope) {
  std::vector<Dwarf_Die> scopes;
  while (scopes.size() < kMaxEntryDepth) {
    Dwarf_Die next;
    if (dwarf_child(&scope, &next) != 0) break;
    do {
      scope = next;
    } while (dwarf_siblingof(&scope, &next) == 0 && next.addr <= entry.addr);
    if (scope.addr == entry.addr) return scopes;
    scopes.push_back(scope);
  }
  return {};
}

bool has_scoped_names(Dwarf_Die unit) {
  const int language = dwarf_srclang(&unit);
  return language != DW_LANG_C89 && language != DW_LANG_C && language != DW_LANG_C99 &&
         language != DW_LANG_C11 && language != DW_LANG_Go;
}

std::string_view name_of_scope(Dwarf_Die scope, std::string_view member) {
  const std::string_view name = text_attribute(scope, DW_AT_name);
  if (!name.empty()) return name;
  if (dwarf_tag(&scope) == DW_TAG_namespace) return "(anonymous namespace)";
  return member.starts_with("operator()") || member.ends_with(kLambda) ? kLambda : "{unnamed type}";
}

std::string qualify(Dwarf_Die function, int hops_left) {
  Dwarf_Die declaration = follow_references(abstract_origin_of(function), DW_AT_specification);
  std::string name(text_attribute(function, DW_AT_name));
  // What gcc calls a lambda's constructor and destructor would be taken for template arguments.
  if (name == "<lambda>" || name == "~<lambda>") name.replace(name.find('<'), name.size(), kLambda);
  Dwarf_Die unit;
  if (name.empty() || hops_left == 0 || dwarf_diecu(&declaration, &unit, nullptr, nullptr) == nullptr ||
      !has_scoped_names(unit)) {
    return name;
  }
  for (auto scopes = scopes_around(declaration, unit); !scopes.empty(); scopes.pop_back()) {
    Dwarf_Die scope = scopes.back();
    if (name.size() > kMaxNameBytes) break;
    if (dwarf_tag(&scope) == DW_TAG_lexical_block) continue;
    if (dwarf_tag(&scope) == DW_TAG_subprogram) {
      const std::string_view symbol = linkage_name_of(scope);
      return (symbol.empty() ? qualify(scope, hops_left - 1) : name_of_symbol(symbol).name) + "::" + name;
    }
    name.insert(0, std::string(name_of_scope(scope, name)) + "::");
  }
  return name;
}

}  // namespace

std::string_view text_attribute(Dwarf_Die entry, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr_integrate(&entry, name, &attribute));
  return text == nullptr ? std::string_view{} : std::string_view(text, strnlen(text, kMaxNameBytes));
}

std::optional<std::uint64_t> number_attribute(Dwarf_Die entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  if (dwarf_formudata(dwarf_attr_integrate(&entry, name, &attribute), &value) != 0) return std::nullopt;
  return value;
}

Dwarf_Die abstract_origin_of(Dwarf_Die entry) {
  return follow_references(entry, DW_AT_abstract_origin);
}

std::string_view linkage_name_of(Dwarf_Die function) {
  const std::string_view name = text_attribute(function, DW_AT_linkage_name);
  return name.empty() ? text_attribute(function, DW_AT_MIPS_linkage_name) : name;
}

std::string qualified_name_of(Dwarf_Die function) {
  return qualify(function, kMaxReferenceHops);
}

bool is_kept_code(CodeRange range) {
  return range.begin.value > 1 && range.begin < range.end;
}

std::vector<CodeRange> code_ranges_of(Dwarf_Die entry) {
  std::vector<CodeRange> ranges;
  Dwarf_Addr base = 0;
  CodeRange range;
  for (std::ptrdiff_t next = 0;
       (next = dwarf_ranges(&entry, next, &base, &range.begin.value, &range.end.value)) > 0;) {
    if (is_kept_code(range)) ranges.push_back(range);
  }
  return ranges;
}

}  // namespace rsvp
