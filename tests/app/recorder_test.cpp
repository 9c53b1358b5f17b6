#include "app/outputs/recorder.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <csignal>
#include <future>
#include <random>

#include "support/recordings.h"

namespace rsvp::test {
namespace {

using namespace std::chrono_literals;

class RecorderOnAPipe : public testing::Test {
 protected:
  void SetUp() override {
    std::signal(SIGPIPE, SIG_IGN);
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe(ends.data()), 0);
    reader_ = Descriptor(ends[0]);
    writer_ = Descriptor(ends[1]);
    ASSERT_GE(fcntl(ends[1], F_SETPIPE_SZ, 4096), 0);
  }

  void start(const RecorderLimits& limits) {
    recorder_.emplace(OutputFile::open(fmt::format("/dev/fd/{}", writer_.get())), limits);
    writer_ = {};
    recorder_->begin({});
    recorder_->start_writing();
    recorder_->add({{now_, ProcessFound{}}, {now_, ThreadFound{{0}, {1}, "main"}}});
  }

  // They fill a block, and far more than the pipe takes.
  void add_samples(int count) {
    Events events;
    for (int i = 0; i < count; ++i)
      events.push_back({now_ += Duration(random_() % 1'000'000), Sample{{0}, 1ms, {kNoStackLocation}}});
    recorder_->add(events);
  }

  std::string read_to_the_end() const {
    std::string bytes;
    std::array<char, 4096> buffer{};
    for (ssize_t count = 0; (count = read(reader_.get(), buffer.data(), buffer.size())) > 0;)
      bytes.append(buffer.data(), static_cast<std::size_t>(count));
    return bytes;
  }

  void expect_failure(const std::string& cause) {
    EXPECT_THAT([&] { recorder_->finish([] { return false; }); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(cause)));
  }

  Descriptor reader_;
  Descriptor writer_;
  std::optional<Recorder> recorder_;
  Timestamp now_{100s};
  std::minstd_rand random_{1};
};

TEST_F(RecorderOnAPipe, WhileNobodyReadsItDropsSamplesAndCountsEachOne) {
  start({.thin_above_bytes = 1000});
  add_samples(20'000);
  add_samples(300);
  add_samples(45);
  auto bytes = std::async(std::launch::async, [this] { return read_to_the_end(); });
  const Recorder::Outcome outcome = recorder_->finish([] { return false; });
  recorder_.reset();

  const Opened opened = open_recording(bytes.get());
  EXPECT_TRUE(opened.is_whole);
  std::uint64_t kept = 0;
  std::uint64_t lost = 0;
  for (const Event& event : opened.events) {
    kept += std::holds_alternative<Sample>(event.what) ? 1 : 0;
    if (const auto* loss = std::get_if<SamplesLost>(&event.what)) lost += loss->count;
  }
  EXPECT_EQ(kept, 20'000U);
  EXPECT_EQ(lost, 345U);
  EXPECT_THAT(text_of(outcome.thinned.value()),
              testing::StartsWith("345 samples and 0 other events are left out"));
  EXPECT_EQ(std::get<Warning>(opened.events.back().what), outcome.thinned);
}

TEST_F(RecorderOnAPipe, GivesUpRatherThanGrowWithoutBound) {
  start({.give_up_above_bytes = 1000});
  add_samples(20'000);
  add_samples(1);
  EXPECT_TRUE(recorder_->has_failed());
  expect_failure("has taken nothing for too long");
}

TEST_F(RecorderOnAPipe, DoesNotWaitForEverAtTheEnd) {
  start({.timeout = 1ms});
  add_samples(20'000);
  expect_failure("has not taken the last");
}

TEST_F(RecorderOnAPipe, SaysThatTheReaderHasGone) {
  start({});
  reader_ = {};
  expect_failure("the reader has gone");
}

}  // namespace
}  // namespace rsvp::test
