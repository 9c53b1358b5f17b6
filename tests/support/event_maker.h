#pragma once

#include <functional>
#include <utility>

#include "formats/recording/layout.h"
#include "model/warning_table.h"

namespace rsvp::test {

// Makes up a run from a source of bytes. It fills events by the recording's schema, so new ones are made too.
// Ids are always introduced in time. Figures are plausible, unless the run is `wild`.
class EventMaker {
 public:
  EventMaker(std::function<std::uint8_t()> next_byte, bool wild)
      : next_byte_(std::move(next_byte)), wild_(wild) {
    add<ProcessFound>();
    add<SamplingChanged>();
    add<ModuleFound>();
    add<LocationFound>();
    add<ThreadFound>();
    add<ExternalProcessFound>();
    add<FileFound>();
    add<ObjectFound>();
  }

  void add_any() {
    // What analysis works on comes more often than the rest.
    switch (below(16)) {
      case 0:
      case 1:
        return add<Sample>();
      case 2:
      case 3:
        return add<ThreadsSwitched>();
      case 4:
      case 5:
      case 6:
        return add<FrameEnded>();
      case 7:
        return add<WaitSeen>();
      case 8:
        return add<CaughtUp>();
      case 9:
        return below(2) == 0 ? add<TransactionBegan>() : add<TransactionEnded>();
      case 10:
        return add<SocketsUsed>();
      default:
        break;
    }
    std::size_t left = below(std::variant_size_v<wire::What>);
    wire::any_kind_of_event([&]<class Kind>(std::type_identity<Kind>) {
      if (left-- > 0) return false;
      add<Kind>();
      return true;
    });
  }

  Events finish() && {
    events_.push_back({now_, CaughtUp{.is_last = true}});
    return std::move(events_);
  }

 private:
  std::uint32_t below(std::size_t end) { return static_cast<std::uint32_t>(next_byte_() % end); }
  bool goes_wild() { return wild_ && next_byte_() >= 248; }

  // Of any size, and often next to a power of two.
  std::uint64_t wild_number() {
    const std::uint64_t power = std::uint64_t{1} << below(64);
    return (below(2) == 0 ? power : 0 - power) + below(3) - 1;
  }

