#include "formats/pprof/push_request.h"

#include <protozero/pbf_builder.hpp>

#include "formats/report.h"

namespace rsvp {
namespace {

// From push/v1/push.proto and types/v1/types.proto in Pyroscope's API.
enum class PushRequestField : protozero::pbf_tag_type { Series = 1 };
enum class SeriesField : protozero::pbf_tag_type { Label = 1, Sample = 2 };
enum class LabelPairField : protozero::pbf_tag_type { Name = 1, Value = 2 };
enum class RawSampleField : protozero::pbf_tag_type { Profile = 1, Id = 2 };

}  // namespace

std::string push_request(const Snapshot& snapshot, const Query& query, const PushLabels& labels,
                         const std::string& id) {
  const Report report(snapshot, query, {});
  const std::optional<Report> shorter = with_shorter_profile_stacks(report);
  std::string body;
  {
    protozero::pbf_builder<PushRequestField> request(body);
    protozero::pbf_builder<SeriesField> series(request, PushRequestField::Series);
    const auto add_label = [&](const std::string& name, const std::string& value) {
      protozero::pbf_builder<LabelPairField> label(series, SeriesField::Label);
      label.add_string(LabelPairField::Name, name);
      label.add_string(LabelPairField::Value, value);
    };
    add_label("__name__", "process_cpu");
    for (const auto& [name, value] : labels) add_label(name, value);
    protozero::pbf_builder<RawSampleField> sample(series, SeriesField::Sample);
    sample.add_bytes(RawSampleField::Profile, pprof_for_a_store(shorter ? *shorter : report));
    sample.add_string(RawSampleField::Id, id);
  }
  return body;
}

}  // namespace rsvp
