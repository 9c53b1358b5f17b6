#include "analysis/wording/code_advice.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "analysis/wording/warnings.h"
#include "base/text.h"
#include "model/warn.h"

namespace rsvp {
namespace {

// With -XX:+PreserveFramePointer, under 1% of the stacks through Java code break, in prologues and stubs.
constexpr double kBrokenWithoutFramePointers = 0.1;

bool is_generated(const Snapshot& snapshot, FunctionId function) {
  const ModuleId module = snapshot[function].module;
  return module && snapshot[module].kind == Module::Kind::Jit;
}

template <class Key>
Key heaviest_key(const std::map<Key, Tally>& tallies) {
  const auto most = std::ranges::max_element(tallies, {}, [](const auto& one) { return one.second.weight; });
  return most == tallies.end() ? Key{} : most->first;
}

Runtime runtime_of_process(const ProcessRecord& process) {
  return runtime_of_file(file_name_of(process.target.path));
}

// The runtime that compiles code in the target. Its library may be in no stack, so the programs count too.
Runtime compiling_runtime(const Snapshot& snapshot) {
  const auto compiles = [](Runtime runtime) {
    return runtime != Runtime::None && runtime != Runtime::Python && runtime != Runtime::Go;
  };
  const auto found = std::ranges::find_if(snapshot.module_runtimes, compiles);
  if (found != snapshot.module_runtimes.end()) return *found;
  const auto process = std::ranges::find_if(snapshot.processes, compiles, runtime_of_process);
  return process != snapshot.processes.end() ? runtime_of_process(*process) : Runtime::None;
}

// What a profile shows of generated code.
struct GeneratedCode {
  Runtime runtime = Runtime::None;
  bool has_names = false;   // some of it, so there is a perf map
  double broken_share = 0;  // of the stacks that pass through it, those that end in it
};

// Generated code belongs to the runtime that calls it, so that a graphics driver's shaders in a Java program
// are not taken for Java. Where its callers are unknown, it belongs to the process's runtime.
GeneratedCode generated_code(const Snapshot& snapshot, const Profile& profile) {
  const CallTree& tree = profile.tree;
  const Runtime of_process = compiling_runtime(snapshot);
  GeneratedCode code;
  std::map<Runtime, Tally> by_runtime;
  Tally all;
  Tally broken;
  // By node: the innermost file on the path to it, and whether the path has entered generated code.
  std::vector<std::pair<ModuleId, bool>> paths(tree.nodes.size());
  for (std::size_t i = 1; i < tree.nodes.size(); ++i) {
    const CallNode& node = tree.nodes[i];
    auto& [file, has_entered] = paths[i] = paths[node.parent.value];
    const Function& function = snapshot[node.function];
    if (function.module && snapshot[function.module].kind == Module::Kind::File) file = function.module;
    if (!is_generated(snapshot, node.function)) continue;
    code.has_names = code.has_names || !function.unnamed;
    by_runtime[file ? snapshot.runtime_of(file) : of_process] += node.self;
    if (std::exchange(has_entered, true)) continue;
    all += node.total;
    if (!file) broken += node.total;
  }
  code.runtime = by_runtime.empty() ? of_process : heaviest_key(by_runtime);
  code.broken_share = broken.share_of(all);
  return code;
}

// Null if it is not known which of the processes that is.
const ProcessRecord* java_process(const Snapshot& snapshot) {
  if (!snapshot.has_several_processes()) return &snapshot.root();
  const ProcessRecord* java = nullptr;
  for (const ProcessRecord& process : snapshot.processes) {
    if (runtime_of_process(process) != Runtime::Jvm) continue;
    if (java != nullptr && !java->exit && !process.exit) return nullptr;
    if (java == nullptr || java->exit) java = &process;
  }
  return java;
}

std::string how_to_name_java_code(const Snapshot& snapshot) {
  const ProcessRecord* java = java_process(snapshot);
  const std::optional<ExitStatus>& exit = java != nullptr ? java->exit : snapshot.exit;
  // The map is written on request or at a regular exit, and not as the code is compiled.
  if (exit && !exit->signal)
    return "start java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit to name it";
  return fmt::format("run jcmd {} Compiler.perfmap while rsvp is attached to name it",
                     exit || java == nullptr ? "PID" : std::to_string(java->target.pid.value));
}

std::string advice_on_generated_names(const Snapshot& snapshot, const Profile& profile) {
  if (has_warning(snapshot, "perf_map_foreign")) return "its perf map is not used";
  if (snapshot.sampling.system == System::MacOs)
    return "generated code has names only if its runtime writes a map of them, which few do on macOS";
  const GeneratedCode code = generated_code(snapshot, profile);
  if (code.has_names) {
    return code.runtime == Runtime::Jvm && !snapshot.exit
               ? "the JVM has compiled it since it wrote its perf map, so have jcmd write a new one"
               : "its runtime's perf map leaves that code out";
  }
  switch (code.runtime) {
    case Runtime::Jvm:
      return how_to_name_java_code(snapshot);
    case Runtime::Node:
      return "start node with --perf-basic-prof to name it";
    case Runtime::DotNet:
      return "start the .NET program with DOTNET_PerfMapEnabled=1 in its environment to name it";
    case Runtime::LuaJit:
      return "LuaJIT names its traces only if it was built with -DLUAJIT_USE_PERFTOOLS; luajit -jp profiles "
             "the Lua code without that";
    case Runtime::Python:
    case Runtime::Go:
    case Runtime::None:
      break;
  }
  return "generated code has names only if its compiler writes them to /tmp/perf-PID.map";
}

std::string_view advice_on_generated_frames(const Snapshot& snapshot, const Profile& profile) {
  const GeneratedCode code = generated_code(snapshot, profile);
  if (code.runtime == Runtime::Jvm && code.broken_share >= kBrokenWithoutFramePointers)
    return "compiled Java code keeps no frame pointer; start java with -XX:+PreserveFramePointer";
  if (code.runtime == Runtime::LuaJit)
    return "LuaJIT's traces keep no frame pointer; luajit -joff or jit.off() avoids them, but runs slower";
  return "they end in generated code that keeps no frame pointer at that point";
}

std::string advice_on_short_copies(const Sampling& sampling, bool is_traced_in_kernel) {
  if (sampling.abilities.deep_stacks != Support::NeedsOtherSampler || sampling.threads_on_ptrace > 0)
    return "they were taken before rsvp had learned how much stack to copy";
  const std::string rights =
      sampling.includes_kernel_time ? "" : advice_on_rights(sampling.rights, "; if it lacks the right to, ");
  return fmt::format(
      "they outgrow {}, and rsvp could not read their outer callers in time{}; --sampler ptrace "
      "gets them whole, but {}",
      is_traced_in_kernel ? "the kernel's copy, which is at most 1 MB" : "perf's copy", rights, kPtraceRisk);
}

// Packages keep their debug symbols in other packages, and nobody rebuilds them to profile.
bool is_from_a_package(const Snapshot& snapshot, ModuleId id) {
  return runtime_of_file(snapshot[id].name) != Runtime::None || is_packaged_path(snapshot[id].path);
}

bool is_unreadable(const Snapshot& snapshot, ModuleId id) {
  return std::ranges::any_of(snapshot.warnings, [&](const Warning& warning) {
    return (has_code(warning, "binary_unreadable") || has_code(warning, "binary_from_memory") ||
            has_code(warning, "binary_overwritten")) &&
           std::ranges::count(warning.arguments, snapshot[id].name) > 0;
  });
}

// .NET compiles its libraries ahead of time into files of Windows' format.
bool is_precompiled_dotnet(const Snapshot& snapshot, ModuleId id) {
  return snapshot[id].name.ends_with(".dll") && compiling_runtime(snapshot) == Runtime::DotNet;
}

std::string advice_on_missing_unwind_data(const Snapshot& snapshot, const Profile& profile, ModuleId id) {
  if (!id) return "they end in code that was being replaced, or at an address that holds no code";
  const Module& module = snapshot[id];
  if (module.kind == Module::Kind::Jit) return std::string(advice_on_generated_frames(snapshot, profile));
  if (is_unreadable(snapshot, id))
    return fmt::format("they end in {}, which rsvp could not read", module.name);
  if (snapshot.runtime_of(id) == Runtime::Go)
    return "they end where Go switches stacks or calls C; Go's own runtime/pprof knows the Go callers";
  if (module.name.starts_with("_greenlet."))
    return "they end where a greenlet began, and lack the calls that first started it";
  std::string cause =
      fmt::format("they end in {}, where neither unwind data nor a frame pointer leads on", module.name);
  if (module.kind != Module::Kind::File || is_from_a_package(snapshot, id) ||
      is_precompiled_dotnet(snapshot, id))
    return cause;
  return cause + "; C and C++ need -fasynchronous-unwind-tables, and assembly needs .cfi directives";
}

std::string advice_on_stripped_file(const Snapshot& snapshot, ModuleId id) {
  if (is_unreadable(snapshot, id)) return "rsvp could not read its file";
  if (is_precompiled_dotnet(snapshot, id))
    return ".NET compiled it ahead of time; with DOTNET_ReadyToRun=0, its perf map covers that code too";
  if (snapshot[id].awaits_debug_data) {
    return has_warning(snapshot, "debug_data_unfinished") ? "rsvp stopped waiting for its debug data"
                                                          : "rsvp has not finished reading its debug data";
  }
  switch (snapshot.runtime_of(id)) {
    case Runtime::Go:
      return "stripping took the names of its C code; build it without -ldflags=-s";
    case Runtime::DotNet:
      return "that is .NET's own code, such as its garbage collector; dotnet-symbol downloads its symbols";
    case Runtime::LuaJit:
      if (snapshot.is_program(id) && !is_from_a_package(snapshot, id)) break;
      return "that is LuaJIT itself; install its debug symbols, or profile the Lua code with luajit -jp";
    case Runtime::Jvm:
    case Runtime::Node:
    case Runtime::Python:
    case Runtime::None:
      break;
  }
  return is_from_a_package(snapshot, id) ? "install its debug symbols"
                                         : "install its debug symbols, or do not strip it";
}

// Why and where an incomplete stack ends.
struct BreakInStack {
  StackEnd end = StackEnd::NoUnwindData;
  ModuleId module;

