#pragma once

#include <mutex>
#include <string>

#include "formats/recording/recent_recording.h"
#include "formats/report.h"

// What the window's keys save, each under a new name. They return a message, and throw Error.
namespace rsvp {

std::string save_report(const Report& report);
std::string save_html_report(const Report& report);

// Any thread may use it.
class SavableRecording {
 public:
  SavableRecording(const FrameRules& rules, CommandLines command_lines) : recent_(rules, {}, command_lines) {}

  void add(const Events& events);
  void set_frame_target(std::optional<Duration> target);
  std::string save(const Target& target);

 private:
  std::mutex mutex_;
  RecentRecording recent_;
};

}  // namespace rsvp
