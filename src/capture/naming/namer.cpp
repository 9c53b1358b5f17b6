#include "capture/naming/namer.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <map>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "platform/clock.h"
#include "platform/system.h"

namespace rsvp {
namespace {

constexpr Duration kRefreshInterval = std::chrono::milliseconds(500);
constexpr Duration kTimeoutForNamer = std::chrono::milliseconds(500);
// New locations get their first names between slices of the slower work.
constexpr Duration kRenamingSlice = std::chrono::milliseconds(30);

}  // namespace

struct Namer::Shared {
  std::mutex mutex;
  std::condition_variable changed;
  EventSink sink;
  std::vector<NamingWork> work;
  bool refresh_wanted = false;
  State state = State::Idle;
  bool has_ended = false;
  std::atomic<bool> stopping = false;
  std::atomic<std::uint32_t> next_function = kFirstFunction.value;
};

class Namer::Worker {
 public:
  explicit Worker(Shared& shared) : shared_(shared) {}

  void run() {
    Timestamp refreshed_at = monotonic_now();
    std::unique_lock lock(shared_.mutex);
    while (!shared_.stopping) {
      const std::vector<NamingWork> work = std::exchange(shared_.work, {});
      const bool is_last_refresh = std::exchange(shared_.refresh_wanted, false);
      if (is_last_refresh || monotonic_now() - refreshed_at >= kRefreshInterval) {
        refreshed_at = monotonic_now();
        for (auto& [id, module] : modules_) module.may_know_more = true;
      }
      lock.unlock();
      for (const NamingWork& item : work) add_work(item);
      if (is_last_refresh) {
        for (auto& [id, module] : modules_) module.names->stop_deferring();
      }
      if (work.empty()) improve();
      std::erase_if(modules_, [](const auto& entry) {
        return entry.second.is_finished && entry.second.has_read_debug_data && !entry.second.has_work();
      });
      const bool has_more = !work.empty() || std::ranges::any_of(modules_, [](const auto& entry) {
        return entry.second.has_work();
      });
      const bool downloads = std::ranges::any_of(
          modules_, [](const auto& entry) { return entry.second.names->is_downloading(); });

      lock.lock();
      if (!events_.empty() && !shared_.stopping) shared_.sink(std::exchange(events_, {}));
      if (has_more || !shared_.work.empty() || shared_.refresh_wanted || shared_.stopping) continue;
      shared_.state = downloads ? State::Downloading : State::Idle;
      shared_.changed.wait_for(lock, kRefreshInterval);
    }
  }

 private:
  struct NamedLocation {
    LocationId id;
    ModuleAddress address;
    std::vector<SourceFrame> frames;
  };

  struct NamedModule {
    std::unique_ptr<CodeNames> names;
    std::vector<NamedLocation> locations;
    bool may_know_more = true;
    std::size_t outdated = 0;  // how many of the first locations need to be named again
    bool has_read_debug_data = false;
    bool is_finished = false;

    bool has_work() const { return may_know_more || outdated > 0; }
  };

  void add_work(const NamingWork& work) {
    for (const NamingWork::NewModule& module : work.modules) modules_[module.id] = {module.open()};
    for (const LocationFound& location : work.locations) {
      const auto module = modules_.find(location.module);
      if (module == modules_.end() || shared_.stopping) continue;
      name(location.module,
           module->second.locations.emplace_back(NamedLocation{location.id, location.address}));
    }
    for (const NamingWork::Known& known : work.known) {
      std::vector<NamedFrame> frames = known.frames;
      if (known.complete) known.complete(frames.front());
      send(LocationNamed{known.id, frames.empty() ? std::vector<SourceFrame>{{known.unnamed_code}}
                                                  : with_ids(known.module, frames)});
    }
    for (const ModuleId id : work.finished_modules) {
      if (const auto module = modules_.find(id); module != modules_.end()) module->second.is_finished = true;
    }
  }

