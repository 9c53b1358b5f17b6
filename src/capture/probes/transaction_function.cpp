#include "capture/probes/transaction_function.h"

#include <algorithm>

#include "platform/system.h"
#include "symbols/byte_reader.h"

namespace rsvp {
namespace {

constexpr std::size_t kMaxReturnSites = 16;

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
  has_direct_callers_ = false;
  exits_.emplace();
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
  }
}

void TransactionFunction::plan(ProbePlan& plan, Timestamp /*now*/) {
  watches_return_sites_ = false;
  if (copies().empty()) return;
  const std::size_t left_for_others = plan.capacity() * later_ / (later_ + 1);
  if (!plan_entries(plan)) return;
  const auto capacity = [&] { return plan.capacity() - std::min(plan.capacity(), left_for_others); };

  const bool always_returns =
      exits_ && std::ranges::all_of(*exits_, [](const auto& entry) { return entry.second.is_return; });
  const auto seen = static_cast<std::size_t>(std::ranges::count(return_sites_, true, &ReturnSite::was_seen));
  const std::size_t sites_needed = always_returns ? 0 : std::max<std::size_t>(1, seen);
  const bool watches_exits = exits_ && exits_->size() + sites_needed <= capacity() &&
                             std::ranges::all_of(*exits_, [&](const auto& entry) {
                               return plan.add(entry.second.site, ProbeKind::Breakpoint);
                             });
  watches_return_sites_ = !watches_exits || !always_returns;
  if (watches_return_sites_) plan_return_sites(plan, capacity());
}

void TransactionFunction::plan_extras(ProbePlan& plan) {
  if (!watches_return_sites_) return;
  for (const auto& [address, binary] : catches_) plan.add(site_in(*binary, address), ProbeKind::Breakpoint);
}

void TransactionFunction::plan_return_sites(ProbePlan& plan, std::size_t capacity) {
  if (!std::exchange(has_direct_callers_, true)) find_direct_callers();
  for (const ReturnSite& place : return_sites_) {
    if (capacity > 0 && plan.add(place.site, ProbeKind::Breakpoint)) {
      --capacity;
    } else if (place.was_seen) {
      warn("function_returns_unwatched", advice_on_rights(own_rights(), ", or "));
    }
  }
}

// Other callers are learnt from their first calls, which then stay unfinished.
void TransactionFunction::find_direct_callers() {
  for (const auto& [entry, copy] : copies()) {
    for (const ModuleAddress site : copy.binary->file->return_sites(copy.code.begin, kMaxReturnSites)) {
      const Address address = copy.binary->address_of(site);
      if (return_sites_.size() < kMaxReturnSites && find_return_site(address) == return_sites_.end())
        return_sites_.push_back({site_in(*copy.binary, address), copy.binary});
    }
  }
}

void TransactionFunction::note_return_site(Address address) {
  auto place = find_return_site(address);
  if (place == return_sites_.end()) {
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
      return;
    case ProbeRecord::Type::Lost:
      if (!copies().empty()) context_.events.add(record.time, TransactionsLost{TransactionSource::Function});
      return calls_.clear();
    case ProbeRecord::Type::Removed:
    case ProbeRecord::Type::Expired:
      watched_.erase(record.address);
      if (uses(record.address)) calls_.clear();
  }
}

// One instruction can be a return site, an entry and an exit at once, in that order.
void TransactionFunction::handle_hit(const ProbeRecord& hit) {
  const Address top{hit.registers[kStackPointer]};
  if (catches_.contains(hit.address)) calls_.catch_at(top);
  const Address popped = top - kBytesPushedByCall;
  if (calls_.reach_return_site(CallIdentity::of(popped, hit.address, hit.registers))) end(hit, popped);

  const auto return_address = return_address_at_entry(hit.registers, value_at<std::uint64_t>(hit.stack, 0));
  const CallIdentity call = CallIdentity::of(top, {return_address.value_or(0)}, hit.registers);
  if (copies().contains(hit.address)) {
    note_call();
    note_return_site(call.return_address);
    const auto is_watched = [&](const auto& entry) { return watched_.contains(entry.first); };
    calls_.enter(call, {.exits = exits_ && std::ranges::all_of(*exits_, is_watched),
                        .return_site = watched_.contains(call.return_address)});
    context_.events.add(hit.time,
                        TransactionBegan{TransactionSource::Function, key_of(top), thread_of(hit), name()});
  }
  if (!exits_ || !exits_->contains(hit.address)) return;
  if (!exits_->at(hit.address).is_return) return calls_.jump_out(call);
  if (calls_.leave(call)) end(hit, top);
}

void TransactionFunction::end(const ProbeRecord& hit, Address slot) {
  context_.events.add(hit.time, TransactionEnded{TransactionSource::Function, key_of(slot), thread_of(hit)});
}

// User addresses leave the top byte free.
TransactionKey TransactionFunction::key_of(Address slot) const {
  return {slot.value | std::uint64_t{number_} << 56U};
}

void TransactionFunction::drop_too_frequent(const ProbeRecord& hit) {
  catches_.erase(hit.address);
  if (copies().empty() || !uses(hit.address)) return;
  give_up_as_too_frequent(kLastCallsWereSlowed);
  calls_.clear();
}

bool TransactionFunction::uses(Address address) const {
  return copies().contains(address) || (exits_ && exits_->contains(address)) ||
         std::ranges::any_of(return_sites_,
                             [&](const ReturnSite& place) { return place.site.address == address; });
}

std::vector<TransactionFunction::ReturnSite>::iterator TransactionFunction::find_return_site(
    Address address) {
  return std::ranges::find(return_sites_, address,
                           [](const ReturnSite& place) { return place.site.address; });
}

}  // namespace rsvp
