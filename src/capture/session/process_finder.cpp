#include "capture/session/process_finder.h"

#include <algorithm>
#include <iterator>

#include "platform/process/process_list.h"

namespace rsvp {
namespace {

constexpr int kBackOffAfterListing = 100;

// Those that are not in `before`, which becomes the new list.
std::vector<Pid> newly_listed(std::vector<Pid> now, std::vector<Pid>& before) {
  std::ranges::sort(now);
  std::vector<Pid> fresh;
  std::ranges::set_difference(now, before, std::back_inserter(fresh));
  before = std::move(now);
  return fresh;
}

}  // namespace

void ProcessFinder::look(Duration interval) {
  const Timestamp now = sources_.now();
  if (interval > Duration{} && now - looked_at_ < std::max(interval, back_off_)) return;
  const bool is_first = std::exchange(looked_at_, now) == Timestamp{};
  const Duration before = sources_.cpu_time();
  const auto note = [this](const std::vector<Pid>& pids, bool is_in_cgroup) {
    for (const Pid pid : pids) {
      if (pid != own_pid() && processes_.find(pid) == nullptr)
        found_.push_back({pid, sources_.parent(pid), is_in_cgroup});
    }
  };
  if (processes_.follows_children()) note(newly_listed(sources_.pids(), listed_), false);
  try {
    if (!cgroup_.empty()) note(newly_listed(sources_.cgroup(cgroup_), in_cgroup_), true);
  } catch (const Error&) {
    in_cgroup_.clear();  // it was removed, as when a unit restarts
  }
  if (!is_first) back_off_ = (sources_.cpu_time() - before) * kBackOffAfterListing;
}

void ProcessFinder::take(const std::function<void(Pid, Pid)>& adopt) {
  // Pids wrap around, so a child can come before its parent.
  for (const bool takes_cgroup : {false, true}) {
    for (std::size_t taken = 1; taken > 0;) {
      taken = std::erase_if(found_, [&](const Listed& found) {
        if (processes_.find(found.pid) != nullptr) return true;
        const bool is_child = processes_.follows_children() && processes_.find(found.parent) != nullptr;
        if (!is_child && (!takes_cgroup || !found.is_in_cgroup)) return false;
        adopt(found.pid, found.parent);
        return true;
      });
    }
  }
  found_.clear();
}

}  // namespace rsvp
