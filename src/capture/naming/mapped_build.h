#pragma once

#include <memory>
#include <string>

#include "platform/files/files.h"
#include "symbols/byte_reader.h"
#include "symbols/code_names.h"

namespace rsvp {

// Notices that a mapped file has been overwritten in place, after which all views of it show the new bytes.
// It compares the file's start, which has the headers and the build id. Copies of it may be on other threads.
class MappedBuild {
 public:
  explicit MappedBuild(const MappedFile& view);

  bool is_overwritten() const { return !as_text(view_.bytes()).starts_with(start_); }

 private:
  MappedFile view_;
  std::string start_;
};

// Gives no more names, and one warning, once the file has been overwritten.
std::unique_ptr<CodeNames> names_until_overwritten(std::unique_ptr<CodeNames> names, MappedBuild build,
                                                   std::string module_name);

}  // namespace rsvp
