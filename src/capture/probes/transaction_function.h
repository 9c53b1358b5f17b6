#pragma once

#include <optional>
#include <set>
#include <vector>

#include "capture/probes/call_matcher.h"
#include "capture/probes/named_function.h"

namespace rsvp {

// Each call is a transaction. A return probe would rewrite the return address, which breaks exceptions and
// fibers. So this probes the function's own exits and, where those are not enough, its return sites.
class TransactionFunction final : public NamedFunction {
 public:
  // `number` keeps its keys apart from other functions'. `later` is how many are planned after this one.
  TransactionFunction(ProcessContext& context, const LoadedBinaries::List& binaries, std::string name,
                      std::size_t number, std::size_t later);

  void load(const SharedBinary& binary) override;
  void unload(const SharedBinary& binary) override;
  void plan(ProbePlan& plan, Timestamp now) override;
  void plan_extras(ProbePlan& plan) override;
  void handle(const ProbeRecord& record) override;
  void drop_too_frequent(const ProbeRecord& hit) override;

 private:
  struct Exit {
    ProbeSite site;
    bool is_return = false;  // or else a tail jump
  };
  struct ReturnSite {
    ProbeSite site;
    SharedBinary binary;  // null for generated code
    bool was_seen = false;
  };

  void find_catch(const SharedBinary& binary);
  void find_exits();
  void find_direct_callers();
  void note_return_site(Address address);
  void plan_return_sites(ProbePlan& plan, std::size_t capacity);
  void handle_hit(const ProbeRecord& hit);
  void end(const ProbeRecord& hit, Address slot);
  TransactionKey key_of(Address slot) const;
  bool uses(Address address) const;
  std::vector<ReturnSite>::iterator find_return_site(Address address);

  const LoadedBinaries::List& binaries_;
  std::size_t number_;
  std::size_t later_;
  std::optional<std::map<Address, Exit>> exits_;  // of all copies; nothing unless all are known
  std::vector<ReturnSite> return_sites_;          // those seen in use come first
  bool has_direct_callers_ = false;
  bool watches_return_sites_ = false;
  // Where C++ begins each catch block. One may end by jumping to a return site, which looks like a return.
  std::map<Address, SharedBinary> catches_;
  std::set<Address> watched_;
  CallMatcher calls_;
};

}  // namespace rsvp
