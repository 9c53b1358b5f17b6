#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "analysis/profile/query.h"
#include "analysis/summary/run_figures.h"

namespace rsvp {

// The percentiles of some lengths.
struct Percentiles {
  std::uint64_t count = 0;
  Duration median{};
  Duration p95{};
  Duration p99{};
  Duration longest{};

  static Percentiles of(const LengthHistogram& lengths);
};

// What is kept of each run. Text is printable, and empty where it is unknown.
struct RunRow {
  std::string file;  // its first recording
  std::size_t files = 0;
  std::string program;
  std::string build_id;
  Target target;
  std::optional<Origin> origin;
  bool is_whole_life = false;
  bool is_of_incidents = false;
  Duration length{};  // that its recordings cover
  LengthHistogram frames;
  std::map<std::string, LengthHistogram> calls;
  std::optional<Duration> cpu_time;
  std::uint64_t peak_resident_bytes = 0;
  std::optional<ExitStatus> exit;
  std::set<std::string> warning_codes;
};

// A cause over all runs.
struct SummedCause {
  LostTime sum;
  std::set<std::size_t> runs;
  std::string worst_file;
};

// A crash, a deadlock, a hang or a jump in memory. They cost no time that could be ranked.
struct SummedFailure {
  Incident example;
  std::set<std::size_t> runs;
  std::string file;  // of the example
};

struct SummedFunction {
  std::string name;
  std::string full_name;
  std::string module;
  Duration own_time{};
  Duration total_time{};
};

// Sums any number of recordings, one after the other. It keeps a row for each run, and no snapshot.
class RunSet {
 public:
  // For a later recording of a run that has been added.
  struct Sequel {
    std::size_t run = 0;
    std::optional<Timestamp> after;  // where the earlier ones end, if this one begins before that
  };
  // Returns the index of its run.
  std::size_t add(const std::string& file, const Snapshot& snapshot, Query query,
                  std::optional<Sequel> sequel = {});

  // All that --watch has counted of one cause, once the recordings have been added.
  void add_counted(const LostTime& loss);

  const std::vector<RunRow>& rows() const { return rows_; }
  Percentiles frames() const { return Percentiles::of(frames_); }
  const std::map<std::string, LengthHistogram>& calls() const { return calls_; }
  bool are_all_explained() const { return are_all_explained_; }
  Duration sampled_time() const { return sampled_time_; }

  // The costliest first, or the commonest.
  std::vector<SummedCause> causes() const;
  std::vector<SummedFailure> failures() const;
  std::vector<SummedFunction> functions() const;

 private:
  void add_failures(const std::string& file, const Snapshot& snapshot, std::size_t run);
  void add_functions(const Snapshot& snapshot, const Query& query);

  using NamePair = std::pair<std::string, std::string>;

  std::vector<RunRow> rows_;
  LengthHistogram frames_;
  std::map<std::string, LengthHistogram> calls_;
  std::map<std::string, SummedCause> causes_;
  std::map<std::pair<Incident::Kind, std::string>, SummedFailure> failures_;
  std::map<NamePair, SummedFunction> functions_;
  Duration sampled_time_{};
  bool are_all_explained_ = true;
};

}  // namespace rsvp
