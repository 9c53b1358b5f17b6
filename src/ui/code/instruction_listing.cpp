#include <algorithm>

#include "ui/code/code_store.h"

namespace rsvp::ui {
namespace {

class InstructionLister {
 public:
  InstructionLister(const Snapshot& snapshot, FunctionId function, CodeStore& store, CodeListing& listing)
      : snapshot_(snapshot),
        function_(function),
        module_(snapshot[snapshot[listing.host].module]),
        store_(store),
        listing_(listing) {}

  // Returns the costs that lie in none of the instructions.
  std::vector<AddressCost> add_instructions(const Disassembly& code, std::span<const AddressCost> costs) {
    std::vector<AddressCost> outside;
    std::size_t next_part = 0;
    for (std::size_t index = 0; index < code.instructions.size(); ++index) {
      const Instruction& instruction = code.instructions[index];
      CodeRow row{.kind = CodeRow::Kind::Instruction,
                  .address = instruction.address,
                  .instruction = Id<Instruction>::at(index)};
      for (; next_part < code.parts.size() && code.parts[next_part].range.begin <= row.address; ++next_part) {
        if (code.parts.size() == 1 || !code.parts[next_part].range.contains(row.address)) continue;
        listing_.rows.push_back({.kind = CodeRow::Kind::Heading,
                                 .address = row.address,
                                 .text = snapshot_[listing_.host].name + code.parts[next_part].suffix});
      }
      for (; !costs.empty() && costs.front().address < row.address + instruction.size;
           costs = costs.subspan(1)) {
        if (instruction.holds(costs.front().address)) {
          row.cost += costs.front().cost;
        } else {
          outside.push_back(costs.front());
        }
      }
      describe(row, code, code.origins[instruction.origin]);
      listing_.rows.push_back(std::move(row));
    }
    outside.insert(outside.end(), costs.begin(), costs.end());
    return outside;
  }

  void add_addresses(std::span<const AddressCost> costs) {
    if (!costs.empty() && !listing_.rows.empty())
      listing_.rows.push_back({.kind = CodeRow::Kind::Heading, .text = "outside these instructions"});
    for (const AddressCost& place : costs) {
      const std::vector<SourceFrame>& frames = snapshot_[place.location].frames;
      const auto own = std::ranges::find(frames, function_, &SourceFrame::function);
      CodeRow row{.kind = CodeRow::Kind::Address, .address = place.address, .cost = place.cost};
      if (own->file) add_origin(row, snapshot_[own->file], own->line);
      if (frames.back().function != function_) row.text = snapshot_[frames.back().function].name;
      listing_.rows.push_back(std::move(row));
    }
  }

 private:
  // The lines are the function's own. Code that is inlined into it goes by its name.
  void describe(CodeRow& row, const Disassembly& code, const CodeOrigin& origin) {
    if (origin.empty()) return;
    auto own = origin.begin();
    if (function_ != listing_.host) {
      own = std::ranges::find(origin, snapshot_[function_].name, &OriginFrame::function);
      row.is_foreign = own == origin.end() && row.cost.total() == Tally{};
      if (own == origin.end()) own = origin.begin();
    }
    if (own->line != 0) add_origin(row, code.files[own->file], own->line);
    if (own + 1 != origin.end()) row.text = origin.back().function;
  }

  void add_origin(const CodeRow& next, const std::string& path, std::uint32_t line) {
    if (&path == last_path_ && line == last_line_) return;
    last_path_ = &path;
    last_line_ = line;
    const CodeRow row{.kind = CodeRow::Kind::Origin,
                      .is_foreign = next.is_foreign,
                      .indent = UINT16_MAX,
                      .file = store_.list_file(listing_, path, module_),
                      .line = line,
                      .address = next.address,
                      .instruction = next.instruction};
    if (row.file) listing_.rows.push_back(row);
  }

  const Snapshot& snapshot_;
  FunctionId function_;
  const Module& module_;
  CodeStore& store_;
  CodeListing& listing_;
  const std::string* last_path_ = nullptr;
  std::uint32_t last_line_ = 0;
};

std::vector<ModuleAddress> hottest_first(std::vector<AddressCost> costs) {
  std::ranges::stable_sort(costs, std::greater{},
                           [](const AddressCost& place) { return place.cost.total().weight; });
  std::vector<ModuleAddress> addresses(costs.size());
  std::ranges::transform(costs, addresses.begin(), &AddressCost::address);
  return addresses;
}

}  // namespace

CodeListing make_instruction_listing(const Snapshot& snapshot, const Profile& profile, FunctionId function,
                                     CodeStore& store) {
  std::vector<SiteTally> sites = sites_of(snapshot, profile, function);
  CodeListing listing{.host = hottest_host(snapshot, sites)};
  for (const SiteTally& site : sites) listing.total += site.tally;
  if (!listing.host) return listing;
  if (!snapshot[listing.host].module) {
    listing.warnings.push_back(snapshot[function].name + " stands for no code, so it has no instructions.");
    return listing;
  }

  CodeRow elsewhere{.kind = CodeRow::Kind::Rest, .text = "in copies within other functions"};
  std::erase_if(sites, [&](const SiteTally& site) {
    if (snapshot[site.location].frames.front().function == listing.host) return false;
    (site.real_callee ? elsewhere.cost.calls : elsewhere.cost.own) += site.tally;
    return true;
  });
  std::vector<AddressCost> costs = costs_by_address(snapshot, sites);
  listing.decoded = store.code(snapshot, listing.host, hottest_first(costs));
  listing.is_reading = !listing.decoded;

  InstructionLister lister(snapshot, function, store, listing);
  if (listing.decoded) {
    const Disassembly& code = *listing.decoded->code;
    if (!code.warning.empty()) listing.warnings.push_back(code.warning);
    costs = lister.add_instructions(code, costs);
  }
  lister.add_addresses(costs);
  for (const CodeRow& row : listing.rows) listing.last_address = std::max(listing.last_address, row.address);
  if (elsewhere.cost.total() != Tally{}) listing.rows.push_back(std::move(elsewhere));
  return listing;
}

}  // namespace rsvp::ui
