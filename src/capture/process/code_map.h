#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "base/flat_index.h"
#include "capture/process/modules.h"
#include "capture/unwind/code_lookup.h"
#include "platform/process/mapping.h"

namespace rsvp {

// Which code is where in the target at the moment of the sample being unwound, with a cache of its rules.
class CodeMap final : public CodeLookup {
 public:
  explicit CodeMap(Modules& modules) : modules_(modules) {}

  // Takes the place of whatever it overlaps.
  void add(const CodeMapping& mapping);
  // Adds those that overlap nothing. For a reading that may be newer than the sample.
  void fill_gaps(const std::vector<CodeMapping>& mappings);
  void replace_all(const std::vector<CodeMapping>& mappings);

  std::size_t size() const { return regions_.size(); }
  std::set<const LoadedModule*> mapped_modules() const;
  // Those of files, if they may have changed since the last call.
  std::optional<std::vector<CodeMapping>> take_changed_files();

  const CodeSite* site_at(CodeAddress address) override;
  std::optional<LoadedEhFrame> eh_frame_at(CodeAddress address) override;

 private:
  struct Region {
    CodeMapping mapping;
    LoadedModule* module = nullptr;
    std::optional<std::uint64_t> load_bias;
  };
  using Regions = std::map<Address, Region>;  // by their ends

  Region* ready_region_at(Address address);
  bool overlaps_any(const Range<Address>& range) const;

  Modules& modules_;
  Regions regions_;
  FlatIndex<CodeSite> sites_;
  bool files_changed_ = false;
};

// Whether two readings of the mappings show different code at some address.
bool has_replaced_code(const std::vector<CodeMapping>& before, const std::vector<CodeMapping>& after);

// What can be relied on for samples taken between two readings of the mappings: all that either shows, except
// where they show different code at the same address.
std::vector<CodeMapping> mappings_between(const std::vector<CodeMapping>& before,
                                          const std::vector<CodeMapping>& after);

}  // namespace rsvp
