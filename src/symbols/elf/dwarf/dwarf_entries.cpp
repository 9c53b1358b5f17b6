#include "symbols/elf/dwarf/dwarf_entries.h"

#include <cstring>

#include "symbols/byte_reader.h"
#include "symbols/demangle/symbol_name.h"

namespace rsvp {
namespace {

constexpr int kMaxReferenceHops = 16;
constexpr std::string_view kLambda = "{lambda}";

std::optional<Dwarf_Die> referred_entry(Dwarf_Die entry, unsigned name) {
  Dwarf_Attribute attribute;
  if (dwarf_attr(&entry, name, &attribute) == nullptr) return std::nullopt;
  // libdw may look for DWARF 5's references to a shared file in the entry's own file. The older GNU form
  // means the same, and has the size of the unit's offsets.
  if (attribute.form == DW_FORM_ref_sup4 || attribute.form == DW_FORM_ref_sup8) {
    std::uint8_t offset_size = 0;
    dwarf_cu_info(attribute.cu, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, &offset_size);
    if (attribute.form == DW_FORM_ref_sup4 && offset_size != 4) return std::nullopt;
    attribute.form = DW_FORM_GNU_ref_alt;
  }
  Dwarf_Die target;
  return dwarf_formref_die(&attribute, &target) != nullptr ? std::optional(target) : std::nullopt;
}

Dwarf_Die follow_references(Dwarf_Die entry, unsigned name) {
  for (int hop = 0; hop < kMaxReferenceHops; ++hop) {
    const auto target = referred_entry(entry, name);
    if (!target) break;
    entry = *target;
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

std::optional<Dwarf_Attribute> attribute_of(Dwarf_Die entry, unsigned name) {
  for (int hop = 0; hop < kMaxReferenceHops; ++hop) {
    if (Dwarf_Attribute attribute; dwarf_attr(&entry, name, &attribute) != nullptr) return attribute;
    auto next = referred_entry(entry, DW_AT_abstract_origin);
    if (!next) next = referred_entry(entry, DW_AT_specification);
    if (!next) break;
    entry = *next;
  }
  return std::nullopt;
}

std::string_view text_attribute(Dwarf_Die entry, unsigned name) {
  auto attribute = attribute_of(entry, name);
  const char* text = attribute ? dwarf_formstring(&*attribute) : nullptr;
  return text == nullptr ? std::string_view{} : std::string_view(text, strnlen(text, kMaxNameBytes));
}

std::optional<std::uint64_t> number_attribute(Dwarf_Die entry, unsigned name) {
  auto attribute = attribute_of(entry, name);
  Dwarf_Word value = 0;
  if (!attribute || dwarf_formudata(&*attribute, &value) != 0) return std::nullopt;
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
