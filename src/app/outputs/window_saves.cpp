#include "app/outputs/window_saves.h"

#include <fmt/chrono.h>
#include <fmt/core.h>

#include <algorithm>

#include "analysis/wording/wording.h"
#include "app/cli/messages.h"
#include "base/error.h"
#include "base/text.h"
#include "platform/files/output_file.h"

namespace rsvp {
namespace {

std::string report_stem(const Target& target) {
  constexpr std::size_t kMaxNameBytes = 40;
  std::string name(file_name_of(target.path).substr(0, kMaxNameBytes));
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-' && c != '.'; }, '_');
  return fmt::format("rsvp-{}-{:%Y%m%d-%H%M%S}", name, local_time_of(std::chrono::system_clock::now()));
}

std::string save_under_new_name(const std::string& stem, std::string_view ending, std::string_view contents) {
  for (int number = 1;; ++number) {
    const std::string path =
        fmt::format("{}{}{}", stem, number == 1 ? "" : fmt::format("-{}", number), ending);
    if (auto file = OutputFile::create_new(path)) {
      file->replace_contents(contents);
      return file->name();
    }
  }
}

std::string save_somewhere(const Target& target, std::string_view ending, std::string_view contents,
                           std::string_view remark = "") {
  const std::string stem = report_stem(target);
  std::string path;
  try {
    path = save_under_new_name(stem, ending, contents);
  } catch (const Error& error) {
    // Fall back to /tmp, since the moment that the user wants to keep will not come again.
    tell_user(error.what());
    path = save_under_new_name("/tmp/" + stem, ending, contents);
  }
  const std::string message = fmt::format("saved {}{}", path, remark);
  tell_user(message);
  return message;
}

}  // namespace

std::string save_report(const Report& report) {
  return save_somewhere(report.snapshot.root().target, ".txt", text_report(report));
}

std::string save_html_report(const Report& report) {
  return save_somewhere(report.snapshot.root().target, ".html", html_report(report));
}

void SavableRecording::set_frame_target(std::optional<Duration> target) {
  const std::scoped_lock lock(mutex_);
  recent_.set_frame_target(target);
}

void SavableRecording::add(const Events& events) {
  const std::scoped_lock lock(mutex_);
  recent_.add(events);
}

std::string SavableRecording::save(const Target& target) {
  std::unique_lock lock(mutex_);
  const RecentRecording::Copy copy = recent_.copy();
  lock.unlock();
  return save_somewhere(
      target, ".rsvp", copy.bytes,
      fmt::format(" ({} {}, {})", copy.is_whole_run ? "all" : "the last", duration_text(copy.length),
                  bytes_text(static_cast<double>(copy.bytes.size()))));
}

}  // namespace rsvp