  auto operator<=>(const BreakInStack&) const = default;
};

BreakInStack commonest_break(const Snapshot& snapshot, const Profile& profile) {
  std::map<BreakInStack, Tally> breaks;
  for (const StackTally& counted : profile.stacks) {
    BreakInStack found;
    for (StackId row = counted.stack; row; row = snapshot[row].parent) {
      const LocationId location = snapshot[row].location;
      if (location == kIncompleteLocation) breaks[found] += counted.tally;
      found.end = snapshot.end_of_stacks_at(location);
      // A false frame pointer can add a last frame that lies in no code.
      const ModuleId module = snapshot[location].module;
      if (module && snapshot[module].kind != Module::Kind::Unknown) found.module = module;
    }
  }
  return heaviest_key(breaks);
}

bool is_sign_of_hidden_python(const FunctionClass& its) {
  return its.interprets_python || its.is_unknown_script;
}

bool lacks_python(const Snapshot& snapshot, StackId stack) {
  for (StackId row = stack; row; row = snapshot[row].parent) {
    const LocationId location = snapshot[row].location;
    if (snapshot[location].is_hidden || !is_sign_of_hidden_python(snapshot.class_of(location))) continue;
    // With -X perf, each Python function has a generated stub that bears its name and calls the interpreter.
    const StackId caller = snapshot[row].parent;
    return !caller || !is_generated(snapshot, snapshot.frames_of(caller).front().function);
  }
  return false;
}

std::string how_to_name_python_code(const Snapshot& snapshot, bool is_time) {
  const Sampling& sampling = snapshot.sampling;
  if (sampling.system == System::MacOs) return "those are unavailable on macOS";
  const bool has_tracer = snapshot.waits.tracing.source == WaitTracing::Source::Stacks;
  if (has_tracer || (is_time && sampling.sampler == Sampler::Suspending))
    return "Python had only just started, or its frames could not be read";
  std::string with_root = sampling.rights == Rights::Root ? "use a kernel that lets rsvp load BPF"
                                                          : advice_on_rights(sampling.rights, "");
  if (!is_time) return with_root;
  return fmt::format("{}, or use --sampler ptrace", with_root);
}

}  // namespace

std::string advice_on_incomplete_stacks(const Snapshot& snapshot, const Profile& profile) {
  const BreakInStack most = commonest_break(snapshot, profile);
  if (most.end == StackEnd::TooDeep) return "they are deeper than rsvp follows";
  if (most.end == StackEnd::CopyTooShort && measure_of(profile.mode).is_of_blocks)
    return "they are very deep, are on the stack of a coroutine or a signal handler, or came faster than "
           "rsvp could take them";
  if (most.end == StackEnd::CopyTooShort)
    return advice_on_short_copies(snapshot.sampling,
                                  snapshot.waits.tracing.source == WaitTracing::Source::Stacks);
  return advice_on_missing_unwind_data(snapshot, profile, most.module);
}

std::string advice_on_unnamed_code(const Snapshot& snapshot, const Profile& profile, ModuleId module) {
  switch (snapshot[module].kind) {
    case Module::Kind::Jit:
      return advice_on_generated_names(snapshot, profile);
    case Module::Kind::Unknown:
      return "that code was being replaced, as by an exec or dlclose";
    case Module::Kind::System:
      return "the kernel names only the entry points of its vdso";
    case Module::Kind::Kernel:
      return "/proc/kallsyms does not name it";
    case Module::Kind::Script:
      return "its names have not arrived yet";
    case Module::Kind::File:
      break;
  }
  return advice_on_stripped_file(snapshot, module);
}

std::optional<HiddenPython> hidden_python(const Snapshot& snapshot, const Profile& profile) {
  if (std::ranges::none_of(snapshot.function_classes, is_sign_of_hidden_python)) return std::nullopt;
  // The stacks are asked, and not the tree, from which functions may have been merged.
  Tally lacking;
  for (const StackTally& counted : profile.stacks) {
    if (lacks_python(snapshot, counted.stack)) lacking += counted.tally;
  }
  return HiddenPython{lacking, how_to_name_python_code(snapshot, measure_of(profile.mode).is_time())};
}

std::optional<std::string> advice_on_python_in_crash(const Snapshot& snapshot) {
  if (!snapshot.failure || !lacks_python(snapshot, snapshot.failure->stack)) return std::nullopt;
  return how_to_name_python_code(snapshot, false);
}

std::string_view advice_on_lines(const Snapshot& snapshot, ModuleId module) {
  if (snapshot.runtime_of(module) == Runtime::Go) return "build it without -ldflags=-s or -w";
  if (is_precompiled_dotnet(snapshot, module)) return "rsvp does not read .NET's debug data";
  return is_from_a_package(snapshot, module) ? "install its debug symbols"
                                             : "build it with -g, or install its debug symbols";
}

}  // namespace rsvp
