// Feeds the reader, and takes whatever it lets through on to a history and every report.

#include "support/event_maker.h"
#include "support/every_report.h"

namespace rsvp::test {
namespace {

Events events_from(std::string_view input) {
  EventMaker maker(
      [&] { return static_cast<std::uint8_t>(input.empty() ? 0 : wire::take_bytes(input, 1)[0]); }, true);
  while (!input.empty()) maker.add_any();
  return std::move(maker).finish();
}

// Checksums would keep the fuzzer from the records, and those from analysis, so it can enter at each level.
std::string recording_from(char level, std::string_view input) {
  if (level == '\x89') return level + std::string(input);
  if (level != 'R') return recording_of(events_from(input));
  std::string bytes = wire::file_header();
  wire::BlockPacker().pack(input, input.size() * wire::kEventWeight, true, bytes);
  return bytes;
}

// So that folding and shrinking happen.
constexpr HistoryLimits kTinyLimits{.samples = 1,
                                    .readings = 1,
                                    .switches = 16,
                                    .waits = 1,
                                    .fold_old_samples = true,
                                    .folded_stack_rows = 16,
                                    .ended_threads = 2};

}  // namespace
}  // namespace rsvp::test

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace rsvp;
  if (size == 0) return 0;
  const std::string bytes = test::recording_from(data[0], {data + 1, size - 1});
  test::Opened opened;
  try {
    opened = test::open_recording(bytes);
  } catch (const Error&) {
    return 0;
  }
  test::every_report(test::snapshot_of(opened, size % 2 == 0 ? test::kTinyLimits : HistoryLimits{}));
  test::trace_of(opened, size % 2 == 0);
  return 0;
}
