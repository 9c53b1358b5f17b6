#pragma once

#include <nlohmann/json_fwd.hpp>

#include <optional>
#include <string>
#include <vector>

namespace rsvp {

// A condition on a figure of the JSON report, such as "frames.p99_ms < 20".
struct Check {
  struct Step {
    std::string name;
    bool is_in_list = false;  // it was in brackets
  };
  enum class Relation : std::uint8_t { Below, AtMost, Equal, AtLeast, Above };

  std::string text;  // as given
  std::vector<Step> path;
  Relation relation = Relation::Below;
  double limit = 0;
};

struct CheckResult {
  std::string check;            // printable
  std::optional<double> value;  // none if the report lacks the figure
  bool holds = false;
  std::string why_missing;
};

std::vector<CheckResult> evaluate(const std::vector<Check>& checks, const nlohmann::ordered_json& report);
nlohmann::ordered_json checks_json(const std::vector<CheckResult>& results);

bool all_hold(const std::vector<CheckResult>& results);
// "frames.p99_ms < 20: the figure is 31.2".
std::string result_text(const CheckResult& result);

}  // namespace rsvp
