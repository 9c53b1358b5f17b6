#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/time.h"
#include "capture/unwind/stack_memory.h"

namespace rsvp {

// The outer part of one thread's stack, beyond the copy that perf takes with a sample. It is read again and
// again while the thread runs, never at the moment of a sample, so a word's value at that moment is inferred
// from its run, the consecutive reads that saw the same value:
//
//   reads     |   |    |  |   |    |   |  |    |   |
//   a word    A   B    B  B   B    B   B  B    B   C
//                 <---------- its run --------->
//   a sample                    *
//                             <gap>
//
// Equal reads on both sides prove little, since the word may have changed and changed back in the gap. But
// reads come at random moments, so a value that holds for a share p of the time escapes n of them with
// probability (1 - p)^n. With "deep time" the CPU time of the samples that outgrew their copy, a word is
// trusted only if
//  - kLeastReads reads of its run fell into deep time. Whatever p is, fewer than one sample in kLeastReads
//    is then expected to get a false value; and
//  - the gap holds at most 1/kLeastGaps of the run's deep time, so that a delayed read hides little.
class OuterStack {
 public:
  static constexpr int kLeastReads = 256;
  static constexpr int kLeastGaps = 100;
  static constexpr std::size_t kPageBytes = 4096;
  using PageWords = std::array<std::uint64_t, kPageBytes / sizeof(std::uint64_t)>;

  static Address page_of(Address address) { return address - address.value % kPageBytes; }

  // Adds a page to those that are read. `words` is for latest_word() alone.
  void watch(Address page, const PageWords& words, Timestamp now);
  void forget_pages_unused_since(Timestamp time);
  std::vector<Address> pages() const;  // in ascending order
  std::size_t page_count() const { return pages_.size(); }

  struct PageCopy {
    Address page;
    std::shared_ptr<const PageWords> words;
  };
  // A page that is left out could not be read.
  void add_read(Range<Timestamp> when, std::span<const PageCopy> copies);
  // Notes a sample that outgrew its copy. Call in order of time.
  void add_deep_sample(Timestamp time, Duration weight);

  bool was_read_after(Timestamp time) const { return !reads_.empty() && reads_.back().begin >= time; }
  // The value in the last read, whether or not it can be trusted.
  std::optional<std::uint64_t> latest_word(Address address) const;

  enum class Evidence : std::uint8_t {
    Enough,
    MayYetBeEnough,  // also words that have not changed so far
  };
  class WordsAt;

 private:
  using ReadNumber = std::uint32_t;  // from 1

  struct Run {
    std::uint64_t value = 0;
    ReadNumber first = 0;
    ReadNumber last = 0;
  };
  struct Page {
    PageWords values{};
    std::array<ReadNumber, std::tuple_size_v<PageWords>> unchanged_since{};
    ReadNumber last_read = 0;
    // Samples are joined some time after they were taken, so each word's last long run outlives it.
    std::array<Run, std::tuple_size_v<PageWords>> ended{};
    Timestamp used_at;
  };
  struct DeepTime {
    Timestamp time;
    Duration total{};  // of the samples up to this one
  };

  // A forgotten read gets the time of the oldest one kept, which only understates a run.
  const Range<Timestamp>& time_of(ReadNumber read) const;
  Duration deep_time_until(Timestamp time) const;

  std::map<Address, Page> pages_;
  std::deque<Range<Timestamp>> reads_;
  ReadNumber last_read_ = 0;
  std::deque<DeepTime> deep_times_;
  Duration forgotten_deep_time_{};
};

// The words that can be trusted at one moment. The OuterStack must not change while this lives.
class OuterStack::WordsAt final : public StackWords {
 public:
  WordsAt(OuterStack& stack, Timestamp time, Evidence evidence);

  std::optional<std::uint64_t> word_at(Address address) override;

  // Whether word_at() has refused a word, and whether that was because its page is not being read.
  bool has_withheld() const { return has_withheld_; }
  bool has_missed_a_page() const { return has_missed_a_page_; }

 private:
  bool counts(const Run& run);

  OuterStack& stack_;
  Timestamp time_;
  Evidence evidence_;
  ReadNumber before_ = 0;  // the reads around that moment; 0 where there is none
  ReadNumber after_ = 0;
  bool has_withheld_ = false;
  bool has_missed_a_page_ = false;

  // Cached, since consecutive words mostly share their page and their run.
  Address page_address_;
  Page* page_ = nullptr;
  Run judged_;
  bool judged_counts_ = false;
};

}  // namespace rsvp
