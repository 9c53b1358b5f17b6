#pragma once

#include <functional>

#include "app/watch/incident_index.h"
#include "model/origin.h"
#include "platform/files/output_folder.h"

namespace rsvp {

struct IncidentFiles {
  std::string recording;
  std::string page;
};

// The folder of --watch. Its index says which files rsvp wrote, and only those count for the limit or are
// ever deleted.
class IncidentFolder {
 public:
  static constexpr const char* kIndexName = "rsvp-incidents.json";

  // Throws Error if it cannot be written, or has an index that cannot be read.
  IncidentFolder(const std::string& path, std::uint64_t limit_bytes);

  struct Outcome {
    std::uint64_t count = 0;  // of this cause, over all runs on this folder
    std::string page;         // its path; empty if it was not kept
    std::string failure;      // why not, if it should have been
  };
  // Counts it, and writes it if it is among the worst of its cause. Only then is `make_files` called.
  Outcome add(const CauseKey& key, const Incident& incident, Date date,
              const std::function<IncidentFiles()>& make_files);

  // Counts alone are not written at once, since they can come many times a second. Throws Error.
  void save_counts();

 private:
  void forget_missing_files(CountedCause& cause) const;
  bool is_own(const WrittenFile& file) const;
  void remove(std::uint64_t number);
  std::string unused_stem(const CauseKey& key, Date date) const;
  std::string write(const Incident& incident, Date date, const IncidentFiles& files);

  OutputFolder folder_;
  std::uint64_t limit_bytes_;
  IncidentIndex index_;
  bool has_unsaved_changes_ = false;
};

}  // namespace rsvp
