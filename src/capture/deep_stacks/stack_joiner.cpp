#include "capture/deep_stacks/stack_joiner.h"

#include <algorithm>
#include <set>

namespace rsvp {
namespace {

// The live views lag by as much while a sample waits. Evidence comes with deep samples, so the wait also ends
// once the thread has had none for a while.
constexpr Duration kLongestWaitForEvidence = std::chrono::seconds(2);
constexpr Duration kLongestWaitWithoutSamples = std::chrono::milliseconds(300);
constexpr Duration kKeepUnusedOuterStack = std::chrono::seconds(2);
// The limit for all threads together. Only pages with return addresses or saved registers are read.
constexpr std::size_t kMostWatchedPages = 2048;

// Finds the pages that hold a thread's outer frames. Its words mix moments, so its walk is never shown.
class PageFinder final : public StackWords {
 public:
  PageFinder(const Process& process, Tid tid, OuterStack& stack, Timestamp now, std::size_t& pages_left)
      : process_(process), tid_(tid), stack_(stack), now_(now), pages_left_(pages_left) {}

  std::optional<std::uint64_t> word_at(Address address) override {
    if (const auto word = stack_.latest_word(address); word || pages_left_ == 0) return word;
    const Address page = OuterStack::page_of(address);
    OuterStack::PageWords words;
    if (process_.read_memory(tid_, page, std::as_writable_bytes(std::span(words))) != sizeof words)
      return std::nullopt;
    stack_.watch(page, words, now_);
    --pages_left_;
    return stack_.latest_word(address);
  }

 private:
  const Process& process_;
  Tid tid_;
  OuterStack& stack_;
  Timestamp now_;
  std::size_t& pages_left_;
};

// Code without unwind data ends a walk whatever is known of the stack.
bool got_as_far_as_any_could(const Unwound& outer, const OuterStack::WordsAt& words) {
  return outer.end == StackEnd::NoUnwindData ? !words.has_withheld() : outer.end != StackEnd::CopyTooShort;
}

}  // namespace

void StackJoiner::add(Timestamp time, Tid tid, Sample sample, const std::optional<WalkState>& cut) {
  if (cut) {
    if (!reader_) reader_.emplace(process_);
    unspent_deep_time_ += sample.weight;
    DeepThread& thread = threads_.try_emplace(tid, DeepThread{time, *cut}).first->second;
    thread.sampled_at = time;
    thread.last_cut = *cut;
    thread.stack.add_deep_sample(time, sample.weight);
  }
  waiting_.push_back({time, tid, std::move(sample), cut});
  pass_on();
}

void StackJoiner::settle(Timestamp now) {
  if (threads_.empty()) return;
  take_reads();
  join_waiting(now);
  plan_reads(now);
  pass_on();
}

void StackJoiner::flush() {
  take_reads();
  join_waiting(Timestamp::max());
  threads_.clear();
  if (reader_) reader_->follow({}, {});
  pass_on();
}

void StackJoiner::finish() {
  if (reader_) reader_->stop();
  flush();
}

std::optional<Timestamp> StackJoiner::waiting_since() const {
  return waiting_.empty() ? std::nullopt : std::optional(waiting_.front().time);
}

void StackJoiner::take_reads() {
  if (!reader_) return;
  for (const StackReader::Read& read : reader_->take()) {
    if (const auto thread = threads_.find(read.tid); thread != threads_.end())
      thread->second.stack.add_read(read.when, read.pages);
  }
}

void StackJoiner::join_waiting(Timestamp now) {
  // Once a thread has an undecided sample, its later ones must wait too, so they are not walked.
  std::set<Tid> undecided;
  for (Waiting& waiting : waiting_) {
    if (!waiting.cut || undecided.contains(waiting.tid)) continue;
    DeepThread& thread = threads_.at(waiting.tid);
    const Outcome outcome = join(waiting, *waiting.cut, thread);
    if (outcome == Outcome::Undecided && now - waiting.time < kLongestWaitForEvidence &&
        now - thread.sampled_at < kLongestWaitWithoutSamples) {
      undecided.insert(waiting.tid);
      continue;
    }
    thread.steady_for = outcome == Outcome::Unsteady ? Duration{} : thread.steady_for + waiting.sample.weight;
    waiting.cut.reset();
  }
}

StackJoiner::Outcome StackJoiner::join(Waiting& waiting, const WalkState& cut, DeepThread& thread) {
  OuterStack& stack = thread.stack;
  if (stack.page_count() == 0) {
    thread.needs_pages = true;
    return Outcome::Unsteady;
  }
  if (!stack.was_read_after(waiting.time)) return Outcome::Undecided;

  OuterStack::WordsAt proven(stack, waiting.time, OuterStack::Evidence::Enough);
  const ResolvedStack outer = stacks_.resume(cut, proven);
  if (got_as_far_as_any_could(outer.unwound, proven)) {
    std::vector<LocationId>& frames = waiting.sample.stack;
    // The kernel's chain of frame pointers may have given some of the same callers.
    frames.erase(frames.begin(), frames.end() - static_cast<std::ptrdiff_t>(cut.depth));
    frames.insert(frames.begin(), outer.frames.begin(), outer.frames.end());
    waiting.sample.end = outer.unwound.end;
    return Outcome::Joined;
  }

  OuterStack::WordsAt unchanged(stack, waiting.time, OuterStack::Evidence::MayYetBeEnough);
  if (got_as_far_as_any_could(stacks_.resume(cut, unchanged).unwound, unchanged)) return Outcome::Undecided;
  thread.needs_pages = thread.needs_pages || unchanged.has_missed_a_page();
  return Outcome::Unsteady;
}

void StackJoiner::plan_reads(Timestamp now) {
  const Timestamp long_ago = now - kKeepUnusedOuterStack;
  std::erase_if(threads_, [&](const auto& entry) { return entry.second.sampled_at < long_ago; });
  std::size_t pages_left = kMostWatchedPages;
  for (auto& [tid, thread] : threads_) {
    // Queued samples still need their pages.
    thread.stack.forget_pages_unused_since(waiting_since().value_or(now) - kKeepUnusedOuterStack);
    pages_left -= thread.stack.page_count();
  }

  StackReader::Plan plan{.interval = StackReader::kLongestInterval};
  for (auto& [tid, thread] : threads_) {
    if (std::exchange(thread.needs_pages, false)) {
      PageFinder finder(process_, tid, thread.stack, now, pages_left);
      stacks_.resume(thread.last_cut, finder);
    }
    if (thread.stack.page_count() > 0) plan.pages[tid] = thread.stack.pages();
    // The longer the frames have been steady, the slower the reads can be. The factor 2 allows for delays.
    plan.interval = std::clamp(thread.steady_for / (2 * OuterStack::kLeastReads),
                               StackReader::kShortestInterval, plan.interval);
  }
  if (reader_) reader_->follow(std::move(plan), std::exchange(unspent_deep_time_, {}));
}

void StackJoiner::pass_on() {
  for (; !waiting_.empty() && !waiting_.front().cut; waiting_.pop_front())
    pass_on_(waiting_.front().time, std::move(waiting_.front().sample));
}

}  // namespace rsvp
