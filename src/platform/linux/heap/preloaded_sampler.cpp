#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <random>

#include "platform/clock.h"
#include "platform/invoking_user.h"
#include "platform/linux/heap/channel.h"
#include "platform/linux/heap/library_files.h"
#include "platform/sources/heap_sources.h"

namespace rsvp {
namespace {

using heap_channel::Channel;

void refuse_unless_preloadable(PreloadVerdict verdict) {
  switch (verdict) {
    case PreloadVerdict::Static:
      throw PreloadRefused("it is statically linked", true);
    case PreloadVerdict::OtherLoader:
      throw PreloadRefused("it uses another C library than the system's", true);
    case PreloadVerdict::GrantsRights:
      throw PreloadRefused("it is set-user-id, or its file gives it other rights", true);
    case PreloadVerdict::OwnAllocator:
      throw PreloadRefused("it has its own malloc", true);
    case PreloadVerdict::Unreadable:
      throw PreloadRefused("it is not an ELF program with section headers, or a script that names one", true);
    case PreloadVerdict::TightLimit:
      throw PreloadRefused("ulimit -v leaves it under 4 GB of address space", true);
    case PreloadVerdict::Sanitizer:
      throw PreloadRefused("a sanitizer has replaced its allocator: build it without -fsanitize", false);
    default:
      break;
  }
}

// The kernel frees it when the last process that has it ends. Linux lets others attach it until then.
class SharedChannel {
 public:
  SharedChannel() : id_(shmget(IPC_PRIVATE, sizeof(Channel), IPC_CREAT | 0600)) {
    void* memory = id_ < 0 ? MAP_FAILED : shmat(id_, nullptr, 0);
    const int error = errno;
    shmid_ds status{};
    if (const auto user = invoking_user(); user && shmctl(id_, IPC_STAT, &status) == 0) {
      status.shm_perm.uid = user->uid;
      shmctl(id_, IPC_SET, &status);
    }
    shmctl(id_, IPC_RMID, nullptr);
    if (memory == MAP_FAILED)
      throw PreloadRefused(fmt::format("there is no System V shared memory ({})", std::strerror(error)),
                           true);
    channel_ = static_cast<Channel*>(memory);
  }
  SharedChannel(const SharedChannel&) = delete;
  SharedChannel& operator=(const SharedChannel&) = delete;
  ~SharedChannel() {
    channel_->read_at = 0;
    channel_->sampling.least_interval = 0;  // which ends the sampling
    shmdt(channel_);
  }

  int id() const { return id_; }
  Channel* operator->() const { return channel_; }

 private:
  int id_;
  Channel* channel_ = nullptr;
};

// The target can write anything into the channel, so each entry is copied first and then checked.
class ChannelReader final : public PreloadedSampler {
 public:
  explicit ChannelReader(const std::string& library) {
    channel_->token = std::random_device()();
    const char* preloaded = std::getenv("LD_PRELOAD");
    variables_ = {fmt::format("{}{}{}{}", heap_channel::kPreloadVariable, library,
                              preloaded != nullptr ? ":" : "", preloaded != nullptr ? preloaded : ""),
                  fmt::format("{}{}:{}", heap_channel::kVariable, channel_.id(), channel_->token)};
    if (preloaded != nullptr) variables_.emplace_back(heap_channel::kSpareVariable);
  }

  std::vector<std::string> variables() const override { return variables_; }
  void leave_out_children_of(Pid pid) override { channel_->only_pid = pid.value; }

  std::uint64_t resident_bytes() const override {
    constexpr std::uint64_t kTableBytes = heap_channel::kBuckets * heap_channel::kBucketBytes;
    return std::min(kTableBytes, samples_ * static_cast<std::uint64_t>(getpagesize())) +
           entries_used_ * sizeof(heap_channel::Entry) + chunks_used_ * sizeof(heap_channel::Chunk);
  }

  void set_pace(HeapPace pace) override {
    channel_->sampling.least_interval = pace.least_interval;
    channel_->sampling.price = 1'000'000'000 / pace.most_samples_a_second;
    channel_->read_at = static_cast<std::uint64_t>(monotonic_now().time_since_epoch().count());
  }

