#include "capture/probes/probe_collector.h"

#include <algorithm>
#include <iterator>

#include "capture/probes/automatic_calls.h"
#include "capture/probes/named_calls.h"
#include "capture/probes/transaction_function.h"
#include "model/warn.h"

namespace rsvp {
namespace {

// A program may load the function's library as it starts.
constexpr Duration kTimeoutForFunction = std::chrono::seconds(2);
constexpr int kMaxPlansAtOnce = 8;

}  // namespace

ProbeCollector::ProbeCollector(ProcessContext& context, const ProbeOptions& options)
    : context_(context),
      automatic_(std::make_unique<AutomaticCalls>(context)),
      warn_of_missing_at_(context.sources.now() + kTimeoutForFunction) {
  if (!options.frame_function.empty()) {
    from_options_.push_back(
        std::make_unique<FrameFunction>(context, options.frame_function, FrameRank::Named));
  }
  for (const std::string& name : options.inputs)
    from_options_.push_back(std::make_unique<InputFunction>(context, name));
  const std::vector<std::string>& transactions = options.transactions;
  for (std::size_t i = 0; i < transactions.size(); ++i) {
    from_options_.push_back(std::make_unique<TransactionFunction>(context, binaries_, transactions[i], i,
                                                                  transactions.size() - i - 1));
  }
}

ProbeCollector::~ProbeCollector() = default;

std::vector<NamedFunction*> ProbeCollector::named() const {
  std::vector<NamedFunction*> functions;
  if (chosen_) functions.push_back(chosen_.get());
  for (const auto& function : from_options_) functions.push_back(function.get());
  return functions;
}

std::vector<ProbeUser*> ProbeCollector::users() const {
  const std::vector<NamedFunction*> functions = named();
  std::vector<ProbeUser*> all(functions.begin(), functions.end());
  all.push_back(automatic_.get());
  return all;
}

void ProbeCollector::note_binaries(const LoadedBinaries::Changes& changes) {
  if (!changes.unloaded.empty()) send_calls();  // while their addresses still have a meaning
  for (const SharedBinary& binary : changes.unloaded) {
    unload(binary);
    std::erase(unmapped_, binary);
  }
  load(changes.loaded);
  if (!unmapped_.empty() || (!changes.loaded.empty() && !placed_.empty())) {
    send_calls();
    check_mappings();
  }
}

void ProbeCollector::load(LoadedBinaries::List binaries) {
  if (binaries.empty()) return;
  const auto is_program = [path = context_.process.describe().path](const SharedBinary& binary) {
    return binary->mapping.path == path;
  };
  std::ranges::stable_partition(binaries, is_program);
  for (const SharedBinary& binary : binaries) {
    binaries_.insert(is_program(binary) ? binaries_.begin() : binaries_.end(), binary);
    for (ProbeUser* user : users()) user->load(binary);
  }
}

void ProbeCollector::unload(const SharedBinary& binary) {
  if (std::erase(binaries_, binary) == 0) return;
  for (ProbeUser* user : users()) user->unload(binary);
  std::erase_if(refused_uprobes_, [&](Address address) { return binary->mapping.range.contains(address); });
}

// perf reports no unmapping, and ptrace notices an exec late, so probes could be wasted on code that is gone.
void ProbeCollector::check_mappings() {
  const std::vector<CodeMapping> code = context_.process.memory_layout().code;
  if (code.empty()) return;
  const auto is_mapped = [&](const SharedBinary& binary) {
    return std::ranges::any_of(code, [&](const CodeMapping& mapping) {
      // On an overlay file system, perf and /proc may give different inodes.
      return mapping.agrees_with(binary->mapping) ||
             (mapping.range == binary->mapping.range && mapping.path == binary->mapping.path);
    });
  };
  LoadedBinaries::List returned;
  std::ranges::copy_if(unmapped_, std::back_inserter(returned), is_mapped);
  std::erase_if(unmapped_, is_mapped);
  std::ranges::remove_copy_if(binaries_, std::back_inserter(unmapped_), is_mapped);
  for (const SharedBinary& binary : unmapped_) unload(binary);
  load(std::move(returned));
}

void ProbeCollector::choose_frame_function(const std::string& name) {
  send_calls();
  if (const auto old = std::move(chosen_)) {
    old->withdraw(context_.sources.now());
    old->withdraw_warnings();
  }
  if (name.empty()) return;
  chosen_ = std::make_unique<FrameFunction>(context_, name, FrameRank::Chosen);
  for (const SharedBinary& binary : binaries_) chosen_->load(binary);
  chosen_->warn_if_missing(binaries_);
}

void ProbeCollector::collect() {
  send_calls();
  const Timestamp now = context_.sources.now();
  if (warn_of_missing_at_ && now >= *warn_of_missing_at_) {
    warn_of_missing_at_.reset();
    for (NamedFunction* function : named()) function->warn_if_missing(binaries_);
  }
  if (named().empty() && placed_.empty() && !automatic_->has_candidates()) return;
  // Each refusal rules something out, so the next plan differs.
  for (int attempt = 0; attempt < kMaxPlansAtOnce; ++attempt) {
    if (place_probes(now)) break;
  }
}

void ProbeCollector::finish() {
  send_calls();
  for (NamedFunction* function : named()) {
    function->warn_if_missing(binaries_);
    function->warn_if_never_called();
  }
}

void ProbeCollector::send_calls() {
  if (!probes_) return;

  const std::vector<ProbeUser*> all = users();
  bool has_expired = false;
  for (const ProbeRecord& record : probes_->take()) {
    if (record.type == ProbeRecord::Type::Expired)
      has_expired = placed_.erase(record.address) > 0 || has_expired;
    const bool is_admitted = admit(record);
    for (ProbeUser* user : all) {
      if (!is_admitted) user->drop_too_frequent(record);
      user->handle(record);
    }
  }
  if (has_expired) check_mappings();
}

bool ProbeCollector::admit(const ProbeRecord& record) {
  if (record.type == ProbeRecord::Type::Hit) return rates_[record.address].admit(record.time);
  if (record.type == ProbeRecord::Type::Lost) {
    for (auto& [address, rate] : rates_) rate.note_loss();
  } else {
    rates_.erase(record.address);
  }
  return true;
}

// False after a refusal.
bool ProbeCollector::place_probes(Timestamp now) {
  // Most processes of a tree never need any.
  if (!probes_) probes_ = context_.sources.probes(context_.process);
  ProbePlan plan(probes_->capacity(), placed_, refused_uprobes_);
  for (NamedFunction* function : named()) function->plan(plan, now);
  const PlannedProbes for_named = plan.probes();
  automatic_->plan(plan, now);
  for (ProbeUser* user : users()) user->plan_extras(plan);

  std::erase_if(placed_, [&](const auto& entry) {
    const auto wanted = plan.probes().find(entry.first);
    if (wanted != plan.probes().end() && wanted->second == entry.second) return false;
    probes_->remove(entry.first);
    return true;
  });
  for (const auto& [address, probe] : plan.probes()) {
    if (placed_.contains(address)) continue;
    const Duration before = context_.sources.cpu_time();
    if (!place(probe)) return false;
    needs_early_collect_ |= for_named.contains(address);
    automatic_->note_cost_of_turn(context_.sources.cpu_time() - before);
  }
  return true;
}

bool ProbeCollector::place(const PlannedProbe& probe) {
  const CallProbes::Outcome outcome = probes_->place(probe.site, probe.kind);
  if (outcome.is_placed) {
    placed_[probe.site.address] = probe;
  } else if (probe.kind == ProbeKind::Uprobe) {
    refused_uprobes_.insert(probe.site.address);
  }
  if (!outcome.problem.empty() && problems_.insert(outcome.problem).second)
    context_.events.add(warning("probes_refused", outcome.problem));
  return outcome.is_placed;
}

}  // namespace rsvp
