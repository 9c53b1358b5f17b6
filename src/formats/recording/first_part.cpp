#include "formats/recording/first_part.h"

#include <fmt/core.h>

#include "analysis/wording/wording.h"
#include "formats/recording/layout.h"

namespace rsvp {
namespace {

bool concerns_whole_recording(const Event& event) {
  if (const auto* warning = std::get_if<Warning>(&event.what))
    return warning->topic == Topic::Names || warning->topic == Topic::Recording;
  return std::visit([]<class Kind>(const Kind& /*what*/) { return wire::Definition<Kind>; }, event.what);
}

}  // namespace

Events FirstPart::of(Events events) {
  Events kept;
  for (Event& event : events) {
    if (!start_) start_ = event.time;
    const auto* caught_up = std::get_if<CaughtUp>(&event.what);
    if (has_ended_) {
      if (concerns_whole_recording(event)) kept.push_back({{}, std::move(event.what)});
    } else if (caught_up != nullptr && !caught_up->is_last && event.time - *start_ >= length_) {
      has_ended_ = true;
      kept.push_back({event.time, CaughtUp{.is_last = true}});
      kept.push_back(
          {{},
           Warning{Topic::Recording, fmt::format("the recording goes on: -d ended it after about {}",
                                                 duration_text(length_))}});
    } else {
      kept.push_back(std::move(event));
    }
  }
  return kept;
}

}  // namespace rsvp
