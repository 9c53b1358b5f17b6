#pragma once

#include "capture/frames/frame_source_selector.h"
#include "capture/process/external_processes.h"
#include "capture/process/stack_pipeline.h"
#include "capture/sources/sources.h"
#include "capture/threads/thread_registry.h"

namespace rsvp {

// What all processes of a session share.
struct SessionContext {
  SessionContext(Sources& its_sources, Namer& namer) : sources(its_sources), modules(events, namer) {}

  Sources& sources;
  EventBuffer events;
  Modules modules;
  FrameSourceSelector frames{events};
  ThreadId next_thread{0};
  ExternalProcesses external_processes{events};
};

// What the collectors of one process share. It belongs to the capture thread.
struct ProcessContext {
  ProcessContext(SessionContext& its_session, const Process& its_process, ProcessId its_id, Target target,
                 bool is_launched)
      : session(its_session),
        process(its_process),
        id(its_id),
        starts_at_exec(is_launched),
        address_space(process, id, std::move(target), sources, session.modules, events) {}

  SessionContext& session;
  Sources& sources = session.sources;
  EventBuffer& events = session.events;
  const Process& process;
  ProcessId id;
  bool starts_at_exec;
  AddressSpace address_space;
  StackPipeline stacks{process, address_space, session.modules};
  ThreadRegistry threads{process, id, session.next_thread, events};
  StopLog own_stops;
};

}  // namespace rsvp
