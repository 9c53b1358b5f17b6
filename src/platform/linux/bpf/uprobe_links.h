#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/ids.h"
#include "platform/files/files.h"

struct bpf_program;

// Runs a BPF program at instructions of a file, in all threads of one process. From Linux 6.10 on, one link
// covers any number of them, and closing it removes all at once. Before that, each needs a perf event.
namespace rsvp {

// Before the program is loaded.
void prepare_for_uprobes(bpf_program* program);

std::size_t uprobes_per_link();
// rsvp's exit waits for all of them to close.
inline constexpr std::size_t kMostUprobeLinks = 128;

// Empty on failure, with errno set.
Descriptor link_uprobes(int program, Pid pid, const RegularFile& file,
                        std::span<const std::uint64_t> offsets);

// Each close waits for the kernel's readers to finish, and those waits can overlap.
void close_at_once(std::vector<Descriptor> links);

}  // namespace rsvp
