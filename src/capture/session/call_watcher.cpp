#include "capture/session/call_watcher.h"

#include "base/text.h"
#include "capture/markers/ring_format.h"
#include "capture/python/python_watcher.h"
#include "model/warn.h"

namespace rsvp {
namespace {

// A sampler that polls the mappings sees a launched program's libraries too late for its first frame.
constexpr Duration kLibraryLoadingTime = std::chrono::seconds(2);

void warn_of_markers_in(const LoadedBinaries& binaries, EventBuffer& events) {
  for (const auto& binary : binaries.all()) {
    if (binary->file->noted_address(marker_ring::kNoteOwner, marker_ring::kNoteType))
      events.add(warning("brief_process_marks", file_name_of(binary->mapping.path)));
  }
}

}  // namespace

CallWatcher::CallWatcher(ProcessContext& context, const ProbeOptions& options, bool is_launched)
    : context_(context), probes_(context, options) {
  context.binaries = &binaries_;
  if (is_launched && !context.session.has_lifecycle)
    look_for_libraries_until_ = context.sources.now() + kLibraryLoadingTime;
}

void CallWatcher::place_probes() {
  look_for_libraries();
  probes_.collect();
}

void CallWatcher::collect() {
  collect_marks();
  probes_.collect();
}

void CallWatcher::finish() {
  collect_marks();
  probes_.finish();
  // It was seen only while it still had its parent's ring.
  if (context_.was_fork_reported && !markers_.has_had_rings() && context_.process.has_exited())
    warn_of_markers_in(binaries_, context_.events);
}

void CallWatcher::warn_of_missed_marks(ProcessContext& context) {
  LoadedBinaries binaries(context.process, context.session.modules);
  binaries.update(context.address_space.code().take_changed_files().value_or(std::vector<CodeMapping>{}));
  warn_of_markers_in(binaries, context.events);
}

bool CallWatcher::note_changed_files() {
  const auto files = context_.address_space.code().take_changed_files();
  if (files) note_files(*files);
  return files.has_value();
}

void CallWatcher::collect_marks() {
  if (!note_changed_files() && context_.sources.now() < look_for_libraries_until_) look_for_libraries();
  markers_.collect();
}

void CallWatcher::look_for_libraries() {
  if (const MemoryLayout layout = context_.process.memory_layout(); !layout.code.empty())
    note_files(layout.code);
}

void CallWatcher::note_files(const std::vector<CodeMapping>& files) {
  const LoadedBinaries::Changes changes = binaries_.update(files);
  watch_for_python(context_, binaries_.all());
  markers_.note_binaries(changes);
  probes_.note_binaries(changes);
  // The searches read all symbols of every library, and few of them again.
  for (const auto& binary : changes.loaded) {
    if (const auto bytes = std::exchange(binary->searched->unreleased, {})) bytes->release_pages();
  }
}

}  // namespace rsvp
