#pragma once

#include <memory>
#include <mutex>

#include "platform/macos/dyld/image_list.h"
#include "platform/macos/dyld/region_sweep.h"
#include "platform/macos/mach/counters.h"
#include "platform/process/process.h"

namespace rsvp {

struct Process::Handles {
  struct Layout {
    std::weak_ptr<const macos::Port> task;  // whose it is
    macos::ImageList images;
    macos::RegionSweep regions;
  };

  Handles(Pid process, const macos::ProcessFacts& facts) : pid(process), exit(process, facts) {}

  Pid pid;
  macos::ExitWatch exit;
  mutable macos::Task task{pid, exit};
  mutable macos::Counters counters{pid, exit, task};
  std::mutex layout_mutex;
  Layout layout;
};

}  // namespace rsvp
