#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "platform/descriptor.h"

namespace rsvp {

// A report's destination, opened before the run so that a bad path costs nothing. What a file held stays
// until there is something to replace it; a file made for nothing is removed again. Under sudo, a new file
// belongs to the invoking user. Failures throw Error.
class OutputFile {
 public:
  static OutputFile standard_output();
  static OutputFile open(const std::string& path);
  // Empty if the path is taken.
  static std::optional<OutputFile> create_new(const std::string& path);

  OutputFile(OutputFile&& other) noexcept = default;
  OutputFile& operator=(OutputFile&&) = delete;
  ~OutputFile();

  const std::string& name() const { return name_; }
  bool is_terminal() const;
  void replace_contents(std::string_view contents);
  // For contents that come bit by bit; the first bit replaces what the file held. Returns how much it took,
  // which is nothing if a pipe has had no room for that long.
  std::size_t append(std::string_view bytes, std::chrono::milliseconds patience);

 private:
  enum class State { Stream, Existing, Created, Written };
  OutputFile(std::string name, Descriptor file, State state)
      : name_(std::move(name)), file_(std::move(file)), state_(state) {}

  std::string name_;
  Descriptor file_;
  State state_;
};

}  // namespace rsvp
