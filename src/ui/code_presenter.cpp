#include "ui/code_presenter.h"

#include <algorithm>

#include "analysis/warnings.h"

namespace rsvp::ui {

namespace {

constexpr std::size_t kMostCachedSources = 64;

}  // namespace

CodePresenter::CodePresenter(const ViewServices& services, ErrandRunner run_errand)
    : read_source_(services.read_source), run_errand_(std::move(run_errand)) {}

Reply CodePresenter::control(const Input& input, const View& /*view*/, ViewState& state) {
  if (!input.is(Command::ToggleSource)) return std::nullopt;
  state.code.source = !state.code.source;
  // Read again, in case a file has been edited or put in place.
  forget_sources();
  return Outcome{Renew::Detail};
}

std::shared_ptr<const CodeView> CodePresenter::make_view(const View& view) {
  if (!view.state.code.is_open()) return nullptr;
  auto code = std::make_shared<CodeView>();
  const FunctionId function = view.detail->function;
  if (!function) return code;
  const Snapshot& snapshot = *view.profile->snapshot;
  const std::vector<HotLine> lines = lines_with_inlined(snapshot, view.profile->profile, function);
  code->source = make_source_listing(
      snapshot, lines, [&](FileId file, ModuleId module) { return find_source(snapshot, file, module); },
      view.state.room.detail_rows);
  const bool is_code = function >= kFirstFunction;
  if (is_code && !lines.empty() &&
      std::ranges::none_of(lines, [](const HotLine& line) { return bool(line.file); })) {
    code->warnings.push_back(no_line_information(snapshot, function));
  }
  for (const std::string& text : code->source.warnings) code->warnings.push_back({Topic::Source, text});
  return code;
}

std::shared_ptr<const SourceText> CodePresenter::find_source(const Snapshot& snapshot, FileId file,
                                                             ModuleId module) {
  if (const auto known = sources_.find(file); known != sources_.end()) return known->second;
  if (sources_.size() >= kMostCachedSources) forget_sources();
  sources_[file] = nullptr;
  run_errand_(
      [this, file, read = read_source_, path = snapshot[file], owner = module ? snapshot[module] : Module{}] {
        return [this, file, text = read(path, owner)] { sources_[file] = text; };
      });
  return nullptr;
}

void CodePresenter::forget_sources() {
  std::erase_if(sources_, [](const auto& entry) { return entry.second != nullptr; });
}

}  // namespace rsvp::ui
