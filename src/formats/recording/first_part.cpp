#include "formats/recording/first_part.h"

#include "analysis/wording/wording.h"
#include "model/warn.h"

namespace rsvp {
namespace {

bool concerns_whole_recording(const Event& event) {
  if (const auto* warned = std::get_if<Warning>(&event.what))
    return warned->topic == Topic::Names || warned->topic == Topic::Recording;
  return is_definition(event);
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
      kept.push_back({{}, warning("recording_goes_on", duration_text(length_))});
    } else {
      kept.push_back(std::move(event));
    }
  }
  return kept;
}

}  // namespace rsvp
