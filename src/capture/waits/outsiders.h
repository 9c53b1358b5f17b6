#pragma once

#include <functional>
#include <unordered_map>

#include "capture/outbox.h"
#include "platform/switch_tracer.h"

namespace rsvp {

// Gives ids to the other processes that wake the target's threads.
class Outsiders {
 public:
  using NameOf = std::function<ProcessName(Pid)>;
  Outsiders(Outbox& outbox, NameOf name_of) : outbox_(outbox), name_of_(std::move(name_of)) {}

  // Introduces it if it is new. All that rsvp's pid namespace hides have the pid 0.
  OutsiderId identify(Pid pid, Timestamp now);

 private:
  struct Known {
    OutsiderId id;
    std::string name;
    Timestamp named_at;
  };

  Outbox& outbox_;
  NameOf name_of_;
  std::unordered_map<Pid, Known> known_;
  OutsiderId next_id_{0};
};

}  // namespace rsvp
