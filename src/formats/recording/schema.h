#pragma once

#include "model/events.h"

// What a recording holds of each event, and in which order. These lists drive writing, reading and checking,
// and layout.h fails to compile while an event, a field or an enumerator is missing from them.
//
// Old recordings must open for ever. So add at the end of a list, give a new event a new tag, and never
// remove, reorder or reuse. A field that an old recording lacks keeps its default.
namespace rsvp::wire {

template <auto... Members>
struct Fields {};

template <std::uint64_t Tag, auto... Members>
struct EventLayout : Fields<Members...> {
  static constexpr std::uint64_t kTag = Tag;
};

// Each is stored as its place in the list. A reader that does not know one takes it for the enumeration's
// Unknown, and where there is no such enumerator, it skips the event.
template <auto... Enumerators>
struct Choices {};

EventLayout<16, &ProcessFound::target, &ProcessFound::id, &ProcessFound::parent, &ProcessFound::name,
            &ProcessFound::created_during_run>
layout_of(const ProcessFound&);
EventLayout<17, &ProcessExited::status, &ProcessExited::process, &ProcessExited::has_last_counters> layout_of(
    const ProcessExited&);
EventLayout<18, &SamplingChanged::sampling> layout_of(const SamplingChanged&);
EventLayout<19, &ModuleFound::id, &ModuleFound::module> layout_of(const ModuleFound&);
EventLayout<20, &FunctionFound::id, &FunctionFound::function> layout_of(const FunctionFound&);
EventLayout<21, &FileFound::id, &FileFound::path> layout_of(const FileFound&);
EventLayout<22, &LocationFound::id, &LocationFound::module, &LocationFound::address,
            &LocationFound::is_hidden>
layout_of(const LocationFound&);
EventLayout<23, &LocationNamed::id, &LocationNamed::frames> layout_of(const LocationNamed&);
EventLayout<24, &ThreadFound::id, &ThreadFound::tid, &ThreadFound::name, &ThreadFound::created_during_run,
            &ThreadFound::process>
layout_of(const ThreadFound&);
EventLayout<25, &ThreadRenamed::id, &ThreadRenamed::name> layout_of(const ThreadRenamed&);
EventLayout<26, &ThreadRead::id, &ThreadRead::state, &ThreadRead::cpu_time, &ThreadRead::interval> layout_of(
    const ThreadRead&);
EventLayout<27, &ThreadSeenBlocked::id, &ThreadSeenBlocked::stack, &ThreadSeenBlocked::end,
            &ThreadSeenBlocked::kind, &ThreadSeenBlocked::object>
layout_of(const ThreadSeenBlocked&);
EventLayout<28, &ThreadEnded::id> layout_of(const ThreadEnded&);
EventLayout<29, &Sample::thread, &Sample::weight, &Sample::end, &Sample::kernel_stack, &Sample::stack>
layout_of(const Sample&);
EventLayout<30, &StackCounted::thread, &StackCounted::amount, &StackCounted::end, &StackCounted::stack,
            &StackCounted::measure>
layout_of(const StackCounted&);
EventLayout<31, &SamplesLost::count, &SamplesLost::reason> layout_of(const SamplesLost&);
EventLayout<32, &ResourcesRead::resources, &ResourcesRead::process> layout_of(const ResourcesRead&);
EventLayout<33, &FrameSourceChanged::source, &FrameSourceChanged::starts_over,
            &FrameSourceChanged::was_watched_all_along>
layout_of(const FrameSourceChanged&);
EventLayout<34, &FrameEnded::thread, &FrameEnded::expected> layout_of(const FrameEnded&);
EventLayout<35, &FramesLost::count> layout_of(const FramesLost&);
EventLayout<36, &SceneBegan::name> layout_of(const SceneBegan&);
EventLayout<37, &SceneEnded::name> layout_of(const SceneEnded&);
EventLayout<38, &TransactionBegan::source, &TransactionBegan::key, &TransactionBegan::thread,
            &TransactionBegan::name, &TransactionBegan::caller>
layout_of(const TransactionBegan&);
EventLayout<39, &TransactionEnded::source, &TransactionEnded::key, &TransactionEnded::thread> layout_of(
    const TransactionEnded&);
EventLayout<40, &TransactionsLost::source, &TransactionsLost::process> layout_of(const TransactionsLost&);
EventLayout<41, &InputSeen::thread, &InputSeen::name> layout_of(const InputSeen&);
EventLayout<42, &HandedOff::key, &HandedOff::thread> layout_of(const HandedOff&);
EventLayout<43, &TakenUp::key, &TakenUp::thread> layout_of(const TakenUp&);
EventLayout<44, &WaitTracingChanged::tracing> layout_of(const WaitTracingChanged&);
EventLayout<45, &ExternalProcessFound::id, &ExternalProcessFound::pid, &ExternalProcessFound::name,
            &ExternalProcessFound::is_kernel_thread>
layout_of(const ExternalProcessFound&);
EventLayout<46, &ThreadsSwitched::switches> layout_of(const ThreadsSwitched&);
EventLayout<47, &WaitSeen::thread, &WaitSeen::kind, &WaitSeen::stack, &WaitSeen::end, &WaitSeen::by_polling,
            &WaitSeen::object, &WaitSeen::lock, &WaitSeen::gil_holder>
layout_of(const WaitSeen&);
EventLayout<48, &ThreadFailed::thread, &ThreadFailed::stack, &ThreadFailed::end, &ThreadFailed::inferred>
layout_of(const ThreadFailed&);
EventLayout<49, &CaughtUp::is_last> layout_of(const CaughtUp&);
EventLayout<51, &TargetPaused::is_paused> layout_of(const TargetPaused&);
EventLayout<52, &DebugDataRead::module> layout_of(const DebugDataRead&);
EventLayout<53, &Warning::code, &Warning::topic, &Warning::arguments> layout_of(const Warning&);
EventLayout<54, &WarningWithdrawn::warning> layout_of(const WarningWithdrawn&);
EventLayout<55, &InputWithdrawn::thread, &InputWithdrawn::name> layout_of(const InputWithdrawn&);
EventLayout<56, &TailCalled::key> layout_of(const TailCalled&);
EventLayout<57, &FunctionWatched::name, &FunctionWatched::entries, &FunctionWatched::has_probes,
            &FunctionWatched::process>
layout_of(const FunctionWatched&);
EventLayout<58, &TotalsRead::resources> layout_of(const TotalsRead&);
EventLayout<59, &CommandLineRead::process, &CommandLineRead::arguments> layout_of(const CommandLineRead&);
EventLayout<60, &HeapWatchChanged::watch> layout_of(const HeapWatchChanged&);
EventLayout<61, &BlockAllocated::id, &BlockAllocated::thread, &BlockAllocated::size, &BlockAllocated::bytes,
            &BlockAllocated::end, &BlockAllocated::stack, &BlockAllocated::is_followed,
            &BlockAllocated::is_new>
layout_of(const BlockAllocated&);
EventLayout<62, &BlockFreed::id, &BlockFreed::is_gone_with_all> layout_of(const BlockFreed&);
EventLayout<63, &ObjectFound::id, &ObjectFound::name> layout_of(const ObjectFound&);
EventLayout<64, &SocketsUsed::uses> layout_of(const SocketsUsed&);
EventLayout<65, &LockWaitsRead::waits> layout_of(const LockWaitsRead&);
EventLayout<66, &OriginRead::origin> layout_of(const OriginRead&);
EventLayout<67, &IncidentFound::incident> layout_of(const IncidentFound&);

// How the first release wrote a warning.
struct WarningText {
  Topic topic = Topic::Sampling;
  std::string text;
};
EventLayout<50, &WarningText::topic, &WarningText::text> layout_of(const WarningText&);

Fields<&Target::pid, &Target::path, &Target::arch, &Target::cores, &Target::ram_bytes, &Target::main_thread>
layout_of(const Target&);
Fields<&ExitStatus::code, &ExitStatus::signal, &ExitStatus::signal_name> layout_of(const ExitStatus&);
Fields<&Sampling::sampler, &Sampling::rate_hz, &Sampling::period, &Sampling::includes_kernel_time,
       &Sampling::threads_on_ptrace, &Sampling::system, &Sampling::abilities, &Sampling::rights>
layout_of(const Sampling&);
Fields<&Abilities::kernel_frames, &Abilities::kernel_faults, &Abilities::deep_stacks, &Abilities::brief_runs,
       &Abilities::tracing>
layout_of(const Abilities&);
Fields<&Module::name, &Module::path, &Module::build_id, &Module::modified_at, &Module::unnamed_code,
       &Module::awaits_debug_data, &Module::kind>
layout_of(const Module&);
Fields<&Function::name, &Function::full_name, &Function::module, &Function::unnamed> layout_of(
    const Function&);
Fields<&SourceFrame::function, &SourceFrame::file, &SourceFrame::line> layout_of(const SourceFrame&);
Fields<&IoCounters::disk_read_bytes, &IoCounters::disk_written_bytes, &IoCounters::read_bytes,
       &IoCounters::written_bytes, &IoCounters::read_calls, &IoCounters::write_calls,
       &IoCounters::is_disk_only>
layout_of(const IoCounters&);
Fields<&NetworkCounters::received_bytes, &NetworkCounters::sent_bytes, &NetworkCounters::is_estimated>
layout_of(const NetworkCounters&);
Fields<&SystemCallCount::calls, &SystemCallCount::estimates, &SystemCallCount::mach_calls> layout_of(
    const SystemCallCount&);
Fields<&Resources::cpu_time, &Resources::user_time, &Resources::system_time, &Resources::resident_bytes,
       &Resources::minor_faults, &Resources::page_ins, &Resources::threads, &Resources::io,
       &Resources::system_calls, &Resources::profiler_cpu_time, &Resources::network,
       &Resources::copy_on_write_faults>
layout_of(const Resources&);
Fields<&FrameSource::kind, &FrameSource::name, &FrameSource::probe> layout_of(const FrameSource&);
Fields<&FrameRules::target, &FrameRules::small_drop, &FrameRules::large_drop, &FrameRules::slow,
       &FrameRules::frozen>
layout_of(const FrameRules&);
Fields<&Waker::kind, &Waker::thread, &Waker::external> layout_of(const Waker&);
Fields<&Switch::time, &Switch::thread, &Switch::to, &Switch::waker, &Switch::is_signal> layout_of(
    const Switch&);
Fields<&WaitTracing::source, &WaitTracing::knows_wakers, &WaitTracing::thinned> layout_of(const WaitTracing&);
Fields<&HeapWatch::has_sampler, &HeapWatch::has_probes, &HeapWatch::began_late, &HeapWatch::is_in_bursts,
       &HeapWatch::has_gaps, &HeapWatch::probe_cost, &HeapWatch::target_time, &HeapWatch::sampler_bytes>
layout_of(const HeapWatch&);
Fields<&SocketUse::time, &SocketUse::thread, &SocketUse::kind, &SocketUse::is_accepted, &SocketUse::socket,
       &SocketUse::connection, &SocketUse::server, &SocketUse::queued, &SocketUse::bytes>
layout_of(const SocketUse&);
Fields<&LockWait::thread, &LockWait::kind, &LockWait::lock, &LockWait::holders, &LockWait::has_timeout,
       &LockWait::is_shared>
layout_of(const LockWait&);
Fields<&Origin::since_1970, &Origin::host, &Origin::kernel, &Origin::cpu, &Origin::run> layout_of(
    const Origin&);
Fields<&Incident::kind, &Incident::begin, &Incident::length, &Incident::bytes, &Incident::cause,
       &Incident::sentence, &Incident::lost>
layout_of(const Incident&);

Choices<Incident::Kind::Unknown, Incident::Kind::Hitch, Incident::Kind::SlowCall, Incident::Kind::SlowRequest,
        Incident::Kind::Stall, Incident::Kind::Hang, Incident::Kind::Deadlock, Incident::Kind::Crash,
        Incident::Kind::MemoryJump, Incident::Kind::Requested>
    choices_of(Incident::Kind);
Choices<System::Linux, System::MacOs> choices_of(System);
Choices<Rights::Unknown, Rights::User, Rights::RootInUserNamespace, Rights::RootInContainer, Rights::Root>
    choices_of(Rights);
Choices<Support::Unknown, Support::Yes, Support::NeedsRoot, Support::NeedsOtherSampler,
        Support::NotOnThisSystem>
    choices_of(Support);
Choices<Module::Kind::File, Module::Kind::Jit, Module::Kind::System, Module::Kind::Kernel,
        Module::Kind::Unknown, Module::Kind::Script>
    choices_of(Module::Kind);
Choices<Mode::Cpu, Mode::Wait, Mode::Wall, Mode::Memory, Mode::Heap, Mode::Allocations> choices_of(Mode);
Choices<Sampler::Perf, Sampler::Suspending> choices_of(Sampler);
Choices<StackEnd::Entry, StackEnd::CopyTooShort, StackEnd::NoUnwindData, StackEnd::TooDeep> choices_of(
    StackEnd);
Choices<LossReason::KernelBuffer, LossReason::Backlog, LossReason::Missed> choices_of(LossReason);
Choices<ThreadState::Unknown, ThreadState::Running, ThreadState::Sleeping, ThreadState::DiskWait,
        ThreadState::Stopped, ThreadState::Ended>
    choices_of(ThreadState);
Choices<FrameSource::Kind::Markers, FrameSource::Kind::Function, FrameSource::Kind::Presentation,
        FrameSource::Kind::WindowSystem>
    choices_of(FrameSource::Kind);
Choices<TransactionSource::Markers, TransactionSource::Function, TransactionSource::Input,
        TransactionSource::Startup, TransactionSource::Socket, TransactionSource::EventLoop>
    choices_of(TransactionSource);
Choices<SocketUse::Kind::Lost, SocketUse::Kind::Read, SocketUse::Kind::Wrote, SocketUse::Kind::ReadEnd,
        SocketUse::Kind::Connected, SocketUse::Kind::WroteAlertSized>
    choices_of(SocketUse::Kind);
Choices<LockKind::Mutex, LockKind::WriteLock, LockKind::Join, LockKind::File, LockKind::Gil> choices_of(
    LockKind);
Choices<Activity::Unknown, Activity::Running, Activity::Runnable, Activity::Waiting> choices_of(Activity);
Choices<WaitKind::Unknown, WaitKind::Lock, WaitKind::Disk, WaitKind::Stream, WaitKind::Sleep, WaitKind::Event,
        WaitKind::Other>
    choices_of(WaitKind);
Choices<Waker::Kind::Unknown, Waker::Kind::Thread, Waker::Kind::Creator, Waker::Kind::Interrupt,
        Waker::Kind::ExternalProcess>
    choices_of(Waker::Kind);
Choices<WaitTracing::Source::Polling, WaitTracing::Source::Switches, WaitTracing::Source::Stacks> choices_of(
    WaitTracing::Source);
Choices<Topic::Sampling, Topic::Cpu, Topic::Io, Topic::Threads, Topic::Stacks, Topic::Names, Topic::Source,
        Topic::Frames, Topic::Waits, Topic::Transactions, Topic::Memory, Topic::Kernel, Topic::Recording,
        Topic::Heap>
    choices_of(Topic);

}  // namespace rsvp::wire
