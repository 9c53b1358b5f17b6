#include "app/cli/find_process.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace rsvp {
namespace {

constexpr std::size_t kSystemNameBytes = 15;
constexpr std::size_t kMaxSuggestions = 5;
constexpr std::size_t kCommandLineWidth = 100;

std::string lower_case(std::string text) {
  std::ranges::transform(text, text.begin(),
                         [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  return text;
}

// What a user might call it: the executable, the name it was started by, and the system's name for it.
std::vector<std::string> names_of(const ListedProcess& process) {
  std::vector<std::string> names{process.name, std::string(file_name_of(process.executable))};
  if (!process.arguments.empty()) names.emplace_back(file_name_of(process.arguments[0]));
  // The system names a script's process after the script, but cuts the name short.
  for (const std::string& argument : process.arguments) {
    if (process.name.size() == kSystemNameBytes && file_name_of(argument).starts_with(process.name))
      names.emplace_back(file_name_of(argument));
  }
  std::erase(names, "");
  return names;
}

std::vector<std::string> paths_of(const ListedProcess& process) {
  std::vector<std::string> paths{process.executable};
  for (std::size_t i = 0; i < process.arguments.size(); ++i) {
    if (i == 0 || file_name_of(process.arguments[i]).substr(0, kSystemNameBytes) == process.name)
      paths.push_back(process.arguments[i]);
  }
  return paths;
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0U);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t best =
          std::min({row[i] + 1, row[i - 1] + 1, diagonal + (letter == to[i - 1] ? 0U : 1U)});
      diagonal = std::exchange(row[i], best);
    }
  }
  return row.back();
}

std::string suggestions_for(const std::string& name, const std::vector<const ListedProcess*>& processes) {
  const std::string wanted = lower_case(std::string(file_name_of(name)));
  std::set<std::pair<std::size_t, std::string>> nearest;
  for (const ListedProcess* process : processes) {
    const std::vector<std::string> names = names_of(*process);
    for (const std::string& candidate : names) {
      const auto continues_it = [&](const std::string& other) {
        return other != candidate && other.starts_with(candidate);
      };
      if (candidate.size() == kSystemNameBytes && std::ranges::any_of(names, continues_it)) continue;
      const std::size_t distance = edit_distance(wanted, lower_case(candidate));
      const bool is_part = wanted.size() >= 3 && lower_case(candidate).find(wanted) != std::string::npos;
      if (is_part || distance <= std::min(wanted.size() / 2, 2 + wanted.size() / 8))
        nearest.emplace(distance, candidate);
    }
  }
  std::string text;
  std::size_t count = 0;
  for (const auto& [distance, candidate] : nearest) {
    if (++count <= kMaxSuggestions)
      text += fmt::format("{}{}", text.empty() ? "" : ", ", printable(candidate));
  }
  return text;
}

// Those that descend from none of the others.
std::vector<const ListedProcess*> roots_among(std::vector<const ListedProcess*> matches,
                                              const std::vector<ListedProcess>& processes) {
  std::map<Pid, Pid> parents;
  for (const ListedProcess& process : processes) parents[process.pid] = process.parent;
  std::set<Pid> matching;
  for (const ListedProcess* process : matches) matching.insert(process->pid);
  std::erase_if(matches, [&](const ListedProcess* process) {
    Pid ancestor = process->parent;
    // The list is not read at one moment, so reused pids could form a loop.
    for (std::size_t steps = 0; steps < processes.size() && ancestor != process->pid; ++steps) {
      if (matching.contains(ancestor)) return true;
      if (!parents.contains(ancestor)) break;
      ancestor = parents[ancestor];
    }
    return false;
  });
  return matches;
}

[[noreturn]] void refuse_several(const std::string& name, const std::vector<const ListedProcess*>& matches) {
  std::string text = fmt::format(
      "{} unrelated processes are called {}; give the pids of those that you want:", matches.size(),
      printable(name));
  for (const ListedProcess* process : matches) {
    text += fmt::format("\n  {:>7}  {}", process->pid.value,
                        keep_start(command_line_of(*process), kCommandLineWidth));
  }
  throw Error(text);
}

}  // namespace

