#pragma once

#include <sys/resource.h>

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "platform/descriptor.h"

namespace rsvp::test {

using Command = std::vector<std::string>;

inline constexpr uid_t kNobody = 65534;

// Polls until the condition holds. False after a time that no healthy run takes.
bool eventually(const std::function<bool()>& condition);

std::string read_file(const std::filesystem::path& path);

// A folder that anyone may write to, removed at the end.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  const std::filesystem::path& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ / name; }
  // Returns the copy's path.
  std::string copy(const std::filesystem::path& file, const std::string& name = "") const;

 private:
  std::filesystem::path path_;
};

struct ChildSetup {
  std::optional<uid_t> user;
  std::map<std::string, std::string> environment;  // added to this one's, which loses its display
  std::map<int, rlim_t> limits;
  std::vector<int> refused_system_calls;  // by a seccomp filter, with EPERM
  std::string directory;
  bool dies_on_attaching = false;  // of SIGSYS, at any ptrace call that names a thread
};

// A process in a group of its own, which is killed with this object.
class Child {
 public:
  explicit Child(const Command& command, const ChildSetup& setup = {});
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  pid_t pid() const { return pid_; }
  std::string pid_text() const { return std::to_string(pid_); }

  // Waits for the next line of standard output. Empty if none comes.
  std::string read_line();
  std::string output() const;
  std::string errors() const;
  void send(const std::string& text = "\n") const;
  void close_input() { input_ = {}; }

  // As a shell gives it: the exit code, or 128 plus the signal. -1 if it does not end.
  int wait() const;

  // A line of /proc/PID/status, such as "State".
  std::string status(const std::string& key) const;
  bool has_thread(const std::string& name) const;

 private:
  pid_t pid_ = -1;
  Descriptor input_;
  Descriptor output_;
  Descriptor errors_;
  std::size_t output_read_ = 0;
};

}  // namespace rsvp::test
