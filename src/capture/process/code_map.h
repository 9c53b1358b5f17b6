#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "base/flat_index.h"
#include "capture/process/jit_rules.h"
#include "capture/process/modules.h"
#include "capture/unwind/code_lookup.h"
#include "platform/process/mapping.h"

namespace rsvp {

// Which code is where in the target at the moment of the sample being unwound, with a cache of its rules.
class CodeMap final : public CodeLookup {
 public:
  CodeMap(const Process& process, Modules& modules) : process_(process), modules_(modules) {}

  // Replaces whatever it overlaps.
  const LoadedModule& add(const CodeMapping& mapping, std::optional<Timestamp> mapped_at = {});
  // The code of a process that has just forked this one.
  void copy_from(const CodeMap& parent);

  // For a sampler that does not see a library being loaded again. The samples to come are from after `since`.
  void reopen_overwritten(Timestamp since);
  // The next stack is from this time.
  void pass_time(Timestamp time);
  // Adds those that overlap nothing. For a reading that may be newer than the sample.
  void fill_gaps(const std::vector<CodeMapping>& mappings);
  void replace_all(std::span<const CodeMapping> mappings);

  std::size_t size() const { return regions_.size(); }
  // The file mappings, if they may have changed since the last call.
  std::optional<std::vector<CodeMapping>> take_changed_files();

  const CodeSite* site_at(CodeAddress address) override;
  std::optional<LoadedEhFrame> eh_frame_at(CodeAddress address) override;
  ReturnAddress judge(Address word) override;
  std::optional<Address> return_address_of_switch(CodeAddress in_switch, CodeAddress callee,
                                                  Address return_to_outer) override;

 private:
  struct Region {
    CodeMapping mapping;
    SharedModule module;
    std::optional<std::uint64_t> load_bias;
  };
  using Regions = std::map<Address, Region>;  // by their ends

  Region* ready_region_at(Address address);
  bool adopt_original(Region& region, Address address);
  void note_if_overwritten(const LoadedModule& module);
  void forget_sites();
  bool overlaps_any(const Range<Address>& range) const;

  const Process& process_;
  Modules& modules_;
  Regions regions_;
  FlatIndex<CodeSite> sites_;
  JitRules jit_rules_{process_};
  std::vector<Range<Address>> outside_binaries_;  // so that a JIT's many regions are not each looked into
  bool files_changed_ = false;
  std::optional<Timestamp> reopen_at_;
};

}  // namespace rsvp
