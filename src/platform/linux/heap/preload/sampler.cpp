#include "platform/linux/heap/preload/sampler.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "platform/linux/heap/preload/saved_registers.h"

namespace rsvp::preload {
namespace {

using heap_channel::Chunk;
using heap_channel::Entry;
using heap_channel::kEntries;
using heap_channel::Kind;
using heap_channel::kNone;

constexpr std::int64_t kCreditOfInterval = 64 << 10;
constexpr std::uint64_t kLongestGapInReading = 2'000'000'000;

// Allocations leave room for the frees of all blocks that can be sampled at once.
std::uint32_t claim_entry(Kind kind) {
  const bool is_needed = kind == Kind::Freed || kind == Kind::Started;
  const std::uint32_t index = channel->claimed_entries.claim(0, is_needed ? kEntries : kEntries / 4);
  if (index == kNone) ++channel->lost;
  return index;
}

void publish(std::uint32_t index, const Entry& entry) {
  channel->entries[index] = entry;
  channel->ready_entries.set(index);
}

// If the chunks run out, the entry keeps the inner part of the stack.
void copy_to_chunks(Entry& entry, const heap_channel::SavedRegisters& registers) {
  const std::uintptr_t end =
      std::min<std::uintptr_t>(end_of_readable_stack(registers.stack_pointer),
                               registers.stack_pointer + heap_channel::kMostStackBytes);
  std::uint32_t* link = &entry.first_chunk;
  std::uint32_t index = 0;
  for (std::uintptr_t from = registers.stack_pointer; from < end;) {
    index = channel->claimed_chunks.claim(index, heap_channel::kChunks);
    if (index == kNone) return;
    Chunk& chunk = channel->chunks[index];
    const std::size_t offset = entry.chunk_bytes == 0 ? sizeof registers : 0;
    const std::size_t count = std::min(chunk.bytes.size() - offset, end - from);
    std::memcpy(chunk.bytes.data(), &registers, offset);
    std::memcpy(chunk.bytes.data() + offset, std::bit_cast<const void*>(from), count);
    from += count;
    entry.chunk_bytes += static_cast<std::uint32_t>(offset + count);
    *link = index;
    link = &chunk.next;
  }
}

}  // namespace

// As root, rsvp puts a probe on this in a Python process: see AllocatorCall::PreloadedSample.
extern "C" [[gnu::noinline, gnu::used]] void rsvp_note_sample(std::uint64_t order) {
  asm volatile("" ::"r"(order) : "memory");
}

std::uint64_t now() {
  timespec time{};
  real_clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000 + static_cast<std::uint64_t>(time.tv_nsec);
}

bool is_being_read() {
  return process != nullptr && process->pid != 0 && now() < channel->read_at + kLongestGapInReading;
}

void renew_intervals() {
  start();
  ThreadState& thread = this_thread;
  thread.intervals = {};
  thread.credit = environ != nullptr ? kCreditOfInterval : 0;  // without one, it has not started yet
  if (process == nullptr || process->pid == 0) return;
  const std::uint64_t time = now();
  for (std::size_t i = 0; i < thread.intervals.size(); ++i)
    thread.intervals[i] = heap_interval(&channel->sampling, i, time);
  thread.random += time;  // or a child would draw as its parent does
}

bool remember_block(std::uintptr_t address) {
  const std::size_t bucket = bucket_of(address);
  for (std::uint8_t used = process->used[bucket]; used != 0xff;) {
    const int place = std::countr_one(used);
    if (!process->used[bucket].compare_exchange_weak(used, static_cast<std::uint8_t>(used | 1U << place)))
      continue;
    process->blocks[bucket][place] = address;
    return true;
  }
  return false;
}

void send(const Entry& entry) {
  if (const std::uint32_t index = claim_entry(entry.kind); index != kNone) publish(index, entry);
}

[[gnu::noinline]] void sample(Kind kind, std::uintptr_t address, std::size_t size, const void* caller) {
  ThreadState& thread = this_thread;
  thread.credit = 0;
  if (process == nullptr || process->pid == 0) return;
  Entry entry = entry_for(kind, address, size);
  entry.interval = static_cast<std::uint32_t>(thread.intervals[heap_size_class(size)]);
  entry.caller = reinterpret_cast<std::uintptr_t>(caller);
  if (const std::uint32_t index = claim_entry(kind); index != kNone) {
    if (kind == Kind::Mapped) process->has_sampled_mappings = true;
    if (kind == Kind::Allocated && !remember_block(address)) entry.address = 0;
    heap_channel::SavedRegisters registers;
    save_registers(registers);
    if (is_being_read()) copy_to_chunks(entry, registers);
    rsvp_note_sample(entry.order);
    publish(index, entry);
  }
  heap_pay(&channel->sampling, heap_size_class(size), entry.time, entry.chunk_bytes);
}

}  // namespace rsvp::preload
