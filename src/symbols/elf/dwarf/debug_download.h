#pragma once

#include <atomic>
#include <future>
#include <memory>
#include <string>
#include <thread>

namespace rsvp {

// Fetches one debug file from the user's debuginfod servers, on a thread of its own.
class DebugDownload {
 public:
  struct Result {
    std::string path;     // in debuginfod's cache; empty on failure
    std::string problem;  // empty if the servers simply do not have the file
  };

  // Whether DEBUGINFOD_URLS names a server.
  static bool is_set_up();

  explicit DebugDownload(std::string build_id);
  DebugDownload(const DebugDownload&) = delete;
  DebugDownload& operator=(const DebugDownload&) = delete;
  // Cancels it, without waiting for a slow server.
  ~DebugDownload();

  bool is_finished() const;
  Result take_result() { return result_.get(); }

 private:
  std::shared_ptr<std::atomic<bool>> cancelled_ = std::make_shared<std::atomic<bool>>(false);
  std::future<Result> result_;
  std::thread thread_;
};

}  // namespace rsvp
