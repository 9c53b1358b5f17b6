#include "app/outputs/outcome.h"

#include "app/cli/messages.h"

namespace rsvp {

Outcome outcome_of(bool succeeded, const std::vector<CheckResult>& checks) {
  for (const CheckResult& result : checks) {
    if (!result.holds) tell_user("check failed: " + result_text(result));
  }
  if (!all_hold(checks)) return Outcome::CheckFailed;
  return succeeded ? Outcome::Done : Outcome::Failed;
}

}  // namespace rsvp
