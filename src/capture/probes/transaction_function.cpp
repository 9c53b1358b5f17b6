#include "capture/probes/transaction_function.h"

#include <algorithm>

#include "platform/system.h"
#include "symbols/byte_reader.h"

namespace rsvp {
namespace {

constexpr std::size_t kMaxReturnSites = 16;
constexpr std::size_t kMaxTailCallees = 8;

}  // namespace

TransactionFunction::TransactionFunction(ProcessContext& context, const LoadedBinaries::List& binaries,
                                         std::string name, std::size_t number, std::size_t later)
    : NamedFunction(context, std::move(name), "--transaction"),
      binaries_(binaries),
      number_(number),
      later_(later) {}

void TransactionFunction::load(const SharedBinary& binary) {
  NamedFunction::load(binary);
  find_catch(binary);
  if (std::ranges::any_of(copies(), [&](const auto& entry) { return entry.second.binary == binary; }))
    find_exits();
}

void TransactionFunction::unload(const SharedBinary& binary) {
  const std::size_t before = copies().size();
  NamedFunction::unload(binary);
  std::erase_if(return_sites_, [&](const ReturnSite& place) { return place.binary == binary; });
  std::erase_if(catches_, [&](const auto& entry) { return entry.second == binary; });
  if (copies().size() != before) find_exits();
}

void TransactionFunction::find_catch(const SharedBinary& binary) {
  binary->file->for_each_function([&](std::string_view symbol, CodeRange code) {
    if (symbol == "__cxa_begin_catch" && code.begin.value != 0 && binary->file->is_code(code.begin))
      catches_[binary->address_of(code.begin)] = binary;
  });
}

void TransactionFunction::find_exits() {
  calls_.clear();
  is_called_directly_.reset();
  exits_.emplace();
  callee_returns_.clear();
  announced_.entries.clear();
  locate_entries();

  bool knows_callees = true;
  for (const auto& [entry, copy] : copies()) {
    const LoadedBinary& binary = *copy.binary;
    if (binary.file->is_go(copy.code.begin)) return give_up("function_in_go");
    const auto found = binary.file->exits(copy.code);
    if (!found) exits_.reset();
    if (!found) continue;
    if (found->loops_to_entry) return give_up("function_loops_to_entry");
    const auto add = [&](ModuleAddress exit, bool is_return) {
      if (exits_) (*exits_)[binary.address_of(exit)] = {site_in(binary, binary.address_of(exit)), is_return};
    };
    for (const ModuleAddress exit : found->returns) add(exit, true);
    for (const ModuleAddress exit : found->tail_jumps) add(exit, false);
    knows_callees = knows_callees && find_callee_returns(binary, *found);
  }
  if (!exits_ || !knows_callees) callee_returns_.clear();
}

// Follows tail calls, and theirs in turn. False at one that goes through a pointer, as into another binary.
bool TransactionFunction::find_callee_returns(const LoadedBinary& binary, FunctionExits exits) {
  std::vector<ModuleAddress> callees;
  for (std::size_t next = 0; exits.tail_targets.size() == exits.tail_jumps.size(); ++next) {
    for (const ModuleAddress target : exits.tail_targets) {
      if (std::ranges::count(callees, target) == 0) callees.push_back(target);
    }
    if (next == callees.size()) return true;
    const auto code =
        next < kMaxTailCallees ? binary.file->function_starting_at(callees[next]) : std::nullopt;
    auto found = code ? binary.file->exits(*code) : std::nullopt;
    if (!found) break;
    exits = std::move(*found);
    for (const ModuleAddress exit : exits.returns)
      callee_returns_[binary.address_of(exit)] = site_in(binary, binary.address_of(exit));
  }
  return false;
}

void TransactionFunction::plan(ProbePlan& plan, Timestamp /*now*/) {
  watches_return_sites_ = false;
  if (copies().empty()) return;
  if (announced_.entries.size() < copies().size()) locate_entries();
  const std::size_t left_for_others = plan.capacity() * later_ / (later_ + 1);
  if (!plan_entries(plan)) return;
  const auto capacity = [&] { return plan.capacity() - std::min(plan.capacity(), left_for_others); };

  const bool always_returns =
      exits_ && std::ranges::all_of(*exits_, [](const auto& entry) { return entry.second.is_return; });
  if (always_returns && plan_exits(plan, capacity(), 0)) return;
  if (prefers_callees() && plan_exits(plan, capacity(), callee_returns_.size()) &&
      std::ranges::all_of(callee_returns_,
                          [&](const auto& entry) { return plan.add(entry.second, ProbeKind::Breakpoint); }))
    return;
  const auto seen = static_cast<std::size_t>(std::ranges::count_if(
      return_sites_, [](const ReturnSite& place) { return place.was_seen && !place.is_too_frequent; }));
  if (!always_returns)
    plan_exits(plan, capacity(), std::max<std::size_t>(has_unwatchable_end_ ? 0 : 1, seen));
  watches_return_sites_ = true;
  plan_return_sites(plan, capacity());
}

bool TransactionFunction::plan_exits(ProbePlan& plan, std::size_t capacity, std::size_t kept_free) {
  return exits_ && exits_->size() + kept_free <= capacity &&
         std::ranges::all_of(
             *exits_, [&](const auto& entry) { return plan.add(entry.second.site, ProbeKind::Breakpoint); });
}

// A direct call has its return site to itself. One through a pointer shares it with all that is called there.
bool TransactionFunction::prefers_callees() {
  if (!is_called_directly_) find_direct_callers();
  return !callee_returns_.empty() && (has_unwatchable_end_ || !*is_called_directly_);
}

void TransactionFunction::plan_extras(ProbePlan& plan) {
  if (!watches_return_sites_) return;
  for (const auto& [address, binary] : catches_) plan.add(site_in(*binary, address), ProbeKind::Breakpoint);
}

void TransactionFunction::plan_return_sites(ProbePlan& plan, std::size_t capacity) {
  for (const ReturnSite& place : return_sites_) {
    if (place.is_too_frequent) continue;
    if (capacity > 0 && plan.add(place.site, ProbeKind::Breakpoint)) {
      --capacity;
    } else if (place.was_seen) {
      warn("function_returns_unwatched", advice_on_rights(own_rights(), ", or "));
    }
  }
}

// Other callers are learnt from their first calls, which then stay unfinished.
void TransactionFunction::find_direct_callers() {
  is_called_directly_ = false;
  for (const auto& [entry, copy] : copies()) {
    for (const ModuleAddress site : copy.binary->file->return_sites(copy.code.begin, kMaxReturnSites)) {
      is_called_directly_ = true;
      const Address address = copy.binary->address_of(site);
      if (return_sites_.size() < kMaxReturnSites && find_return_site(address) == return_sites_.end())
        return_sites_.push_back({site_in(*copy.binary, address), copy.binary});
    }
  }
}

void TransactionFunction::note_return_site(Address address) {
  auto place = find_return_site(address);
  if (place == return_sites_.end()) {
    if (is_called_directly_) is_called_directly_ = false;
    if (return_sites_.size() == kMaxReturnSites && return_sites_.back().was_seen) return;
    if (return_sites_.size() == kMaxReturnSites) return_sites_.pop_back();
    place = return_sites_.insert(return_sites_.end(), ReturnSite{{address}});
    for (const SharedBinary& binary : binaries_) {
      if (!binary->mapping.range.contains(address)) continue;
      place->binary = binary;
      if (binary->file->follows_call({address.value - binary->load_bias}))
        place->site = site_in(*binary, address);
    }
  }
  if (!std::exchange(place->was_seen, true))
    std::ranges::stable_partition(return_sites_, &ReturnSite::was_seen);
}

void TransactionFunction::handle(const ProbeRecord& record) {
  switch (record.type) {
    case ProbeRecord::Type::Hit:
      return handle_hit(record);
    case ProbeRecord::Type::Placed:
      watched_.insert(record.address);
      return announce(record.time);
    case ProbeRecord::Type::Lost:
      if (!copies().empty()) abandon_calls(record.time);
      return;
    case ProbeRecord::Type::Removed:
      forget_probe(record.time, record.address);
      return announce(record.time);
    case ProbeRecord::Type::Expired:
      forget_probe(record.time, record.address);
  }
}

// A tail call is not on the stack, so one whose end goes unseen would look open whenever its caller runs.
void TransactionFunction::forget_probe(Timestamp time, Address address) {
  watched_.erase(address);
  if ((is_own(address) && calls_.follows_tail_calls()) ||
      (callee_returns_.contains(address) && calls_.lose_callees()) ||
      (find_return_site(address) != return_sites_.end() && calls_.lose_return_site(address)))
    abandon_calls(time);
  if (is_own(address)) calls_.clear();
}

void TransactionFunction::abandon_calls(Timestamp time) {
  context_.events.add(time, TransactionsLost{TransactionSource::Function, context_.id});
  calls_.clear();
}

// While a launched program is held, its code is not in the address space yet, and this is tried again later.
void TransactionFunction::locate_entries() {
  std::vector<LocationId> entries;
  for (const auto& [entry, copy] : copies()) {
    if (const auto location = location_of(CodeAddress::instruction(entry))) entries.push_back(*location);
  }
  if (entries == announced_.entries) return;
  announced_.entries = std::move(entries);
  context_.events.add(context_.sources.now(), announced_);
}

void TransactionFunction::announce(Timestamp time) {
  const bool has_probes = !copies().empty() && std::ranges::all_of(copies(), [&](const auto& entry) {
    return watched_.contains(entry.first);
  });
  if (std::exchange(announced_.has_probes, has_probes) != has_probes) context_.events.add(time, announced_);
}

// One instruction can be a return site, an entry and an exit at once, in that order.
void TransactionFunction::handle_hit(const ProbeRecord& hit) {
  const Address top{hit.registers[kStackPointer]};
  if (catches_.contains(hit.address)) calls_.catch_at(top);
  const Address popped = top - kBytesPushedByCall;
  if (calls_.reach_return_site(CallIdentity::of(popped, hit.address, hit.registers))) end(hit, popped);

  const auto return_address = return_address_at_entry(hit.registers, value_at<std::uint64_t>(hit.stack, 0));
  const CallIdentity call = CallIdentity::of(top, {return_address.value_or(0)}, hit.registers);
  if (copies().contains(hit.address)) begin(hit, call);
  if (callee_returns_.contains(hit.address) && calls_.leave_callee(call)) end(hit, top);
  if (!exits_ || !exits_->contains(hit.address)) return;
  if (!exits_->at(hit.address).is_return) return jump_out(hit, call);
  if (calls_.leave(call)) end(hit, top);
}

void TransactionFunction::begin(const ProbeRecord& hit, const CallIdentity& call) {
  note_call();
  note_return_site(call.return_address);
  const CallMatcher::Watched watched = watched_for(call);
  calls_.enter(call, watched);
  if (!watched.exits && is_too_frequent(call.return_address)) warn("function_returns_unwatched", "");
  context_.events.add(hit.time,
                      TransactionBegan{TransactionSource::Function, key_of(call.slot), thread_of(hit), name(),
                                       location_of(CodeAddress::return_address(call.return_address))});
}

void TransactionFunction::jump_out(const ProbeRecord& hit, const CallIdentity& call) {
  const CallMatcher::Watched watched = watched_for(call);
  if (!calls_.jump_out(call, watched)) return;
  if (watched.return_site || watched.callees)
    return context_.events.add(hit.time, TailCalled{key_of(call.slot)});
  if (!is_too_frequent(call.return_address)) return;
  warn("function_timed_to_tail_call");
  calls_.leave(call);
  end(hit, call.slot);
}

CallMatcher::Watched TransactionFunction::watched_for(const CallIdentity& call) const {
  const auto is_watched = [&](const auto& entry) { return watched_.contains(entry.first); };
  return {.exits = exits_ && std::ranges::all_of(*exits_, is_watched),
          .return_site = watched_.contains(call.return_address),
          .callees = !callee_returns_.empty() && std::ranges::all_of(callee_returns_, is_watched)};
}

std::optional<LocationId> TransactionFunction::location_of(CodeAddress address) {
  const CodeSite* site = context_.address_space.code().site_at(address);
  return site != nullptr ? std::optional(site->location) : std::nullopt;
}

void TransactionFunction::end(const ProbeRecord& hit, Address slot) {
  context_.events.add(hit.time, TransactionEnded{TransactionSource::Function, key_of(slot), thread_of(hit)});
}

// User addresses leave the top byte free.
TransactionKey TransactionFunction::key_of(Address slot) const {
  // Forked processes have the same slots, and a key must be unique among all.
  const std::uint64_t of_process = context_.id.value * 0x9e3779b97f4a7c15U;
  return {(slot.value | std::uint64_t{number_} << 56U) ^ of_process};
}

void TransactionFunction::drop_too_frequent(const ProbeRecord& hit) {
  catches_.erase(hit.address);
  if (copies().contains(hit.address)) {
    give_up_as_too_frequent(kLastCallsWereSlowed);
    return calls_.clear();
  }
  // Other code passes these places too, so their rates say nothing of the function's own.
  if (const auto place = find_return_site(hit.address); place != return_sites_.end()) {
    place->is_too_frequent = has_unwatchable_end_ = true;
  } else if (callee_returns_.contains(hit.address)) {
    callee_returns_.clear();
    has_unwatchable_end_ = true;
    if (calls_.lose_callees()) abandon_calls(hit.time);
  } else if (is_own(hit.address)) {
    give_up_as_too_frequent(kLastCallsWereSlowed);
    calls_.clear();
  }
}

bool TransactionFunction::is_too_frequent(Address return_site) {
  const auto place = find_return_site(return_site);
  return place != return_sites_.end() && place->is_too_frequent;
}

bool TransactionFunction::is_own(Address address) const {
  return copies().contains(address) || (exits_ && exits_->contains(address));
}

std::vector<TransactionFunction::ReturnSite>::iterator TransactionFunction::find_return_site(
    Address address) {
  return std::ranges::find(return_sites_, address,
                           [](const ReturnSite& place) { return place.site.address; });
}

}  // namespace rsvp
