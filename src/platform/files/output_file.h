#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"
#include "platform/descriptor.h"

namespace rsvp {

// The descriptor that a path such as "-", /dev/stdout or /dev/fd/3 stands for.
std::optional<int> stream_named_by(const std::string& path);

// A report's destination, opened before the run so that a bad path costs nothing. What a file held stays
// until there is something to replace it; a file made for nothing is removed again. Under sudo, a new file
// belongs to the invoking user. No two of these, in any runs, have the same file. Failures throw Error.
class OutputFile {
 public:
  // Waits for the reader of a FIFO, until rsvp is interrupted.
  static OutputFile open(const std::string& path, const std::function<void()>& before_waiting = {});
  // Empty if the path is taken.
  static std::optional<OutputFile> create_new(const std::string& path);

  OutputFile(OutputFile&& other) noexcept = default;
  OutputFile& operator=(OutputFile&&) = delete;
  ~OutputFile();

  const std::string& name() const { return name_; }
  bool is_terminal() const;
  bool is_stream() const { return state_ == State::Stream; }
  void replace_contents(std::string_view contents);
  // For contents that come bit by bit; the first bit replaces what the file held. Returns how much it took,
  // which is nothing if a pipe has stayed full for that long.
  std::size_t append(std::string_view bytes, std::chrono::milliseconds timeout);

 private:
  enum class State { Stream, Existing, Created, Written };
  OutputFile(std::string name, Descriptor file, State state)
      : name_(std::move(name)), file_(std::move(file)), state_(state) {}
  static OutputFile inherited(int stream, std::string name);
  std::size_t write_some(std::string_view bytes, std::chrono::milliseconds timeout);

  std::string name_;
  Descriptor file_;
  State state_;
  Timestamp give_up_at_ = Timestamp::max();  // on a reader that takes nothing
};

}  // namespace rsvp
