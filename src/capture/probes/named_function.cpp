#include "capture/probes/named_function.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>

#include "capture/probes/call_rate.h"
#include "symbols/function_search.h"

namespace rsvp {
namespace {

constexpr std::size_t kMaxFunctionCopies = 64;

}  // namespace

void NamedFunction::load(const SharedBinary& binary) {
  // The program's own `step` is meant, rather than the C library's as well.
  if (has_given_up_ || is_in_program_) return;
  const auto [searched, is_new] = binary->searched->named_functions.try_emplace(name_);
  if (is_new)
    searched->second =
        FunctionSearch(*binary->file, binary->mapping.path, context_.process.file_tree()).named(name_);
  const std::vector<CodeRange>& found = searched->second;
  if (found.empty()) return;
  shared_.was_found = true;
  withdraw_shared(shared_.missing);
  const ProcessFound& process = context_.address_space.description();
  if (process.parent && process.created_during_run) warn("function_watched_late");
  is_in_program_ = binary->mapping.path == context_.process.describe().path;
  if (is_in_program_) copies_.clear();
  for (const CodeRange& code : found) {
    if (copies_.size() < kMaxFunctionCopies) copies_[binary->address_of(code.begin)] = {binary, code};
  }
}

void NamedFunction::unload(const SharedBinary& binary) {
  std::erase_if(copies_, [&](const auto& entry) { return entry.second.binary == binary; });
  if (copies_.empty()) is_in_program_ = false;
}

bool NamedFunction::plan_entries(ProbePlan& plan) {
  const auto fitting = static_cast<std::size_t>(std::ranges::count_if(copies_, [&](const auto& entry) {
    return plan.add(site_in(*entry.second.binary, entry.first), ProbeKind::Breakpoint);
  }));
  is_planned_ = fitting > 0;
  if (fitting == copies_.size()) return true;
  if (plan.is_refused()) return false;  // which has a warning of its own
  warn("function_lacks_probes", fitting == 0 ? "it is not watched" : "only some of its copies are watched");
  return false;
}

void NamedFunction::warn_if_missing(const LoadedBinaries::List& binaries) {
  if (shared_.was_found || shared_.missing || binaries.empty()) return;
  std::vector<std::string> similar;
  bool seems_inlined = false;
  for (const SharedBinary& binary : binaries) {
    const FunctionSearch search(*binary->file, binary->mapping.path, context_.process.file_tree());
    if (similar.empty()) similar = search.similar_to(name_);
    // Libraries' debug data is too large to read here.
    if (binary == binaries.front()) seems_inlined = search.is_in_debug_data(name_);
  }
  const auto hint = [&] {
    return similar.empty() ? "" : fmt::format("; did you mean {}?", fmt::join(similar, " or "));
  };
  // The debug data has names without their scopes, so it knows this one in any case.
  const auto has_more_scopes = [&](const std::string& other) { return other.ends_with("::" + name_); };
  WarningCode code = seems_inlined ? WarningCode("function_inlined") : WarningCode("function_not_found");
  if (std::ranges::any_of(similar, has_more_scopes)) {
    std::erase_if(similar, std::not_fn(has_more_scopes));
    code = "function_needs_scope";
  }
  context_.events.add(shared_.missing.emplace(warning(code, purpose_, name_, hint(), "")));
}

void NamedFunction::warn_if_never_called() {
  if (is_planned_ && !has_given_up_ && !shared_.was_called && !shared_.never_called)
    context_.events.add(
        shared_.never_called.emplace(warning("function_never_called", purpose_, name_, "", "")));
}

void NamedFunction::note_call() {
  shared_.was_called = true;
  withdraw_shared(shared_.never_called);
}

void NamedFunction::withdraw_shared(std::optional<Warning>& standing) {
  if (standing) context_.events.add(WarningWithdrawn{*std::exchange(standing, std::nullopt)});
}

void NamedFunction::warn(WarningCode code, const std::string& detail, std::string_view more) {
  Warning made = warning(code, purpose_, name_, detail, more);
  if (std::ranges::count(warnings_, made) == 0) context_.events.add(warnings_.emplace_back(std::move(made)));
}

void NamedFunction::withdraw_warnings() {
  withdraw_shared(shared_.missing);
  for (Warning& sent : std::exchange(warnings_, {})) context_.events.add(WarningWithdrawn{std::move(sent)});
}

void NamedFunction::give_up(WarningCode why, const std::string& detail, std::string_view more) {
  has_given_up_ = true;
  copies_.clear();
  warn(why, detail, more);
}

void NamedFunction::give_up_as_too_frequent(std::string_view consequence) {
  give_up("function_too_frequent", std::to_string(CallRate::kMaxPerSecond), consequence);
}

}  // namespace rsvp
