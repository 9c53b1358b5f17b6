#include "capture/python/python_watcher.h"

#include "base/text.h"
#include "capture/process/process_context.h"
#include "model/warn.h"

namespace rsvp {

void watch_for_python(ProcessContext& process, const LoadedBinaries::List& binaries) {
  std::shared_ptr<const LoadedBinary> found;
  for (const auto& binary : binaries) {
    SearchedBinary& searched = *binary->searched;
    const std::string_view name = file_name_of(binary->mapping.path);
    if (!std::exchange(searched.was_searched_for_python, true)) {
      searched.python = find_python(*binary->file, name);
      if (searched.python && !searched.python->why_unreadable.empty())
        process.events.add(warning("python_unsupported", name, searched.python->why_unreadable));
    }
    // An extension can bring a libpython to a program that has Python linked in. The program's then wins.
    const bool is_readable = searched.python && searched.python->why_unreadable.empty();
    if (is_readable && (!found || binary->mapping.path == process.address_space.description().target.path))
      found = binary;
  }

  PythonStacks& stacks = process.stacks.python();
  const auto& known = stacks.interpreter();
  const bool is_same = found && known ? found->mapping.agrees_with(known->mapping) : found == known;
  if (!is_same) {
    process.has_new_python = found != nullptr;
    stacks.set_interpreter(found);
  }
  // Even if it is the same, since a child may have been forked just before the tracer was told. What the
  // tracer has is then kept: it may have followed an exec whose record is still to come.
  process.sources.set_python(process.process.pid(), stacks.runtime(), /*keeps_known=*/is_same);
}

}  // namespace rsvp
