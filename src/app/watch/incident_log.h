#pragma once

#include <map>

#include "app/cli/command_line.h"
#include "app/watch/incident_folder.h"
#include "platform/files/output_file.h"

namespace rsvp {

// Puts incidents into the folder, and tells the user of them on standard output.
class IncidentLog {
 public:
  // Throws Error.
  explicit IncidentLog(const WatchOptions& options);

  void add(const CauseKey& key, const Incident& incident, Date date,
           const std::function<IncidentFiles()>& make_files);
  void save_counts();
  // Tells how often each cause came. False if some incident could not be written.
  bool finish();

 private:
  struct Seen {
    std::uint64_t count = 0;
    Timestamp told_at;
  };

  void note_failure(const std::string& failure);
  void print(std::string_view line);

  IncidentFolder folder_;
  OutputFile lines_ = OutputFile::open("-");
  std::map<std::string, Seen> seen_;  // in this run, by kind and cause
  std::uint64_t unprinted_ = 0;
  bool is_failing_ = false;
  bool has_failed_ = false;
};

}  // namespace rsvp