std::vector<const ListedProcess*> others_than(Pid self, const std::vector<ListedProcess>& processes) {
  std::set<Pid> excluded{self};
  std::set<Pid> visited;
  for (Pid pid = self; visited.insert(pid).second;) {
    const auto process = std::ranges::find(processes, pid, &ListedProcess::pid);
    if (process == processes.end()) break;
    if (process->name == "sudo" || process->name == "doas") excluded.insert(pid);
    pid = process->parent;
  }
  std::vector<const ListedProcess*> rest;
  for (const ListedProcess& process : processes) {
    if (!excluded.contains(process.pid)) rest.push_back(&process);
  }
  return rest;
}

std::string command_line_of(const ListedProcess& process) {
  const std::string text = fmt::to_string(fmt::join(process.arguments, " "));
  return printable(text.empty() ? process.name : text);
}

std::vector<const ListedProcess*> all_called(const std::string& name,
                                             const std::vector<ListedProcess>& processes, Pid self) {
  const bool is_path = name.find('/') != std::string::npos;
  std::error_code ignored;
  const std::string resolved =
      is_path ? std::filesystem::weakly_canonical(std::filesystem::absolute(name, ignored), ignored).string()
              : name;
  const std::vector<const ListedProcess*> others = others_than(self, processes);

  for (const bool ignore_case : {false, true}) {
    const auto is_wanted = [&](const std::string& text) {
      if (text.empty()) return false;
      if (ignore_case)
        return lower_case(text) == lower_case(name) || lower_case(text) == lower_case(resolved);
      return text == name || text == resolved;
    };
    std::vector<const ListedProcess*> matches;
    std::ranges::copy_if(others, std::back_inserter(matches), [&](const ListedProcess* process) {
      return std::ranges::any_of(is_path ? paths_of(*process) : names_of(*process), is_wanted);
    });
    if (!matches.empty()) return roots_among(std::move(matches), processes);
  }
  return {};
}

Pid find_by_name(const std::string& name, const std::vector<ListedProcess>& processes, Pid self) {
  const std::vector<const ListedProcess*> matches = all_called(name, processes, self);
  if (matches.size() == 1) return matches[0]->pid;
  if (matches.size() > 1) refuse_several(name, matches);
  const std::string near = suggestions_for(name, others_than(self, processes));
  const std::string hint = near.empty() ? "" : fmt::format("; did you mean {}?", near);
  throw NoSuchName(
      fmt::format("no running process is called {0}{1}\nTo start it under rsvp, use: rsvp -- {0}",
                  printable(name), hint),
      hint);
}

bool is_pid(const std::string& pid_or_name) {
  return pid_or_name.find_first_not_of("0123456789") == std::string::npos;
}

Pid find_process(const std::string& pid_or_name) {
  if (!is_pid(pid_or_name)) return find_by_name(pid_or_name, list_processes(), own_pid());
  Pid pid;
  if (std::from_chars(pid_or_name.data(), pid_or_name.data() + pid_or_name.size(), pid.value).ec !=
      std::errc{}) {
    throw Error(fmt::format("no process has PID {}: that is more than any pid can be", pid_or_name));
  }
  if (pid == own_pid())
    throw Error(fmt::format("PID {} is this rsvp itself: press P in its window to profile it", pid.value));
  return pid;
}

std::vector<Pid> find_targets(const std::vector<std::string>& pids_or_names, const std::string& cgroup) {
  std::vector<Pid> pids;
  for (const std::string& text : pids_or_names) {
    try {
      pids.push_back(find_process(text));
    } catch (const Error& error) {
      if (pids_or_names.size() == 1) throw;
      throw Error(fmt::format("{}\nTo run a program with arguments, put -- before it.", error.what()));
    }
  }
  if (cgroup.empty()) return pids;

  const std::vector<Pid> members = pids_in_cgroup(cgroup);
  const std::vector<ListedProcess> processes = list_processes();
  std::vector<const ListedProcess*> inside = others_than(own_pid(), processes);
  std::erase_if(inside,
                [&](const ListedProcess* process) { return std::ranges::count(members, process->pid) == 0; });
  inside = roots_among(std::move(inside), processes);
  if (inside.empty())
    throw Error(
        fmt::format("the cgroup {} has no process to profile: start its program first", printable(cgroup)));
  pids.push_back((*std::ranges::min_element(inside, {}, &ListedProcess::started_at))->pid);
  return pids;
}

}  // namespace rsvp
