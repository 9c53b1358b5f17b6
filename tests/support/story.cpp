#include "support/story.h"

#include <sstream>

namespace rsvp::test {
namespace {

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

std::string module_in(const std::string& name) {
  return name.find('!') == std::string::npos ? "game" : name.substr(0, name.find('!'));
}

}  // namespace

Story::Story(HistoryLimits limits, const FrameRules& frame_rules) : history_(limits, frame_rules) {
  add(ProcessFound{
      {.pid = {4242}, .path = "/opt/game", .arch = "x86-64", .cores = 2, .ram_bytes = 8ULL << 30U}});
  add(SamplingChanged{{.rate_hz = 1000, .period = kPeriod, .abilities = abilities_of_perf(true)}});
}

Story& Story::samples(int count, const std::string& stack_text, const std::string& thread_name,
                      StackEnd end) {
  const Sample sample{thread(thread_name), kPeriod, stack(stack_text), end};
  for (int i = 0; i < count; ++i) wait(kPeriod).add(sample);
  return *this;
}

Story& Story::add(decltype(Event::what) what) {
  history_.add(Event{now_, std::move(what)});
  return *this;
}

Story& Story::wait(Duration time) {
  now_ += time;
  return *this;
}

Story& Story::blocks(const std::string& thread_name, WaitKind kind, const std::string& stack_text) {
  switches(thread_name, Activity::Waiting);
  return add(WaitSeen{thread(thread_name), kind, stack(stack_text)});
}

Story& Story::wakes(const std::string& thread_name, const std::string& waker_name) {
  const Waker waker =
      waker_name.empty() ? Waker{Waker::Kind::Interrupt} : Waker{Waker::Kind::Thread, thread(waker_name)};
  return switches(thread_name, Activity::Runnable, waker).switches(thread_name, Activity::Running);
}

Story& Story::switches(const std::string& thread_name, Activity to, Waker waker) {
  return add(ThreadsSwitched{{{now_, thread(thread_name), to, waker}}});
}

Story& Story::frame(const std::string& thread_name, Duration expected) {
  return add(FrameEnded{thread(thread_name), expected});
}

Story& Story::finish() {
  return add(CaughtUp{.is_last = true});
}

ThreadId Story::thread(const std::string& name) {
  return threads_.contains(name) ? threads_[name] : new_thread(name, false);
}

ThreadId Story::new_thread(const std::string& name, bool created_during_run) {
  const ThreadId id{next_thread_.value++};
  add(ThreadFound{id, Tid::at(4242 + id.value), name, created_during_run});
  return threads_[name] = id;
}

ModuleId Story::module(const std::string& name) {
  const auto [entry, is_new] = modules_.try_emplace(name, ModuleId::at(modules_.size()));
  if (is_new) {
    const FunctionId unnamed{next_function_.value++};
    auto kind = name.starts_with('[') ? Module::Kind::Kernel : Module::Kind::File;
    if (name == "[jit]") kind = Module::Kind::Jit;
    if (name.ends_with(".py")) kind = Module::Kind::Script;
    add(ModuleFound{entry->second,
                    {.name = name, .path = "/opt/" + name, .unnamed_code = unnamed, .kind = kind}});
    add(FunctionFound{unnamed, {"[" + name + "]", "[" + name + "]", entry->second, true}});
  }
  return entry->second;
}

FunctionId Story::function(const std::string& name) {
  if (functions_.contains(name)) return functions_[name];
  const ModuleId owner = module(module_in(name));
  const std::string own_name = name.substr(name.find('!') + 1);
  const FunctionId id{next_function_.value++};
  add(FunctionFound{id, {own_name, own_name + "(int)", owner, own_name.starts_with('?')}});
  return functions_[name] = id;
}

LocationId Story::location(const std::string& text) {
  const auto [entry, is_new] =
      locations_.try_emplace(text, LocationId::at(kFirstLocation.value + locations_.size()));
  if (!is_new) return entry->second;
  std::vector<SourceFrame> frames;
  const bool is_hidden = text.starts_with('~');
  const std::string shown = text.substr(is_hidden ? 1 : 0);
  for (const std::string& level : split(shown, '+')) {
    const std::vector<std::string> parts = split(level, '@');
    SourceFrame& frame = frames.emplace_back(SourceFrame{function(parts[0])});
    if (parts.size() == 1) continue;
    const auto [file, is_new_file] = files_.try_emplace(parts[0], FileId::at(files_.size()));
    const std::size_t script_end = parts[0].find(".py!");
    if (is_new_file)
      add(FileFound{file->second,
                    "/src/" + (script_end == std::string::npos ? parts[0] + ".cpp"
                                                               : parts[0].substr(script_end + 4) + ".py")});
    frame.file = file->second;
    frame.line = static_cast<std::uint32_t>(std::stoul(parts[1]));
  }
  add(LocationFound{entry->second, module(module_in(shown)), ModuleAddress{entry->second.value * 16ULL},
                    is_hidden});
  add(LocationNamed{entry->second, frames});
  return entry->second;
}

std::vector<LocationId> Story::stack(const std::string& text) {
  std::vector<LocationId> locations;
  for (const std::string& frame : split(text, ';')) locations.push_back(location(frame));
  return locations;
}

}  // namespace rsvp::test
