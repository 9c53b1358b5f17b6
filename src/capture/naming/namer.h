#pragma once

#include <functional>
#include <memory>
#include <thread>
#include <vector>

#include "model/events.h"
#include "symbols/code_names.h"

namespace rsvp {

struct NamingWork {
  struct NewModule {
    ModuleId id;
    std::function<std::unique_ptr<CodeNames>()> open;  // runs on the namer's thread
  };

  // A location whose names are known, and only need ids.
  struct Known {
    LocationId id;
    ModuleId module;
    std::vector<NamedFrame> frames;
    FunctionId unnamed_code;                    // for when there are none
    std::function<void(NamedFrame&)> complete;  // if naming needs a file: runs on the namer's thread
  };

  std::vector<NewModule> modules;
  std::vector<LocationFound> locations;
  std::vector<Known> known;
  std::vector<ModuleId> finished_modules;  // they get no more locations
};

// Names locations on a thread of its own, so that slow debug data holds up neither capture nor the window.
// Symbol names come first, and inlined functions and lines follow.
class Namer {
 public:
  explicit Namer(EventSink sink);
  Namer(const Namer&) = delete;
  Namer& operator=(const Namer&) = delete;
  // Does not wait for a thread that is stuck in a file. The sink is not called afterwards.
  ~Namer();

  FunctionId new_function_id();

  // The events that introduce the work's ids must have been sent.
  void submit(NamingWork work);

  // For the end of a run: checks downloads and all deferred work once more.
  void refresh();

  enum class State { Idle, Naming, Downloading };
  State state() const;

 private:
  struct Shared;
  class Worker;

  std::shared_ptr<Shared> shared_;
  std::thread thread_;
};

}  // namespace rsvp
