#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "model/warning.h"
#include "platform/files/files.h"
#include "symbols/macho/atos.h"

namespace rsvp {

// Lines and inlined functions, from a binary's dSYM or the object files that it was linked from. Starting
// atos costs far more than an address does, so addresses are gathered and asked about together.
class MachOLines {
 public:
  MachOLines(const MachOFile& binary, std::string path, FileTree tree, std::string atos)
      : binary_(binary), path_(std::move(path)), tree_(std::move(tree)), atos_(std::move(atos)) {}

  // Call once. Returns the dSYM, if there is one.
  const MachOFile* find_debug_data();

  // Null until an answer has been fetched.
  const AtosChain* chain_at(ModuleAddress address);

  // Runs atos for the addresses that had none. Returns those that now have lines.
  std::vector<ModuleAddress> fetch();

  std::vector<Warning> take_warnings() { return std::exchange(warnings_, {}); }

 private:
  void fetch_batch(std::span<const ModuleAddress> addresses);
  bool source_is_same_build() const;
  void give_up(const std::string& why);

  const MachOFile& binary_;
  std::string path_;
  FileTree tree_;
  std::string atos_;
  std::optional<MappedFile> dsym_bytes_;
  std::optional<MachOFile> dsym_;
  std::string source_;  // what atos is given
  bool has_nothing_to_ask_ = false;
  std::set<ModuleAddress> wanted_;
  std::map<ModuleAddress, AtosChain> chains_;
  std::vector<Warning> warnings_;
};

}  // namespace rsvp