  void fill(Duration& duration) {
    const std::int64_t unit = std::array{1'000, 20'000, 200'000, 4'000'000}[below(4)];
    duration = Duration(goes_wild() ? static_cast<std::int64_t>(wild_number()) : unit * (1 + below(256)));
  }

  void fill(Timestamp& time) {
    now_ += std::chrono::microseconds(std::array{0, 10, 100, 1000}[below(4)] * below(256));
    time = now_ - std::chrono::microseconds(below(4) == 0 ? 100 * below(256) : 0);
    if (!goes_wild()) return;
    time = Timestamp(Duration(static_cast<std::int64_t>(time.time_since_epoch().count() + wild_number())));
    if (time > now_ && time < Timestamp(std::chrono::years(200)) && below(2) == 0) now_ = time;
  }

  void fill(std::string& text) {
    constexpr std::array kTexts{"main",  "draw", "pthread_cond_wait", "[jit]", "poll",
                                "größe", "",     "/opt/game"};
    text = goes_wild() ? "\xff;\x1b\n{}" : kTexts[below(kTexts.size())];
  }

  void fill(bool& flag) { flag = below(2) == 1; }
  void fill(ModuleAddress& address) { fill(address.value); }
  void fill(ProcessId& id) { id = {below(has_exited_.size())}; }
  void fill(ModuleId& id) { id = {below(modules_)}; }
  void fill(FileId& id) { id = below(4) == 0 ? FileId{} : FileId{below(files_)}; }
  void fill(ThreadId& id) { id = goes_wild() ? ThreadId{} : ThreadId{below(threads_)}; }
  void fill(ExternalProcessId& id) { id = {below(external_processes_)}; }
  void fill(ObjectId& id) { id = below(4) == 0 ? ObjectId{} : ObjectId{below(objects_)}; }
  void fill(SocketKey& key) { key = {below(3)}; }
  void fill(ConnectionKey& key) { key = {below(2)}; }
  void fill(FunctionId& id) { id = {kFirstFunction.value + below(functions_)}; }
  void fill(LocationId& id) {
    id = {goes_wild() ? below(kFirstLocation.value) : kFirstLocation.value + below(locations_)};
  }
  void fill(Mode& measure) { measure = Mode::Memory; }
  void fill(TransactionKey& key) { key = {below(3)}; }
  void fill(HandoffKey& key) { key = {goes_wild() ? wild_number() : below(3)}; }

  template <class T>
  void fill(T& value) {
    if constexpr (std::is_enum_v<T>) {
      value = wire::kChoices<T>[below(wire::kChoices<T>.size())];
    } else if constexpr (std::is_integral_v<T>) {
      value = static_cast<T>(goes_wild() ? wild_number() : 1 + below(256) * 3);
    } else if constexpr (wire::kIsA<T, Id>) {
      fill(value.value);
    } else if constexpr (wire::kIsA<T, std::optional>) {
      if (below(3) > 0) fill(value.emplace());
    } else if constexpr (wire::kIsA<T, std::vector>) {
      value.resize(goes_wild() ? 0 : 1 + below(4));
      for (auto& item : value) fill(item);
    } else {
      wire::for_each_field(value, [this](auto& field) { this->fill(field); });
    }
  }

  template <class Kind>
  void add() {
    Timestamp time;
    fill(time);
    Kind event;
    if constexpr (std::same_as<Kind, ModuleFound>) {
      event = {{modules_++},
               {.modified_at = below(9), .unnamed_code = {kFirstFunction.value + functions_++}}};
      fill(event.module.name);
      fill(event.module.path);
      fill(event.module.build_id);
      fill(event.module.awaits_debug_data);
      if (event.module.path == "[jit]") event.module.kind = Module::Kind::Jit;
      events_.push_back({time, event});
      return events_.push_back(
          {time, FunctionFound{event.module.unnamed_code, {"[code]", "[code]", event.id, true}}});
    }
    const auto introduce = [&](std::uint32_t& count, std::uint32_t first) {
      if constexpr (requires { event.id; }) {
        ++count;
        fill(event);
        event.id = {first + count - 1};
      }
    };
    if constexpr (std::same_as<Kind, FunctionFound>) {
      introduce(functions_, kFirstFunction.value);
    } else if constexpr (std::same_as<Kind, LocationFound>) {
      introduce(locations_, kFirstLocation.value);
    } else if constexpr (std::same_as<Kind, FileFound>) {
      introduce(files_, 0);
    } else if constexpr (std::same_as<Kind, ThreadFound>) {
      introduce(threads_, 0);
    } else if constexpr (std::same_as<Kind, ExternalProcessFound>) {
      introduce(external_processes_, 0);
    } else if constexpr (std::same_as<Kind, ObjectFound>) {
      introduce(objects_, 0);
    } else {
      fill(event);
    }
    if constexpr (std::same_as<Kind, ProcessFound>) {
      if (!events_.empty() && below(2) == 0) event.id = ProcessId::at(has_exited_.size());
      has_exited_.resize(std::max<std::size_t>(has_exited_.size(), event.id.value + 1));
    }
    if constexpr (std::same_as<Kind, ProcessExited>) {
      if (has_exited_[event.process.value]) return;
      has_exited_[event.process.value] = true;
    }
    if constexpr (std::same_as<Kind, SamplingChanged>) event.sampling.abilities.tracing = Support::Yes;
    if constexpr (std::same_as<Kind, Warning>) event.code = kWarningTypes[below(kWarningTypes.size())].code;
    if constexpr (std::same_as<Kind, BlockAllocated>) {
      if (!goes_wild()) event.bytes += ++event.size;
    }
    if constexpr (std::same_as<Kind, CaughtUp>) event.is_last = goes_wild();
    events_.push_back({time, std::move(event)});
  }

  std::function<std::uint8_t()> next_byte_;
  bool wild_;
  Timestamp now_{std::chrono::seconds(100)};
  std::uint32_t modules_ = 0;
  std::uint32_t functions_ = 0;
  std::uint32_t locations_ = 0;
  std::uint32_t files_ = 0;
  std::uint32_t threads_ = 0;
  std::uint32_t external_processes_ = 0;
  std::uint32_t objects_ = 0;
  std::vector<bool> has_exited_{false};  // by process
  Events events_;
};

}  // namespace rsvp::test
