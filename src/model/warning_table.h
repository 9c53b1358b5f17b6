#pragma once

#include <array>
#include <string_view>

#include "model/warning.h"

namespace rsvp {

struct WarningType {
  std::string_view code;  // users' scripts and recordings rely on it, so it never changes
  Topic topic;
  std::string_view sentence;  // one line that gives the cause and the fix, with {} for each argument
};

// clang-format off
inline constexpr auto kWarningTypes = std::to_array<WarningType>({
    {"capture_failed", Topic::Sampling, "sampling has stopped: {}"},
    {"unsupported_program", Topic::Sampling, "{}"},
    {"target_unseen", Topic::Sampling, "nothing is sampled since an exec: {}"},
    {"suspension_refused", Topic::Sampling, "{} was refused during the run: {}"},
    {"stop_broke_transfer", Topic::Sampling,
     "ptrace broke off a wait or a large read or write, so rsvp leaves that thread alone: --sampler perf "
     "never does"},
    {"ptrace_skid", Topic::Sampling,
     "about {}% of the samples slid into a system call from the code just before it, as ptrace stops take "
     "microseconds: --sampler perf is exact"},
    {"suspension_skid", Topic::Sampling,
     "about {}% of the samples slid into a system call from the code just before it, as a suspension "
     "takes microseconds"},
    {"samples_lost", Topic::Sampling, "{} lost: {}"},
    {"bpf_unavailable", Topic::Sampling,
     "wakers, network traffic, system calls, short threads and the stacks of crashes are missing or inferred, since {}"},
    {"switches_slowed", Topic::Sampling,
     "perf events add up to {} µs to each of the target's {} thousand thread switches a second, which slows it: BPF costs far less{}"},
    {"sampled_in_bursts", Topic::Sampling,
     "the target switches threads {} thousand times a second, so it is sampled in short bursts, which slows it less: times are estimates, rare work can be missed, and page faults and crashes get no stacks. BPF needs no bursts{}"},
    {"kernel_time_unsampled", Topic::Sampling,
     "{}% of the CPU time is in the kernel and not sampled{}"},
    {"system_calls_uncounted", Topic::Cpu, "only read and write calls are counted: {}"},
    {"network_uncounted", Topic::Io, "network traffic is unknown: {}"},
    {"children_unprofiled", Topic::Threads,
     "the target is idle, and its children are not profiled: attach to one, such as {} (PID {}), or "
     "launch that with rsvp -- PROGRAM"},
    {"ended_children_unprofiled", Topic::Threads,
     "child processes used more CPU time than the target, and are not profiled: launch one of them with "
     "rsvp -- PROGRAM"},
    {"process_unprofiled", Topic::Threads, "a process of the target is not profiled: {}"},
    {"processes_polled", Topic::Threads,
     "child processes are looked for 30 times a second, so brief ones and daemons can be missed, because {}"},
    {"too_many_threads", Topic::Threads,
     "the target has over {} threads, and further ones are not profiled: use --no-children, or name fewer processes"},
    {"pause_left_transfer", Topic::Threads,
     "a thread in a large read or write was left to finish it, which a pause would have cut short"},
    {"pause_broke_transfer", Topic::Threads,
     "the pause broke off a wait or a large read or write, as Ctrl-Z would have"},
    {"pause_thread_refused", Topic::Threads,
     "some threads could not be paused: ptrace was refused, as when a debugger has them"},
    {"pause_refused", Topic::Threads, "the target could not be paused: macOS refused"},
    {"no_such_thread", Topic::Threads, "no thread is called {}: leave out --thread to see them all"},
    {"no_such_process", Topic::Threads, "no process has the name or pid {}: leave out --process to see them all"},
    {"process_pooled", Topic::Threads,
     "no process with PID {} is kept: so many ended that the older ones are known only by name, so give "
     "--process the name"},
    {"stacks_incomplete", Topic::Stacks, "{} of the stacks are incomplete: {}"},
    {"stacks_trimmed", Topic::Stacks,
     "{} of the stacks were old and rare, and lost their callers to bound memory: a shorter run keeps them"},
    {"stacks_shortened", Topic::Stacks,
     "the stacks would take over {}, so the longest lost their callers to [trimmed], and long names their "
     "start: a text report and a recording have them whole"},
    {"unnamed_code", Topic::Names, "{} of the {} in unnamed code, {} of it in {}: {}"},
    {"python_functions_hidden", Topic::Names,
     "{} of the stacks lack their Python functions: {}"},
    {"crash_lacks_python", Topic::Names, "the stack of the crash lacks its Python functions: {}"},
    {"python_unsupported", Topic::Names, "{} shows only its native code, since {}"},
    {"binary_unreadable", Topic::Names, "{} is deleted, replaced or unreadable, so its code has no names{}"},
    {"binary_from_memory", Topic::Names,
     "{} is deleted, replaced or unreadable, so only its exported functions have names{}"},
    {"binary_overwritten", Topic::Names,
     "{} was written to during the run, so some of its code has no names. Remove it before you write the "
     "new build."},
    {"debug_data_mismatch", Topic::Names,
     "{} is from another build than {}, so it is not used. Install or rebuild the matching debug data."},
    {"debug_data_corrupt", Topic::Names,
     "The debug data in {} is corrupt or too large, so there are no lines or inlined functions. Reinstall "
     "or rebuild it."},
    {"shared_debug_data_missing", Topic::Names,
     "{} is missing or from another build, so {} lacks inlined functions. Install its whole debug package."},
    {"split_debug_data_missing", Topic::Names,
     "{} is missing or from another build, so {} lacks inlined functions. Put its .dwo or .dwp files beside it."},
    {"debug_download_failed", Topic::Names,
     "Could not download debug data for {}: {}. Check DEBUGINFOD_URLS, or unset it."},
    {"debug_data_unfinished", Topic::Names,
     "rsvp stopped waiting for some debug data, so names or lines are missing: profile again, or for longer"},
    {"lines_unavailable", Topic::Names, "{}"},
    {"perf_map_foreign", Topic::Names,
     "{} belongs to another user than the target, so its names are not used. Remove it and restart the "
     "target."},
    {"no_such_function", Topic::Names,
     "no sampled function is called {}: give --merge a name as the profile shows it"},
    {"no_source", Topic::Source, "{}"},
    {"frames_doubtful", Topic::Frames,
     "Some long frames were spent in waits of an unknown kind. They count as hitches, though the program "
     "may have been idle."},
    {"frames_on_several_threads", Topic::Frames,
     "Frames end on several threads, and count as one series. If these are separate loops, the figures "
     "fit none of them: mark just one, or use --transaction."},
    {"frames_in_other_process", Topic::Frames,
     "The frames of {} (PID {}) are left out, since another process shows frames too. Attach to it alone to see them."},
    {"scene_started_twice", Topic::Frames,
     "Scene \"{}\" was started while it was running; the second start is ignored."},
    {"scene_not_started", Topic::Frames, "Scene \"{}\" was stopped without a start; the stop is ignored."},
    {"too_many_open_scenes", Topic::Frames,
     "Over {} scenes are running at once; further ones are ignored. Stop each scene that you start."},
    {"too_many_scenes", Topic::Frames,
     "There are over {} different scenes; further ones have no figures. Leave counters out of their names."},
    {"more_scene_mistakes", Topic::Frames, "Further mistakes in scenes are not listed."},
    {"frame_marks_lost", Topic::Frames,
     "frames were lost, as more than {} came between two of rsvp's readings: call rsvp_frame in an outer "
     "loop"},
    {"scene_marks_lost", Topic::Frames,
     "scene marks were lost, as more than {} came between two of rsvp's readings: mark fewer, longer "
     "scenes"},
    {"marks_damaged", Topic::Frames,
     "marks were lost, as their ring is damaged or a thread stood still in one: look for a stray write "
     "with AddressSanitizer"},
    {"marks_overwritten", Topic::Frames,
     "a ring of marks was overwritten, and is no longer read: look for a stray write with AddressSanitizer"},
    {"marks_wrong_clock", Topic::Frames,
     "marks are left out, as their times are not the system's: run the program without faking its clock"},
    {"last_marks_missing", Topic::Frames, "the last marks before an exit, exec or dlclose may be missing{}"},
    {"markers_unreadable", Topic::Frames,
     "the markers of {} could not be read, as it was gone too soon or its memory is closed to rsvp{}"},
    {"brief_process_marks", Topic::Frames,
     "a process with the markers of {} ended within moments of its fork, so any marks that it made are missing"},
    {"markers_too_new", Topic::Frames,
     "the program's markers have format {}, and this rsvp reads format {}: update rsvp"},
    {"too_many_marker_rings", Topic::Frames,
     "more than {} libraries have markers, and the rest are not read: build those that need none with "
     "RSVP_DISABLE"},
    {"probes_refused", Topic::Frames, "{}"},
    {"call_too_frequent", Topic::Frames,
     "{} is called over {} times a second, so rsvp has stopped watching it for {}: use {} or the markers "
     "of rsvp.h"},
    {"function_not_found", Topic::Frames,
     "{} {}: rsvp has found no such function, so it is not loaded, or it is inlined or stripped: give a "
     "name as the profile shows it{}"},
    {"function_needs_scope", Topic::Frames, "{} {}: the name needs its classes and namespaces{}"},
    {"function_inlined", Topic::Frames,
     "{} {}: it has no code of its own, so it was probably inlined: mark it noinline, or name its caller{}"},
    {"function_never_called", Topic::Frames,
     "{} {}: no call was seen: if it did run, it was inlined, so mark it noinline or name its caller"},
    {"function_lacks_probes", Topic::Frames,
     "{} {}: {}, for lack of probes: name fewer functions, give an overload's full name, or use the "
     "markers of rsvp.h"},
    {"function_too_frequent", Topic::Frames,
     "{} {}: rsvp has stopped watching it, since over {} calls a second would slow the target, and {}: "
     "name a caller, or use the markers of rsvp.h"},
    {"function_overridden", Topic::Frames,
     "{} {}: the program's frame markers are used instead: to override them, choose the function in the "
     "window"},
    {"function_watched_late", Topic::Transactions,
     "{} {}: a new process is watched only after some milliseconds, so its first calls may be missing"},
    {"function_in_go", Topic::Transactions,
     "{} {}: Go moves its stacks, so a call's end cannot be told: use Go's runtime/trace for this"},
    {"function_loops_to_entry", Topic::Transactions,
     "{} {}: it loops through its first instruction, so its calls cannot be told apart: name its caller"},
    {"function_returns_unwatched", Topic::Transactions,
     "{} {}: it returns to more places than there are probes, so some calls count as unfinished: name "
     "fewer functions, or use the markers of rsvp.h{}"},
    {"function_timed_to_tail_call", Topic::Transactions,
     "{} {}: some calls are timed only up to their tail call, since the code after it runs too often to "
     "watch: build it with -fno-optimize-sibling-calls, or use the markers of rsvp.h"},
    {"transaction_marks_lost", Topic::Transactions,
     "transaction and hand-off marks were lost, as more than {} came between two of rsvp's readings: mark "
     "only some, such as every tenth id"},
    {"too_many_open_transactions", Topic::Transactions,
     "{} marked transactions were open at once, and are dropped: call rsvp_transaction_end for each"},
    {"transactions_missed", Topic::Transactions,
     "rsvp fell behind and missed transactions: lower --rate, or mark fewer"},
    {"requests_unavailable", Topic::Transactions,
     "the target accepts connections, but its requests are not timed or explained, since {}"},
    {"requests_missed", Topic::Transactions, "rsvp fell behind and missed requests, so their counts are too low"},
    {"requests_untimed", Topic::Transactions,
     "{} of the traffic on {} is not timed, since it seems to be {}: time it with --transaction FUNCTION"},
    {"waits_polled", Topic::Waits, "waits are polled, so their times are rough, because {}"},
    {"waits_lack_stacks", Topic::Waits, "waits have no stacks: {}"},
    {"wakers_unknown", Topic::Waits, "who woke a thread is unknown or inferred, since {}"},
    {"failure_needs_root", Topic::Waits, "the failing stack is unknown, since rsvp could not watch signals{}"},
    {"failure_unavailable", Topic::Waits,
     "the failing stack is unknown on macOS: see the crash report in ~/Library/Logs/DiagnosticReports"},
    {"faults_lack_stacks", Topic::Memory, "page faults have no stacks, because {}"},
    {"faults_unsampled", Topic::Memory,
     "{} of the page faults have no stack: they fell between samples, or the kernel took them {}"},
    {"heap_refused", Topic::Heap,
     "the heap cannot be watched, since {}. A program that rsvp launches needs no root: rsvp --mode heap -- PROGRAM"},
    {"heap_unwatched", Topic::Heap, "the heap was not watched in this run: record with --mode heap"},
    {"heap_unseen", Topic::Heap, "the allocations of {} are missing, since {}"},
    {"allocator_unseen", Topic::Heap,
     "rsvp cannot see the blocks of {} in {}, only any memory that it takes from malloc or mmap{}"},
    {"heap_calls_missed", Topic::Heap,
     "some allocations or frees were missed, because rsvp fell behind or could not follow a call, so the bytes held may be wrong"},
    {"heap_began_late", Topic::Heap,
     "blocks from before the probes began are unknown, so a full cache that replaces them looks like growth: launch the program with rsvp --mode heap to see all"},
    {"heap_child_late", Topic::Heap, "the first allocations of new processes are missing, since each gets its probes only after some milliseconds"},
    {"heap_in_bursts", Topic::Heap,
     "the probes took about {}% of the target's time, so they run only in short bursts: those give no live bytes, and their allocations (--mode allocations) count far too little for code that allocates in a tight loop. Launching a dynamically linked program with rsvp --mode heap gives both in full"},
    {"no_kernel_frames", Topic::Kernel, "{}"},
    {"kernel_names_hidden", Topic::Kernel,
     "kernel frames have no names, since /proc/kallsyms hides its addresses: it shows them to root "
     "with CAP_SYSLOG, while kernel.kptr_restrict is below 2"},
    {"recording_damaged", Topic::Recording, "{}; the {} before that are shown"},
    {"recording_cut_short", Topic::Recording,
     "{} is cut short after {}: its rsvp was killed, or its disk or connection failed"},
    {"recording_partly_read", Topic::Recording, "only the first {} of {} were read"},
    {"recording_goes_on", Topic::Recording, "the recording goes on: -d ended it after about {}"},
    {"recording_too_new", Topic::Recording,
     "{} holds more than this rsvp understands: a newer one shows all of it"},
    {"recording_out_of_range", Topic::Recording, "{} has {} out of range, so its figures cannot be trusted"},
    {"recording_lacks_start", Topic::Recording,
     "this recording was saved from a window that no longer held the first {} of the run: -o FILE.rsvp "
     "keeps all of it"},
    {"recording_slow", Topic::Recording, "the recording's pipe or disk fell behind: lower --rate"},
    {"recording_thinned", Topic::Recording,
     "{} and {} are left out of the recording, since its pipe or disk was too slow"},
    {"pipe_ended", Topic::Recording, "the pipe has ended, so nothing more will come"},
    {"baseline_flawed", Topic::Recording, "the baseline: {}"},
    {"baseline_empty", Topic::Recording,
     "the baseline has nothing to compare with in this mode and these threads"},
    {"uncoded", Topic::Recording, "{}"},
});
// clang-format on

}  // namespace rsvp
