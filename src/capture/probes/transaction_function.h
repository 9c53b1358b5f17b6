#pragma once

#include <optional>
#include <set>
#include <vector>

#include "capture/probes/call_matcher.h"
#include "capture/probes/named_function.h"

namespace rsvp {

// Each call is a transaction. A return probe would rewrite the return address, which breaks exceptions and
// fibers. So this probes the function's own exits and, where those are not enough, its return sites.
//
// After a tail call, the end can be seen at the return site, or at the returns of the function that was
// jumped to. Other code may pass either place too often to watch it, and then the other is used. If neither
// can be, the call is timed up to the jump.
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
    bool is_too_frequent = false;
  };

  void find_catch(const SharedBinary& binary);
  void find_exits();
  bool find_callee_returns(const LoadedBinary& binary, FunctionExits exits);
  void find_direct_callers();
  bool plan_exits(ProbePlan& plan, std::size_t capacity, std::size_t kept_free);
  bool prefers_callees();
  void begin(const ProbeRecord& hit, const CallIdentity& call);
  void jump_out(const ProbeRecord& hit, const CallIdentity& call);
  CallMatcher::Watched watched_for(const CallIdentity& call) const;
  void forget_probe(Timestamp time, Address address);
  void abandon_calls(Timestamp time);
  void locate_entries();
  void announce(Timestamp time);
  std::optional<LocationId> location_of(CodeAddress address);
  void note_return_site(Address address);
  void plan_return_sites(ProbePlan& plan, std::size_t capacity);
  void handle_hit(const ProbeRecord& hit);
  void end(const ProbeRecord& hit, Address slot);
  TransactionKey key_of(Address slot) const;
  bool is_too_frequent(Address return_site);
  bool is_own(Address address) const;
  std::vector<ReturnSite>::iterator find_return_site(Address address);

  const LoadedBinaries::List& binaries_;
  std::size_t number_;
  std::size_t later_;
  std::optional<std::map<Address, Exit>> exits_;  // of all copies; nothing unless all are known
  // Of the functions that it jumps to. Empty unless all are known, and none is hit too often.
  std::map<Address, ProbeSite> callee_returns_;
  std::vector<ReturnSite> return_sites_;    // those seen in use come first
  std::optional<bool> is_called_directly_;  // as far as is known; nothing until callers have been sought
  bool has_unwatchable_end_ = false;        // a return site or a callee was hit too often
  bool watches_return_sites_ = false;
  // Where C++ begins each catch block. One may end by jumping to a return site, which looks like a return.
  std::map<Address, SharedBinary> catches_;
  std::set<Address> watched_;
  CallMatcher calls_;
  FunctionWatched announced_{.name = name(), .process = context_.id};
};

}  // namespace rsvp
