#pragma once

#include <set>
#include <string>
#include <vector>

#include "capture/markers/mark.h"
#include "capture/process/event_buffer.h"

namespace rsvp {

// Tracks the open scenes. The program's own unbalanced marks are passed on, but marks that rsvp missed,
// before it attached or in a gap, must not look like such a mistake.
class MarkedScenes {
 public:
  explicit MarkedScenes(EventBuffer& events) : events_(events) {}

  // Nothing is sent until this is called. Those that are open then begin.
  void start_sending(Timestamp time);

  void begin(const Mark& mark);
  void end(const Mark& mark);
  void bridge_gap(const Mark& gap);
  void note_unseen_marks();
  void end_all(Timestamp time);

 private:
  struct Open {
    std::string name;
    MarkerRingId ring;
  };

  std::vector<Open>::iterator find(const std::string& name);
  void send(Timestamp time, EventKinds::Variant event);

  EventBuffer& events_;
  std::vector<Open> open_;  // the outermost first
  bool is_sending_ = false;
  bool saw_all_ = true;
  std::set<std::string> known_closed_;  // used only once marks have been missed
};

}  // namespace rsvp
