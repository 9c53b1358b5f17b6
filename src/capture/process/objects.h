#pragma once

#include <map>
#include <string>
#include <string_view>

#include "capture/process/event_buffer.h"

namespace rsvp {

// Gives ids to the names of ports, peers, files and locks.
class Objects {
 public:
  explicit Objects(EventBuffer& events) : events_(events) {}

  // Sends ObjectFound if it is new. None for an empty name, or if there are too many. A server's own ports
  // and paths have room of their own, so that ever new files cannot crowd them out.
  ObjectId identify(std::string_view name, bool is_served = false) {
    constexpr std::size_t kMostOfEither = 8192;
    if (const auto known = ids_.find(name); known != ids_.end()) return known->second;
    std::size_t& count = is_served ? served_ : others_;
    if (name.empty() || count == kMostOfEither) return {};
    ++count;
    const ObjectId id = ObjectId::at(ids_.size());
    ids_.emplace(name, id);
    events_.add(ObjectFound{id, std::string(name)});
    return id;
  }

 private:
  EventBuffer& events_;
  std::map<std::string, ObjectId, std::less<>> ids_;
  std::size_t served_ = 0;
  std::size_t others_ = 0;
};

}  // namespace rsvp
