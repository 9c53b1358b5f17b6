#include "capture/probes/automatic_calls.h"

#include <algorithm>
#include <tuple>

#include "base/text.h"
#include "capture/probes/call_rate.h"
#include "model/warn.h"

namespace rsvp {
namespace {

// The first turn is long, so that the likeliest candidates are probed throughout a program's start.
constexpr Duration kFirstProbeTurn = std::chrono::seconds(2);
constexpr Duration kProbeTurn = std::chrono::milliseconds(250);
constexpr const char* kKeyPress = "key press";

bool is_library(const LoadedBinary& binary, std::string_view name) {
  return file_name_of(binary.mapping.path).starts_with(name);
}

}  // namespace

void AutomaticCalls::load(const SharedBinary& binary) {
  auto& known = binary->searched->known_calls;
  if (!known) {
    known.emplace();
    binary->file->for_each_function([&](std::string_view symbol, CodeRange code) {
      if (known_call_named(symbol) != nullptr) known->emplace_back(symbol, code);
    });
  }
  for (const auto& [symbol, code] : *known) {
    const KnownCall* call = known_call_named(symbol);
    if (code.begin.value == 0) {
      importers_.emplace(call, binary);
    } else if (binary->file->is_code(code.begin)) {
      candidates_[binary->address_of(code.begin)] = {call, binary};
    }
    has_new_candidates_ = true;
  }
  if (is_library(*binary, "libcairo.so")) cairo_ = binary;
  find_toolkit();
}

void AutomaticCalls::unload(const SharedBinary& binary) {
  std::erase_if(importers_, [&](const auto& entry) { return entry.second == binary; });
  std::erase_if(candidates_, [&](const auto& entry) {
    if (entry.second.binary != binary) return false;
    selector_.forget(entry.first);
    return true;
  });
  if (cairo_ == binary) cairo_.reset();
  find_toolkit();
}

// A Qt program may load GTK for its theme.
void AutomaticCalls::find_toolkit() {
  toolkit_ = Toolkit::None;
  for (const auto& [address, candidate] : candidates_) {
    if (candidate.call->use == KnownCall::Use::Presentation)
      toolkit_ = std::max(toolkit_, candidate.call->toolkit);
  }
}

void AutomaticCalls::plan(ProbePlan& plan, Timestamp now) {
  if (std::exchange(has_new_candidates_, false)) {
    turn_ = 0;
    next_turn_ = now + kFirstProbeTurn;
  } else if (now >= next_turn_) {
    ++turn_;
    next_turn_ = now + kProbeTurn;
  }

  std::vector<std::tuple<Urgency, const KnownCall*, Address>> wanted;
  for (const auto& [address, candidate] : candidates_) {
    if (const auto urgency = urgency_of(address, candidate, now))
      wanted.emplace_back(*urgency, candidate.call, address);
  }
  std::ranges::sort(wanted);
  std::vector<PlannedProbe> requests;
  for (const auto& [urgency, call, address] : wanted) {
    // Drivers call the window system from brand-new threads, which only an inherited probe covers.
    PlannedProbe request{
        site_in(*candidates_[address].binary, address),
        call->use == KnownCall::Use::WindowSystem ? ProbeKind::Breakpoint : ProbeKind::Uprobe};
    request.site.stack_bytes = call->stack_bytes();
    if (urgency >= Urgency::OtherKey)
      request.site.mapping.reset();  // too unlikely to be worth closing a uprobe
    if (urgency == Urgency::SourceInUse) {
      plan.add(request.site, request.kind);
    } else {
      requests.push_back(std::move(request));
    }
  }
  plan.add_taking_turns(requests, turn_);
  for (const PlannedProbe& request : requests)
    candidates_[request.site.address].was_left_out |= !plan.probes().contains(request.site.address);
}

auto AutomaticCalls::urgency_of(Address address, const Candidate& candidate, Timestamp now) const
    -> std::optional<Urgency> {
  if (candidate.call->use == KnownCall::Use::Key) return urgency_of_key(candidate);
  const bool is_imported = importers_.contains(candidate.call);
  if (!frames_.wants(FrameRank::Automatic) || is_forwarder(candidate) ||
      !selector_.is_worth_watching(source_at(address), now))
    return std::nullopt;
  if (selector_.is_current(address)) return Urgency::SourceInUse;
  if (candidate.call->toolkit != Toolkit::None)
    return candidate.call->toolkit == toolkit_ ? Urgency::OfToolkit : Urgency::OtherPresentation;
  // Programs often look these up at run time, so that nothing imports them.
  if (candidate.call->use == KnownCall::Use::Presentation)
    return is_imported ? Urgency::ImportedPresentation : Urgency::OtherPresentation;
  return is_imported ? Urgency::ImportedWindowSystem : Urgency::OtherWindowSystem;
}

auto AutomaticCalls::urgency_of_key(const Candidate& candidate) const -> std::optional<Urgency> {
  const KnownCall& call = *candidate.call;
  if (!presses_.accepts(call.format)) return std::nullopt;
  if (call.toolkit != Toolkit::None)
    return call.toolkit == toolkit_ ? std::optional(Urgency::OfToolkit) : std::nullopt;
  // Qt composes only the keys that go to a text field.
  if (call.format == KeyFormat::Keysym && toolkit_ == Toolkit::Qt) return std::nullopt;

  const bool is_imported = importers_.contains(&call);
  // Xlib's other functions call it.
  const bool is_common = call.name == "XLookupString";
  if (frames_.has_source()) {
    if (candidate.was_called) return Urgency::CalledKey;
    if (is_imported) return Urgency::ImportedKey;
    return is_common && toolkit_ == Toolkit::None ? Urgency::CommonKey : Urgency::OtherKey;
  }
  // An idle program draws its first frame only after its first key.
  const bool will_draw = std::ranges::any_of(
      importers_, [](const auto& entry) { return entry.first->use == KnownCall::Use::Presentation; });
  if (will_draw && is_imported && (is_common || call.format == KeyFormat::Keysym))
    return Urgency::KeyBeforeFirstFrame;
  return std::nullopt;
}

// With libglvnd, libGL only passes GLX calls on.
bool AutomaticCalls::is_forwarder(const Candidate& candidate) const {
  return is_library(*candidate.binary, "libGL.so") &&
         std::ranges::any_of(candidates_, [&](const auto& other) {
           return other.second.call == candidate.call && is_library(*other.second.binary, "libGLX.so");
         });
}

PresentCallSelector::Source AutomaticCalls::source_at(Address address) const {
  return {address, static_cast<std::size_t>(candidates_.at(address).call - known_calls().data())};
}

void AutomaticCalls::handle(const ProbeRecord& record) {
  if (record.type == ProbeRecord::Type::Lost) frames_.lose(FrameRank::Automatic, record.time, 0);
  has_gap_ |= ends_probe(record) && selector_.is_current(record.address);
  const auto found = candidates_.find(record.address);
  if (record.type != ProbeRecord::Type::Hit || found == candidates_.end()) return;
  found->second.was_called = true;
  const KnownCall& call = *found->second.call;
  if (call.use != KnownCall::Use::Key) return add_frame(call, record);
  const PressFilter::Decision decision = presses_.decide(call.key_event_of(record));
  if (decision == PressFilter::Decision::Press)
    context_.events.add(record.time, InputSeen{thread_of(record), kKeyPress});
  if (decision == PressFilter::Decision::WithdrawPress)
    context_.events.add(record.time, InputWithdrawn{thread_of(record), kKeyPress});
}

// While GTK paints, cairo sends icons and shadows to the server with the calls that others send frames with.
bool AutomaticCalls::is_part_of_paint(const ProbeRecord& hit) const {
  const auto caller = return_address_at_entry(hit.registers, value_at<std::uint64_t>(hit.stack, 0));
  return toolkit_ == Toolkit::Gtk && cairo_ && caller && cairo_->mapping.range.contains({*caller});
}

void AutomaticCalls::add_frame(const KnownCall& call, const ProbeRecord& hit) {
  const bool is_wayland = call.sends_wayland_requests();
  if (is_wayland && !wayland_.attaches_image(hit)) return;
  if (is_part_of_paint(hit)) return;
  const auto decision = selector_.decide(source_at(hit.address), hit.time, call.patch_of(hit));
  if (decision == PresentCallSelector::Decision::Ignore) return;
  if (std::exchange(has_gap_, false) || decision == PresentCallSelector::Decision::FrameAfterGap)
    frames_.lose(FrameRank::Automatic, hit.time, 0);
  const auto kind = call.use == KnownCall::Use::Presentation ? FrameSource::Kind::Presentation
                                                             : FrameSource::Kind::WindowSystem;
  frames_.add(FrameRank::Automatic,
              {kind, std::string(is_wayland ? WaylandRequests::kShownAs : call.name), name_of(hit.kind)},
              hit.time, {thread_of(hit)}, !candidates_.at(hit.address).was_left_out);
}

void AutomaticCalls::drop_too_frequent(const ProbeRecord& hit) {
  const auto dropped = candidates_.extract(hit.address);
  if (!dropped) return;
  selector_.forget(hit.address);
  const KnownCall& call = *dropped.mapped().call;
  const bool is_key = call.use == KnownCall::Use::Key;
  context_.events.add(warning("call_too_frequent", call.name, CallRate::kMaxPerSecond,
                              is_key ? "key presses" : "frames",
                              is_key ? "--input-function" : "--frame-function"));
}

}  // namespace rsvp
