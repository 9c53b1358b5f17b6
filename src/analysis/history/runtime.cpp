#include "analysis/history/runtime.h"

#include <algorithm>
#include <array>

namespace rsvp {
namespace {

struct RuntimeSign {
  std::string_view name;
  Runtime runtime;
};

// Each may be followed by a version and an ending.
constexpr auto kRuntimeFiles = std::to_array<RuntimeSign>({{"java", Runtime::Jvm},
                                                           {"libjvm", Runtime::Jvm},
                                                           {"node", Runtime::Node},
                                                           {"nodejs", Runtime::Node},
                                                           {"libnode", Runtime::Node},
                                                           {"dotnet", Runtime::DotNet},
                                                           {"libcoreclr", Runtime::DotNet},
                                                           {"libclrjit", Runtime::DotNet},
                                                           {"luajit", Runtime::LuaJit},
                                                           {"libluajit", Runtime::LuaJit},
                                                           {"python", Runtime::Python},
                                                           {"libpython", Runtime::Python}});

// Each is the start of a name.
constexpr auto kRuntimeFunctions = std::to_array<RuntimeSign>({{"node::Start", Runtime::Node},
                                                               {"coreclr_execute_assembly", Runtime::DotNet},
                                                               {"lj_BC_", Runtime::LuaJit},
                                                               {"lj_vm_", Runtime::LuaJit},
                                                               {"_PyEval_EvalFrame", Runtime::Python},
                                                               {"runtime.goexit", Runtime::Go},
                                                               {"runtime.mstart", Runtime::Go},
                                                               {"runtime.systemstack", Runtime::Go},
                                                               {"runtime.asmcgocall", Runtime::Go},
                                                               {"runtime.futex", Runtime::Go}});

// "3.12", ".so.1" and "-5.1.so.2", but not "_exporter" or "-red".
bool is_version_or_ending(std::string_view rest) {
  if (rest.starts_with('-') || rest.starts_with('.')) {
    if (rest.starts_with(".so") || rest == ".dylib") return true;
    rest.remove_prefix(1);
  }
  return rest.empty() || (rest.front() >= '0' && rest.front() <= '9');
}

}  // namespace

Runtime runtime_of_file(std::string_view name) {
  const auto* sign = std::ranges::find_if(kRuntimeFiles, [name](const RuntimeSign& file) {
    return name.starts_with(file.name) && is_version_or_ending(name.substr(file.name.size()));
  });
  return sign == kRuntimeFiles.end() ? Runtime::None : sign->runtime;
}

Runtime runtime_of_function(std::string_view name) {
  const auto* sign = std::ranges::find_if(
      kRuntimeFunctions, [name](const RuntimeSign& function) { return name.starts_with(function.name); });
  return sign == kRuntimeFunctions.end() ? Runtime::None : sign->runtime;
}

}  // namespace rsvp
