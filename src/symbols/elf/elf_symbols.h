#pragma once

#include <elf.h>

#include "symbols/byte_reader.h"

namespace rsvp {

// Visits a symbol table, for a caller that reads the names. It prefetches them, as they are scattered.
template <class Visit>
void for_each_symbol(Bytes symbols, Bytes strings, Visit visit) {
  std::uint64_t ahead = 12 * sizeof(Elf64_Sym);
  for_each_record<Elf64_Sym>(symbols, [&](const Elf64_Sym& symbol) {
    const Bytes name = slice(strings, value_at<Elf64_Sym>(symbols, ahead).st_name);
    __builtin_prefetch(name.data());
    __builtin_prefetch(slice(name, 64).data());
    ahead += sizeof(Elf64_Sym);
    visit(symbol);
  });
}

inline std::string_view unversioned_name(const Elf64_Sym& symbol, Bytes strings) {
  const std::string_view name = string_at(strings, symbol.st_name);
  return name.substr(0, name.find('@'));
}

}  // namespace rsvp
