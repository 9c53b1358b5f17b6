#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "platform/descriptor.h"

namespace rsvp {

// A file or pipe that the user has named, read from start to end. Failures throw Error.
class InputFile {
 public:
  // "-" is standard input.
  explicit InputFile(const std::string& path);

  const std::string& name() const { return name_; }  // printable
  bool is_regular() const { return is_regular_; }
  bool is_terminal() const;
  // Whether writing there would change it. "-" is standard output.
  bool is_at(const std::string& path) const;

  // The next bytes: empty if none have come for that long, and nothing at the end.
  std::optional<std::string> read(std::chrono::milliseconds timeout);

 private:
  std::string name_;
  Descriptor file_;
  bool is_regular_ = false;
};

}  // namespace rsvp