  void improve() {
    const Timestamp deadline = monotonic_now() + kRenamingSlice;
    for (auto& [id, module] : modules_) {
      if (std::exchange(module.may_know_more, false) && module.names->learn_more())
        module.outdated = module.locations.size();
      while (module.outdated > 0 && monotonic_now() < deadline) name(id, module.locations[--module.outdated]);
      for (Warning& warning : module.names->take_warnings()) send(std::move(warning));
      if (!module.has_read_debug_data && !module.has_work() && !module.names->is_downloading()) {
        module.has_read_debug_data = true;
        send(DebugDataRead{id});
      }
      if (monotonic_now() >= deadline) return;
    }
  }

  std::vector<SourceFrame> with_ids(ModuleId module, const std::vector<NamedFrame>& named) {
    std::vector<SourceFrame> frames;
    frames.reserve(named.size());
    for (const NamedFrame& frame : named) {
      frames.push_back({function_id(module, frame), file_id(frame.file), frame.line});
    }
    return frames;
  }

  void name(ModuleId module, NamedLocation& location) {
    std::vector<SourceFrame> frames = with_ids(module, modules_[module].names->frames_at(location.address));
    if (frames.empty() || frames == location.frames) return;
    location.frames = frames;
    send(LocationNamed{location.id, std::move(frames)});
  }

  FunctionId function_id(ModuleId module, const NamedFrame& frame) {
    auto& [id, known_length] = functions_[module][frame.identity];
    const bool is_new = !id;
    if (is_new) id = {shared_.next_function++};
    // An inlined copy may know less of the name than the symbol does, so the longer one is kept.
    const std::size_t length = frame.unnamed ? 0 : frame.full_name.size();
    if (is_new || length > known_length) {
      known_length = length;
      send(FunctionFound{id, {frame.name, frame.full_name, module, frame.unnamed}});
    }
    return id;
  }

  FileId file_id(const std::string& path) {
    if (path.empty()) return {};
    const auto [entry, is_new] = files_.try_emplace(path, FileId::at(files_.size()));
    if (is_new) send(FileFound{entry->second, path});
    return entry->second;
  }

  // Names belong to no moment of the run, and carry no time.
  void send(EventKinds::Variant what) { events_.push_back({{}, std::move(what)}); }

  Shared& shared_;
  std::map<ModuleId, NamedModule> modules_;
  // By identity, and with the length of the full name.
  std::map<ModuleId, std::unordered_map<std::string, std::pair<FunctionId, std::size_t>>> functions_;
  std::unordered_map<std::string, FileId> files_;
  Events events_;
};

Namer::Namer(EventSink sink) : shared_(std::make_shared<Shared>()) {
  shared_->sink = std::move(sink);
  thread_ = std::thread([shared = shared_] {
    name_own_thread("rsvp-names");
    Worker(*shared).run();
    const std::scoped_lock lock(shared->mutex);
    shared->has_ended = true;
    shared->changed.notify_all();
  });
}

Namer::~Namer() {
  std::unique_lock lock(shared_->mutex);
  shared_->stopping = true;
  shared_->changed.notify_all();
  const bool has_ended =
      shared_->changed.wait_for(lock, kTimeoutForNamer, [this] { return shared_->has_ended; });
  lock.unlock();
  if (has_ended) {
    thread_.join();
  } else {
    thread_.detach();
  }
}

FunctionId Namer::new_function_id() {
  return {shared_->next_function++};
}

void Namer::submit(NamingWork work) {
  if (work.modules.empty() && work.locations.empty() && work.known.empty() && work.finished_modules.empty())
    return;
  const std::scoped_lock lock(shared_->mutex);
  shared_->work.push_back(std::move(work));
  shared_->state = State::Naming;
  shared_->changed.notify_all();
}

void Namer::refresh() {
  const std::scoped_lock lock(shared_->mutex);
  shared_->refresh_wanted = true;
  shared_->state = State::Naming;
  shared_->changed.notify_all();
}

Namer::State Namer::state() const {
  const std::scoped_lock lock(shared_->mutex);
  return shared_->state;
}

}  // namespace rsvp
