#include <fmt/core.h>
#include <libdeflate.h>
#include <protozero/pbf_builder.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <memory>
#include <unordered_map>

#include "analysis/profile/selection.h"
#include "analysis/wording/path_wording.h"
#include "analysis/wording/wording.h"
#include "base/text.h"
#include "formats/report_wording.h"

namespace rsvp {
namespace {

// The field numbers of pprof's profile.proto.
enum class ProfileField : protozero::pbf_tag_type {
  SampleType = 1,
  Sample = 2,
  Mapping = 3,
  Location = 4,
  Function = 5,
  String = 6,
  Time = 9,
  Duration = 10,
  PeriodType = 11,
  Period = 12,
  Comment = 13,
  DefaultSampleType = 14,
};
enum class ValueTypeField : protozero::pbf_tag_type { Type = 1, Unit = 2 };
enum class SampleField : protozero::pbf_tag_type { Locations = 1, Values = 2, Label = 3 };
enum class LabelField : protozero::pbf_tag_type { Key = 1, Text = 2 };
enum class MappingField : protozero::pbf_tag_type {
  Id = 1,
  Limit = 3,
  File = 5,
  BuildId = 6,
  HasFunctions = 7,
  HasFiles = 8,
  HasLines = 9,
  HasInlined = 10,
};
enum class LocationField : protozero::pbf_tag_type { Id = 1, Mapping = 2, Address = 3, Line = 4 };
enum class LineField : protozero::pbf_tag_type { Function = 1, Line = 2 };
enum class FunctionField : protozero::pbf_tag_type { Id = 1, Name = 2, SystemName = 3, File = 4 };

std::string gzipped(std::string_view bytes) {
  constexpr int kLevel = 6;
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> packer(
      libdeflate_alloc_compressor(kLevel), libdeflate_free_compressor);
  if (!packer) throw std::bad_alloc();
  std::string packed(libdeflate_gzip_compress_bound(packer.get(), bytes.size()), '\0');
  packed.resize(
      libdeflate_gzip_compress(packer.get(), bytes.data(), bytes.size(), packed.data(), packed.size()));
  return packed;
}

// Each kind of message goes into a buffer of its own, so that one can be begun while another is open.
class PprofWriter {
 public:
  enum class Labels : std::uint8_t { All, WithoutIds };

  PprofWriter(const Report& report, Labels labels)
      : report_(report),
        snapshot_(report.snapshot),
        labels_(labels),
        has_time_(report.query.measure().is_time()),
        mapping_ids_(snapshot_.modules.size()) {
    string_id("");
  }

  std::string write() && {
    add_header();
    add_comments();
    add_mappings();
    add_samples();
    return gzipped(body_ + locations_ + functions_ + strings_);
  }

 private:
  using Builder = protozero::pbf_builder<ProfileField>;

  std::int64_t string_id(const std::string& text) {
    const auto [entry, is_new] = string_ids_.try_emplace(text, std::ssize(string_ids_));
    if (is_new) Builder(strings_).add_string(ProfileField::String, text);
    return entry->second;
  }

  void add_value_type(ProfileField field, const std::string& type, const std::string& unit) {
    Builder profile(body_);
    protozero::pbf_builder<ValueTypeField> value(profile, field);
    value.add_int64(ValueTypeField::Type, string_id(type));
    value.add_int64(ValueTypeField::Unit, string_id(unit));
  }

  void add_header() {
    const std::string type(report_.query.measure().pprof_type);
    const std::string unit(report_.query.measure().pprof_unit);
    if (has_time_) add_value_type(ProfileField::SampleType, "samples", "count");
    if (has_blocks_)
      add_value_type(ProfileField::SampleType,
                     report_.query.mode == Mode::Heap ? "inuse_objects" : "alloc_objects", "count");
    add_value_type(ProfileField::SampleType, type, unit);
    add_value_type(ProfileField::PeriodType, type, unit);
    Builder profile(body_);
    profile.add_int64(ProfileField::Period, has_time_ ? snapshot_.sampling.period.count() : 1);
    profile.add_int64(ProfileField::DefaultSampleType, string_id(type));
    const Timestamp begin = std::max(snapshot_.start, report_.query.after.value_or(snapshot_.start));
    profile.add_int64(ProfileField::Duration, (report_.query.until.value_or(snapshot_.now) - begin).count());
    if (snapshot_.origin)
      profile.add_int64(ProfileField::Time,
                        (snapshot_.origin->since_1970 + (begin - snapshot_.start)).count());
  }

