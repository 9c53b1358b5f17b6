#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "platform/files/files.h"

namespace rsvp {

// A folder that one run writes files into, each whole or not at all. Under sudo, what it creates belongs to
// the invoking user. It follows no symbolic link inside the folder. Failures throw Error.
class OutputFolder {
 public:
  // A file that is complete, but has a hidden name. It is removed again unless it is published.
  class Draft {
   public:
    Draft(const Draft&) = delete;
    Draft& operator=(const Draft&) = delete;
    // Drafts that exist at the same time need different slots. A later run clears those of one that was
    // killed.
    Draft(const OutputFolder& folder, int slot, std::string name, std::string_view contents);
    ~Draft();

    const FileStatus& status() const { return status_; }
    // It replaces a file of its name.
    void publish();

   private:
    const OutputFolder& folder_;
    std::string hidden_name_;
    std::string name_;
    FileStatus status_;
  };
  static constexpr int kSlots = 3;

  // Creates it, with its parents, if it is not there. No other run can have it meanwhile.
  explicit OutputFolder(std::string path);

  // After the user has deleted or moved it, this makes another.
  void reopen_if_gone();

  std::string path_of(const std::string& name) const;
  bool has(const std::string& name) const;
  // Empty unless it is a regular file.
  std::optional<RegularFile> open(const std::string& name) const;
  void remove(const std::string& name) const;

 private:
  std::string path_;
  Descriptor folder_;
};

}  // namespace rsvp
