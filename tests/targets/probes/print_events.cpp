// Runs a capture, and prints the events that probes give as lines of "kind time thread details".
//   print_events [--sampler NAME] [--frame-function F] [--transaction F] [--input-function F] PID | --
//   PROGRAM...
// While it is attached to a PID, a line on standard input chooses the frame function.
#include <fmt/core.h>
#include <poll.h>

#include <iostream>
#include <mutex>

#include "capture/session/capture.h"
#include "platform/signals.h"

namespace rsvp {
namespace {

struct EventPrinter {
  Timestamp time;

  void print(const char* kind, ThreadId thread = {0}, const std::string& details = "") const {
    fmt::print("{} {} {} {}\n", kind, time.time_since_epoch().count(), thread.value, details);
  }
  void operator()(const FrameSourceChanged& e) const {
    print("source", {0}, e.source.name + " " + e.source.probe);
  }
  void operator()(const FrameEnded& e) const { print("frame", e.thread); }
  void operator()(const FramesLost& /*e*/) const { print("frames_lost"); }
  void operator()(const TransactionBegan& e) const {
    print("began", e.thread, fmt::format("{} {}", e.key.value, e.name));
  }
  void operator()(const TransactionEnded& e) const { print("ended", e.thread, std::to_string(e.key.value)); }
  void operator()(const TransactionsLost& /*e*/) const { print("transactions_lost"); }
  void operator()(const InputSeen& e) const { print("input", e.thread, e.name); }
  void operator()(const InputWithdrawn& e) const { print("input_withdrawn", e.thread, e.name); }
  void operator()(const CaughtUp& /*e*/) const { print("caught_up"); }
  void operator()(const Warning& e) const {
    if (e.topic == Topic::Frames || e.topic == Topic::Transactions) print("warning", {0}, text_of(e));
  }
  void operator()(const ProcessExited& e) const {
    print("exited", {0}, std::to_string(e.status.code.value_or(-1)));
  }
  void operator()(const auto& /*other*/) const {}
};

void print_events(const Events& events) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  for (const Event& event : events) std::visit(EventPrinter{event.time}, event.what);
  std::fflush(stdout);
}

void run_capture(std::span<char*> arguments) {
  CaptureOptions options{.follows_children = false};
  for (; std::string_view(arguments[0]).size() > 2 && arguments[0][0] == '-';
       arguments = arguments.subspan(2)) {
    const std::string flag = arguments[0];
    const std::string value = arguments[1];
    if (flag == "--sampler") options.sampler = value == "perf" ? Sampler::Perf : Sampler::Suspending;
    if (flag == "--frame-function") options.probes.frame_function = value;
    if (flag == "--transaction") options.probes.transactions.push_back(value);
    if (flag == "--input-function") options.probes.inputs.push_back(value);
  }
  std::optional<LaunchedProgram> launched;
  if (arguments[0][0] == '-') {
    launched.emplace(LaunchOptions{{arguments.begin() + 1, arguments.end()}, true});
    options.launched_path = launched->path();
  }
  const Process process(launched ? launched->pid() : Pid{std::stoi(arguments[0])});
  Capture capture(process, options, print_events);
  capture.start(launched ? &*launched : nullptr);
  while (!capture.wait_for_end(std::chrono::milliseconds(10)) && !interrupt_requested()) {
    pollfd input{.fd = 0, .events = POLLIN};
    if (std::string name; !launched && poll(&input, 1, 0) > 0 && std::getline(std::cin, name))
      capture.choose_frame_function(name);
  }
  capture.stop();
}

}  // namespace
}  // namespace rsvp

int main(int argc, char** argv) try {
  rsvp::take_over_signals();
  rsvp::run_capture({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