  // pprof prints these above each of its views.
  void add_comments() {
    const auto add = [this](const std::string& text) {
      Builder(body_).add_int64(ProfileField::Comment, string_id(text));
    };
    const Profile& profile = report_.profile;
    add(fmt::format("rsvp: {}, {} incomplete{}", counted_units(report_, profile.total.samples),
                    count_text(report_, profile.incomplete),
                    has_time_ ? fmt::format("; {} lost in the run", count_text(snapshot_.cpu.lost())) : ""));
    std::ranges::for_each(query_notes(report_), add);
    if (measure_of(profile.mode).has_waits) std::ranges::for_each(wait_notes(report_), add);
    for (const Warning& warning : report_.warnings) add("Warning: " + text_of(warning));
  }

  // Of the processes in the profile, those with the most samples.
  std::string main_executable() const {
    const std::vector<ProcessGroup> groups = listed_processes(report_);
    return (groups.empty() ? snapshot_.root() : *groups.front().members.front().process).target.path;
  }

  // The first is taken for the executable.
  void add_mappings() {
    std::vector<bool> has_lines(snapshot_.modules.size());
    for (const Location& location : snapshot_.locations) {
      if (location.module && location.frames.front().file) has_lines[location.module.value] = true;
    }
    const std::string executable = main_executable();
    std::uint64_t count = 0;
    for (const bool is_executable : {true, false}) {
      for (std::size_t i = 0; i < snapshot_.modules.size(); ++i) {
        if ((snapshot_.modules[i].path == executable) != is_executable) continue;
        mapping_ids_[i] = ++count;
        add_mapping(count, snapshot_.modules[i], has_lines[i]);
      }
    }
  }

  void add_mapping(std::uint64_t id, const Module& module, bool has_lines) {
    Builder profile(body_);
    protozero::pbf_builder<MappingField> mapping(profile, ProfileField::Mapping);
    mapping.add_uint64(MappingField::Id, id);
    // A mapping over all addresses tells pprof that they are the binary's own.
    mapping.add_uint64(MappingField::Limit, std::numeric_limits<std::uint64_t>::max());
    mapping.add_int64(MappingField::File, string_id(printable(module.path)));
    mapping.add_int64(MappingField::BuildId, string_id(module.build_id));
    mapping.add_bool(MappingField::HasFunctions, true);
    for (const MappingField field :
         {MappingField::HasFiles, MappingField::HasLines, MappingField::HasInlined})
      mapping.add_bool(field, has_lines);
  }

  // In pprof a function has one file.
  std::uint64_t function_id(const SourceFrame& frame) {
    const auto [entry, is_new] =
        function_ids_.try_emplace(pair_key(frame.function.value, frame.file.value), function_ids_.size() + 1);
    if (!is_new) return entry->second;
    const Function& named = snapshot_[frame.function];
    Builder profile(functions_);
    protozero::pbf_builder<FunctionField> function(profile, ProfileField::Function);
    function.add_uint64(FunctionField::Id, entry->second);
    function.add_int64(FunctionField::Name, string_id(named.name));
    // Given the same name twice, pprof would cut out all that is in brackets.
    if (named.full_name != named.name)
      function.add_int64(FunctionField::SystemName, string_id(named.full_name));
    if (frame.file) function.add_int64(FunctionField::File, string_id(printable(snapshot_[frame.file])));
    return entry->second;
  }

  // `levels` are those of its inline chain that the profile shows.
  std::uint64_t location_id(LocationId id, const std::vector<std::size_t>& levels) {
    const auto [entry, is_new] = location_ids_.try_emplace({id, levels}, location_ids_.size() + 1);
    if (!is_new) return entry->second;
    const Location& place = snapshot_[id];
    Builder profile(locations_);
    protozero::pbf_builder<LocationField> location(profile, ProfileField::Location);
    location.add_uint64(LocationField::Id, entry->second);
    if (place.module) location.add_uint64(LocationField::Mapping, mapping_ids_[place.module.value]);
    location.add_uint64(LocationField::Address, place.address.value);
    for (std::size_t i = levels.size(); i-- > 0;) {
      const SourceFrame& frame = place.frames[levels[i]];
      protozero::pbf_builder<LineField> line(location, LocationField::Line);
      line.add_uint64(LineField::Function, function_id(frame));
      line.add_int64(LineField::Line, frame.line);
    }
    return entry->second;
  }

