#include "app/window_run.h"

#include <fmt/chrono.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "app/messages.h"
#include "model/text.h"
#include "platform/clock.h"
#include "platform/invoking_user.h"
#include "platform/output_file.h"
#include "platform/signals.h"

namespace rsvp {
namespace {

std::string report_stem(const Target& target) {
  constexpr std::size_t kMaxNameBytes = 40;
  std::string name(file_name_of(target.path).substr(0, kMaxNameBytes));
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-' && c != '.'; }, '_');
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  return fmt::format("rsvp-{}-{:%Y%m%d-%H%M%S}", name, local);
}

std::string save_under_new_name(const std::string& stem, std::string_view text) {
  for (int number = 1;; ++number) {
    if (auto file =
            OutputFile::create_new(number == 1 ? stem + ".txt" : fmt::format("{}-{}.txt", stem, number))) {
      file->replace_contents(text);
      return file->name();
    }
  }
}

std::string save_report(const Report& report) {
  const std::string text = text_report(report);
  const std::string stem = report_stem(report.snapshot.target);
  std::string path;
  try {
    path = save_under_new_name(stem, text);
  } catch (const Error& error) {
    // The moment that the user wanted to keep will not come again.
    tell_user(error.what());
    path = save_under_new_name("/tmp/" + stem, text);
  }
  const std::string message = fmt::format("saved {}", path);
  tell_user(message);
  return message;
}

// sudo keeps DISPLAY, but X looks for its key in root's home.
void borrow_display_key() {
  const auto user = invoking_user();
  if (!user || user->home.empty()) return;
  if (const std::string key = user->home + "/.Xauthority"; access(key.c_str(), R_OK) == 0)
    setenv("XAUTHORITY", key.c_str(), 0);
}

}  // namespace

std::unique_ptr<Window> try_to_open_window(const Options& /*options*/) {
  borrow_display_key();
  try {
    return std::make_unique<Window>();
  } catch (const Error& error) {
    tell_user(error.what());
    return nullptr;
  }
}

void run_in_window(Window& window, ChosenTarget& target, const Options& options) {
  Attachment attachment(target, options, {});
  const Timestamp end = options.duration ? monotonic_now() + *options.duration : Timestamp::max();
  const ViewServices services{
      .snapshot = [&] { return attachment.snapshot(); },
      .read_source = attachment.source_reader(),
      .set_rate = [&](unsigned rate_hz) { attachment.capture().set_rate(rate_hz); },
      .save_report =
          [&](const Snapshot& snapshot, const Query& query) {
            return save_report({snapshot, query, attachment.source_reader()});
          },
      .profile_self =
          [] {
            return fmt::format("started another rsvp (PID {}) on this one", launch_profiler_of_self().value);
          },
      .choose_frame_function =
          [&](const std::string& name) { attachment.capture().choose_frame_function(name); },
      .mark_scene = [&](const std::string& name, bool begins) { attachment.mark_scene(name, begins); },
      .interrupted = [end] { return interrupt_requested() || monotonic_now() >= end; }};
  window.run(services, options.query);
}

}  // namespace rsvp
