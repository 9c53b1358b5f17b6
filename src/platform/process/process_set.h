#pragma once

#include <map>
#include <vector>

#include "platform/process/process.h"

namespace rsvp {

// The processes that a source has to cover. Whoever adds one keeps it alive until it is removed.
class ProcessSet {
 public:
  explicit ProcessSet(bool follows_children) : follows_children_(follows_children) {}
  explicit ProcessSet(const Process& only) : follows_children_(false) { add(only); }

  bool follows_children() const { return follows_children_; }
  void add(const Process& process) { all_[process.pid()] = &process; }
  void remove(Pid pid) { all_.erase(pid); }

  const std::map<Pid, const Process*>& all() const { return all_; }
  // The set must not be empty.
  const Process& any() const { return *all_.begin()->second; }
  const Process* find(Pid pid) const {
    const auto found = all_.find(pid);
    return found == all_.end() ? nullptr : found->second;
  }

  std::vector<Tid> threads() const {
    std::vector<Tid> threads;
    for (const auto& [pid, process] : all_) {
      for (const Tid tid : process->threads()) threads.push_back(tid);
    }
    return threads;
  }

 private:
  bool follows_children_;
  std::map<Pid, const Process*> all_;
};

}  // namespace rsvp