  // Root first. The profile's tree has decided which functions stay, so pprof shows the same ones.
  std::vector<std::uint64_t> location_ids(StackId stack, NodeId node) {
    const CallTree& tree = report_.profile.tree;
    std::vector<FunctionId> unplaced;  // the outermost last
    for (; node != CallTree::kRoot; node = tree[node].parent) unplaced.push_back(tree[node].function);
    std::vector<std::uint64_t> ids;
    std::vector<std::size_t> levels;
    for (const LocationId location : locations_of(snapshot_.stacks, stack)) {
      const std::vector<SourceFrame>& frames = snapshot_[location].frames;
      levels.clear();
      for (std::size_t level = 0; level < frames.size() && !unplaced.empty(); ++level) {
        if (frames[level].function != unplaced.back()) continue;
        levels.push_back(level);
        unplaced.pop_back();
      }
      if (!levels.empty()) ids.push_back(location_id(location, levels));
    }
    return ids;
  }

  void add_samples() {
    std::unordered_map<StackId, std::vector<std::uint64_t>> stacks;
    for (const StackTally& counted : report_.profile.stacks)
      stacks[counted.stack] = location_ids(counted.stack, counted.node);
    Builder profile(body_);
    const bool has_processes = snapshot_.has_several_processes();
    for (const auto& [thread, stack, tally, blocks] : select_by_thread_and_stack(snapshot_, report_.query)) {
      protozero::pbf_builder<SampleField> sample(profile, ProfileField::Sample);
      const std::vector<std::uint64_t>& ids = stacks.at(stack);
      sample.add_packed_uint64(SampleField::Locations, ids.rbegin(), ids.rend());
      const std::array<std::int64_t, 2> values{
          has_blocks_ ? std::llround(blocks.blocks) : static_cast<std::int64_t>(tally.samples), tally.weight};
      sample.add_packed_int64(SampleField::Values, values.begin(),
                              values.begin() + (has_time_ || has_blocks_ ? 2 : 1));
      const auto add_label = [&](const std::string& key, const std::string& text) {
        protozero::pbf_builder<LabelField> label(sample, SampleField::Label);
        label.add_int64(LabelField::Key, string_id(key));
        label.add_int64(LabelField::Text, string_id(text));
      };
      const ProcessRecord* process = snapshot_.find_process_of(thread);
      if (labels_ == Labels::WithoutIds) {
        if (process != nullptr) add_label("process", process->name);
        continue;
      }
      if (thread)
        add_label("thread",
                  has_processes ? bare_thread_name(snapshot_, thread) : thread_name(snapshot_, thread));
      // As a number, pprof would scale it like an amount.
      if (const auto index = snapshot_.index_of(thread); index && snapshot_.threads[*index].tid)
        add_label("tid", std::to_string(snapshot_.threads[*index].tid.value));
      if (process == nullptr || !has_processes) continue;
      add_label("process", process->name);
      if (process->target.pid) add_label("pid", std::to_string(process->target.pid.value));
    }
  }

  const Report& report_;
  const Snapshot& snapshot_;
  Labels labels_;
  bool has_time_;
  bool has_blocks_ = report_.query.measure().is_of_blocks;
  std::string body_;
  std::string locations_;
  std::string functions_;
  std::string strings_;
  std::vector<std::uint64_t> mapping_ids_;  // by module
  std::unordered_map<std::string, std::int64_t> string_ids_;
  std::unordered_map<std::uint64_t, std::uint64_t> function_ids_;
  std::map<std::pair<LocationId, std::vector<std::size_t>>, std::uint64_t> location_ids_;
};

}  // namespace

std::string pprof_report(const Report& report) {
  return PprofWriter(report, PprofWriter::Labels::All).write();
}

std::string pprof_for_a_store(const Report& report) {
  return PprofWriter(report, PprofWriter::Labels::WithoutIds).write();
}

}  // namespace rsvp
