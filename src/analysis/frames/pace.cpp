#include "analysis/frames/pace.h"

#include <algorithm>

#include "analysis/frames/frame_totals.h"

namespace rsvp {
namespace {

constexpr std::size_t kPaceFrames = 60;
constexpr int kMostTurnsOfAFrame = 4;
constexpr std::size_t kFramesPerPaceUpdate = 8;

Duration quantile_of(std::vector<Duration>& times, std::size_t percent) {
  const auto nth = times.begin() + static_cast<std::ptrdiff_t>((times.size() - 1) * percent / 100);
  std::ranges::nth_element(times, nth);
  return *nth;
}

Duration median_of(std::vector<Duration> times) {
  return quantile_of(times, 50);
}

// The median absolute deviation.
Duration deviation_of(std::vector<Duration> times) {
  const Duration median = quantile_of(times, 50);
  for (Duration& time : times) time = std::chrono::abs(time - median);
  return quantile_of(times, 50);
}

// Whether three quarters of the times are within a tenth of their median.
bool is_even(const std::vector<Duration>& times, Duration median) {
  const auto is_near = [&](Duration time) { return std::chrono::abs(time - median) <= median / 10; };
  return std::ranges::count_if(times, is_near) * 4 >= std::ssize(times) * 3;
}

// Jitter makes one frame long and the next one short, which a mean cancels and a median does not.
Duration mean_near(const std::vector<Duration>& lengths, Duration median) {
  Duration sum{};
  std::int64_t count = 0;
  for (const Duration length : lengths) {
    if (std::chrono::abs(length - median) > median * 2 / 5) continue;
    sum += length;
    ++count;
  }
  return sum / count;
}

// A limiter that keeps to a grid, as a display does, gives a late frame the next free turn. If a busy machine
// makes all frames late, they take different multiples of the true period, and none waits for longer than it.
std::optional<Duration> grid_of(std::span<const FrameTimes> frames, Duration median) {
  for (int turns = 2; turns <= kMostTurnsOfAFrame && median / turns >= kShortestPace; ++turns) {
    const Duration step = median / turns;
    std::size_t fitting = 0;
    std::size_t unlike_the_median = 0;
    std::int64_t steps = 0;
    Duration time{};
    for (const FrameTimes& frame : frames) {
      const Duration waited = frame.waited();
      const Duration work = frame.length - waited - frame.runnable;
      const std::int64_t multiple = (frame.period + step / 2) / step;
      steps += multiple;
      time += frame.period;
      if (waited == Duration{} || waited > step * 11 / 10 || work > step ||
          std::chrono::abs(frame.period - multiple * step) > step / 4)
        continue;
      ++fitting;
      if (multiple != turns) ++unlike_the_median;
    }
    if (fitting * 4 >= frames.size() * 3 && unlike_the_median * 8 > frames.size()) return time / steps;
  }
  return std::nullopt;
}

}  // namespace

UsualFrame UsualFrame::of(std::span<const FrameTimes> frames) {
  const auto each = [&](auto time) {
    std::vector<Duration> times(frames.size());
    std::ranges::transform(frames, times.begin(), time);
    return times;
  };
  std::vector<Duration> lengths = each(&FrameTimes::period);
  const std::vector<Duration> spares = each(&FrameTimes::spare);
  const Duration spare = median_of(spares);
  // A loop that sleeps for a fixed time, however long its frames take, is slower by all the time that it
  // lacks a CPU.
  std::vector<Duration> own = each([](const FrameTimes& frame) { return frame.length - frame.runnable; });
  if (spare > Duration{} && std::max(deviation_of(spares), deviation_of(own)) * 3 < deviation_of(lengths))
    lengths = std::move(own);
  const Duration median = median_of(lengths);
  const Duration deviation = deviation_of(lengths);
  UsualFrame usual{{mean_near(lengths, median), spare, median_of(each(&FrameTimes::display)),
                    median_of(each(&FrameTimes::unknown)), median_of(each(&FrameTimes::runnable))},
                   deviation <= median / 10};
  usual.is_timed = is_even(lengths, median) || (spare > Duration{} && is_even(spares, spare));
  if (const std::optional<Duration> step = grid_of(frames, median)) {
    usual.length = *step;
    usual.is_steady = usual.is_timed = true;
  }
  // Where lengths scatter, as they do without a limiter, the longer ones are ordinary too.
  if (!usual.is_steady && usual.spare == Duration{})
    usual.length = std::max(usual.length, std::min(quantile_of(lengths, 90), median + 3 * deviation));
  return usual;
}

bool UsualFrame::is_paced() const {
  return spare > kLongestYield || (is_steady && display + unknown > kLongestYield);
}

std::optional<Duration> Pace::expected() const {
  return usual_ ? std::optional(std::max(usual_->length, kShortestPace)) : std::nullopt;
}

bool Pace::has_no_deadline() const {
  return !is_paced() && usual_->length < kAssumedFrame * 9 / 10;
}

// Spare time alone proves nothing. A limiter that keeps to a grid, as a display does, also waits longer after
// a frame has missed its turn, but never for over a period.
bool Pace::is_chosen(const UsualFrame& slower) const {
  if (!slower.is_steady) return false;
  if (has_no_deadline() && slower.spare > kLongestYield) return true;
  // A window may move to a slower display, but below 60 Hz it is more likely the GPU that is slow.
  const bool is_a_refresh_rate = slower.length < kAssumedFrame * 11 / 10;
  const Duration spare = slower.spare + (is_a_refresh_rate ? slower.display : Duration{});
  const Duration more = spare - usual_->spare - (is_a_refresh_rate ? usual_->display : Duration{});
  const Duration period = *expected();
  return is_beyond(spare, period) ||
         (slower.length - spare <= period && more >= (slower.length - period) / 2);
}

bool Pace::start_from(std::span<const FrameTimes> frames) {
  UsualFrame usual = UsualFrame::of(frames);
  if (!usual_ && !usual.is_paced()) {
    // A busy machine is not the program's pace.
    std::vector<FrameTimes> own;
    for (const FrameTimes& frame : frames) own.push_back({.period = frame.length - frame.runnable});
    usual.length = std::min(usual.length, std::max(UsualFrame::of(own).length, kAssumedFrame));
  }
  if (!take(usual)) return false;
  frames = frames.last(std::min(frames.size(), kPaceFrames));
  recent_.assign(frames.begin(), frames.end());
  return true;
}

void Pace::follow(const FrameTimes& frame) {
  // A frame that had no time to wait says nothing about the limiter.
  if (is_paced() && frame.waited() == Duration{} && frame.length > usual_->length) return;
  recent_.push_back(frame);
  if (++since_update_ < kFramesPerPaceUpdate) return;
  since_update_ = 0;
  if (recent_.size() > kPaceFrames) recent_.erase(recent_.begin(), recent_.end() - kPaceFrames);
  take(UsualFrame::of(recent_));
}

bool Pace::take(UsualFrame frames) {
  // The allowance is for measuring. It counts from the shortest pace, so that the pace cannot creep.
  // Undisturbed frames with time to spare also correct a pace that was measured on a busy machine.
  const bool is_undisturbed =
      frames.is_steady && frames.spare > kLongestYield && frames.runnable < frames.length / 50;
  if (usual_ && frames.length <= shortest_ * (is_undisturbed ? 115 : 102) / 100) {
    shortest_ = std::min(shortest_, frames.length);
    usual_ = frames;
    return true;
  }
  if (usual_ && !is_chosen(frames)) {
    // A program without a limiter takes as long as its work does, and that is late only below 60 fps.
    if (!has_no_deadline()) return false;
    frames.length = std::min(frames.length, kAssumedFrame);
  }
  shortest_ = frames.length;
  usual_ = frames;
  return true;
}

}  // namespace rsvp
