#pragma once

#include <memory>
#include <unordered_map>

#include "ui/code_view.h"
#include "ui/control.h"
#include "ui/window.h"

namespace rsvp::ui {

class CodePresenter {
 public:
  // The view is made anew after each errand.
  CodePresenter(const ViewServices& services, ErrandRunner run_errand);

  Reply control(const Input& input, const View& view, ViewState& state);

  // Of the function in `view.detail`. Null while the code is closed.
  std::shared_ptr<const CodeView> make_view(const View& view);

 private:
  std::shared_ptr<const SourceText> find_source(const Snapshot& snapshot, FileId file, ModuleId module);
  void forget_sources();

  SourceReader read_source_;
  ErrandRunner run_errand_;
  std::unordered_map<FileId, std::shared_ptr<const SourceText>> sources_;  // null while being read
};

}  // namespace rsvp::ui