  // The scan is not atomic, so it could find a free and miss its allocation. But an allocation is ready
  // before its free takes a place in the order, so what had its place before the scan is safe to hand over.
  std::uint64_t take(std::vector<HeapRecord>& into) override {
    const std::uint64_t end = channel_->next_order;
    const Timestamp now = monotonic_now();
    const auto first = static_cast<std::ptrdiff_t>(into.size());
    for (std::uint32_t word = 0; word < heap_channel::kEntries / 64; ++word) {
      for (std::uint64_t bits = channel_->ready_entries.words[word]; bits != 0; bits &= bits - 1) {
        const std::uint32_t index = word * 64 + static_cast<std::uint32_t>(std::countr_zero(bits));
        const heap_channel::Entry entry = channel_->entries[index];
        if (entry.order >= end) continue;
        into.push_back(to_record(entry, now));
        entries_used_ = std::max<std::uint64_t>(entries_used_, index + 1);
        channel_->ready_entries.clear(index);
        channel_->claimed_entries.clear(index);
      }
    }
    std::ranges::sort(into.begin() + first, into.end(), {}, &HeapRecord::order);
    return channel_->lost.exchange(0);
  }

 private:
  HeapRecord to_record(const heap_channel::Entry& entry, Timestamp now) {
    static_assert(static_cast<int>(heap_channel::Kind::Unmapped) ==
                  static_cast<int>(HeapRecord::Kind::Unmapped));
    HeapRecord record{
        .kind = static_cast<HeapRecord::Kind>(std::min(entry.kind, heap_channel::Kind::Unmapped)),
        .order = entry.order,
        .time = std::clamp(Timestamp(Duration(entry.time)), created_at_, now),
        .pid = {entry.pid},
        .tid = {entry.tid},
        .address = {entry.address},
        .size = entry.size,
        .moved_to = {{entry.moved_to}, {entry.moved_to + entry.moved_size}},
        .chance = entry.size < entry.interval ? static_cast<double>(entry.size) / entry.interval : 1,
        .caller = {entry.caller}};
    if (entry.interval != 0) ++samples_;
    take_chunks(entry, record.stack);
    heap_channel::SavedRegisters saved{};
    if (record.stack.size() < sizeof saved) {
      record.stack.clear();
      return record;
    }
    std::memcpy(&saved, record.stack.data(), sizeof saved);
    record.stack.erase(record.stack.begin(), record.stack.begin() + sizeof saved);
    record.registers.set(kInstructionPointer, saved.instruction_pointer);
    record.registers.set(kStackPointer, saved.stack_pointer);
    for (std::size_t i = 0; i < kCalleeSaved.size(); ++i)
      record.registers.set(kCalleeSaved[i], saved.callee_saved[i]);
    return record;
  }

  // A chunk that is not claimed ends the chain, which bounds the work on a damaged one.
  void take_chunks(const heap_channel::Entry& entry, std::vector<std::byte>& bytes) {
    const std::size_t size = std::min<std::size_t>(entry.chunk_bytes, 2 * heap_channel::kMostStackBytes);
    for (std::uint32_t index = entry.first_chunk;
         bytes.size() < size && index < heap_channel::kChunks && channel_->claimed_chunks.has(index);) {
      const heap_channel::Chunk& chunk = channel_->chunks[index];
      bytes.insert(bytes.end(), chunk.bytes.begin(),
                   chunk.bytes.begin() + std::min(chunk.bytes.size(), size - bytes.size()));
      chunks_used_ = std::max<std::uint64_t>(chunks_used_, index + 1);
      channel_->claimed_chunks.clear(std::exchange(index, chunk.next));
    }
  }

  SharedChannel channel_;
  Timestamp created_at_ = monotonic_now();
  std::vector<std::string> variables_;
  std::uint64_t samples_ = 0;
  std::uint64_t entries_used_ = 0;
  std::uint64_t chunks_used_ = 0;
};

}  // namespace

std::unique_ptr<PreloadedSampler> PreloadedSampler::for_program(const std::string& path) {
  const char* preloaded = std::getenv("LD_PRELOAD");
  const FileIdentity loader = identity_of_readable(path_of_own_loader());
  const PreloadVerdict verdict =
      judge_for_preload(path.c_str(), preloaded != nullptr ? preloaded : "", loader);
  refuse_unless_preloadable(verdict);
  return std::make_unique<ChannelReader>(place_preload_libraries().at(static_cast<std::size_t>(verdict)));
}

}  // namespace rsvp
