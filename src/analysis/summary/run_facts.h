#pragma once

#include <string>

#include "analysis/history/snapshot.h"
#include "base/text.h"

// What a run was of.
namespace rsvp {

// The system cuts a process's name short. But only that name tells a script from its interpreter, and
// redis-server from the file that it is a link to.
inline std::string program_of(const Snapshot& snapshot) {
  const std::string file = printable(file_name_of(snapshot.root().target.path));
  return file.starts_with(snapshot.root().name) ? file : snapshot.root().name;
}

// Of the root's executable. Empty if it has none, or was on no stack.
inline std::string build_id_of(const Snapshot& snapshot) {
  std::string build_id;
  for (const Module& module : snapshot.modules) {
    if (module.path == snapshot.root().target.path) build_id = module.build_id;
  }
  return build_id;
}

}  // namespace rsvp
