#include "capture/deep_stacks/outer_stack.h"

#include <algorithm>
#include <utility>

namespace rsvp {
namespace {

constexpr std::size_t kRememberedReads = 8192;
constexpr std::size_t kRememberedDeepSamples = 65'536;

std::optional<std::size_t> index_in_page(Address address) {
  if (address.value % sizeof(std::uint64_t) != 0) return std::nullopt;
  return address.value % OuterStack::kPageBytes / sizeof(std::uint64_t);
}

}  // namespace

void OuterStack::watch(Address page, const PageWords& words, Timestamp now) {
  if (const auto [entry, is_new] = pages_.try_emplace(page); is_new) {
    entry->second.values = words;
    entry->second.used_at = now;
  }
}

void OuterStack::forget_pages_unused_since(Timestamp time) {
  std::erase_if(pages_, [time](const auto& entry) { return entry.second.used_at < time; });
}

std::vector<Address> OuterStack::pages() const {
  std::vector<Address> addresses;
  addresses.reserve(pages_.size());
  for (const auto& [address, page] : pages_) addresses.push_back(address);
  return addresses;
}

void OuterStack::add_read(Range<Timestamp> when, std::span<const PageCopy> copies) {
  ++last_read_;
  reads_.push_back(when);
  if (reads_.size() > kRememberedReads) reads_.pop_front();

  for (const auto& [address, words] : copies) {
    const auto entry = pages_.find(address);
    if (entry == pages_.end()) continue;
    Page& page = entry->second;
    const ReadNumber previous = std::exchange(page.last_read, last_read_);
    const bool is_unbroken = previous != 0 && previous + 1 == last_read_;
    if (is_unbroken && page.values == *words) continue;
    for (std::size_t i = 0; i < words->size(); ++i) {
      if (is_unbroken && page.values[i] == (*words)[i]) continue;
      if (previous - page.unchanged_since[i] + 1 >= kLeastReads)
        page.ended[i] = {page.values[i], page.unchanged_since[i], previous};
      page.values[i] = (*words)[i];
      page.unchanged_since[i] = last_read_;
    }
  }
}

void OuterStack::add_deep_sample(Timestamp time, Duration weight) {
  deep_times_.push_back({time, deep_time_until(Timestamp::max()) + weight});
  if (deep_times_.size() <= kRememberedDeepSamples) return;
  forgotten_deep_time_ = deep_times_.front().total;
  deep_times_.pop_front();
}

std::optional<std::uint64_t> OuterStack::latest_word(Address address) const {
  const auto page = pages_.find(page_of(address));
  const auto index = index_in_page(address);
  if (page == pages_.end() || !index) return std::nullopt;
  return page->second.values[*index];
}

const Range<Timestamp>& OuterStack::time_of(ReadNumber read) const {
  return reads_[reads_.size() - 1 - std::min<std::size_t>(last_read_ - read, reads_.size() - 1)];
}

Duration OuterStack::deep_time_until(Timestamp time) const {
  const auto later = std::ranges::upper_bound(deep_times_, time, {}, &DeepTime::time);
  return later == deep_times_.begin() ? forgotten_deep_time_ : std::prev(later)->total;
}

OuterStack::WordsAt::WordsAt(OuterStack& stack, Timestamp time, Evidence evidence)
    : stack_(stack), time_(time), evidence_(evidence) {
  const auto& reads = stack.reads_;
  const auto number_of = [&](const auto& read) {
    return stack.last_read_ + 1 - static_cast<ReadNumber>(reads.end() - read);
  };
  // A read that was under way at that moment is on neither side of it.
  const auto unfinished = std::ranges::upper_bound(reads, time, {}, &Range<Timestamp>::end);
  const auto after = std::ranges::lower_bound(reads, time, {}, &Range<Timestamp>::begin);
  if (unfinished == reads.begin() || after == reads.end()) return;
  before_ = number_of(unfinished) - 1;
  after_ = number_of(after);
}

std::optional<std::uint64_t> OuterStack::WordsAt::word_at(Address address) {
  if (page_ == nullptr || page_address_ != page_of(address)) {
    page_address_ = page_of(address);
    const auto entry = stack_.pages_.find(page_address_);
    page_ = entry == stack_.pages_.end() ? nullptr : &entry->second;
  }
  if (page_ == nullptr) {
    has_missed_a_page_ = true;
  } else if (const auto i = index_in_page(address)) {
    page_->used_at = std::max(page_->used_at, time_);
    for (const Run& run :
         {Run{page_->values[*i], page_->unchanged_since[*i], page_->last_read}, page_->ended[*i]}) {
      if (counts(run)) return run.value;
    }
  }
  has_withheld_ = true;
  return std::nullopt;
}

bool OuterStack::WordsAt::counts(const Run& run) {
  if (before_ == 0 || run.first > before_ || run.last < after_) return false;
  if (evidence_ == Evidence::MayYetBeEnough && run.last == stack_.last_read_) return true;
  if (run.first == judged_.first && run.last == judged_.last) return judged_counts_;

  const auto deep_time_in = [this](Timestamp begin, Timestamp end) {
    return std::min(end - begin, stack_.deep_time_until(end) - stack_.deep_time_until(begin));
  };
  const Timestamp begin = stack_.time_of(run.first).end;
  const Timestamp end = stack_.time_of(run.last).begin;
  const Duration deep_time = deep_time_in(begin, end);
  const auto reads = std::min<std::int64_t>(run.last - run.first + 1, std::ssize(stack_.reads_));
  const Duration gap = deep_time_in(stack_.time_of(before_).begin, stack_.time_of(after_).end);
  judged_ = run;
  judged_counts_ =
      begin < end && deep_time >= kLeastReads * ((end - begin) / reads) && deep_time >= kLeastGaps * gap;
  return judged_counts_;
}

}  // namespace rsvp
