#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "ui/code/code_store.h"
#include "ui/code/code_view.h"
#include "ui/window.h"

namespace rsvp::ui {

// The source and the instructions of the selected function, and the cursor in them.
class CodePresenter {
 public:
  // The caller must renew the view after each background task.
  CodePresenter(const ViewServices& services, BackgroundRunner run_in_background);

  Reply control(const Input& input, const View& view, ViewState& state);

  // Of the function in `view.detail`. Null while the code is closed.
  std::shared_ptr<const CodeView> make_view(const View& view);

 private:
  struct Place {
    FunctionId function;
    CodeState::Shown shown = CodeState::Shown::Nothing;
    std::optional<RowKey> row;
    bool is_chosen = false;  // otherwise it follows the hottest row
  };

  Reply switch_view(const Input& input, ViewState& state);
  Reply move(const Input& input, const View& view, ViewState& state);
  Outcome choose(const View& view, std::size_t row, ViewState& state);
  Outcome enter(const View& view, std::size_t row, ViewState& state);
  std::size_t place_cursor(const CodeListing& listing);

  CodeStore store_;
  Place place_;
  std::vector<Place> history_;
  std::uint64_t recentrings_ = 0;

  // While only the cursor moves, the listing stays.
  std::shared_ptr<const CodeListing> listing_;
  std::weak_ptr<const ProfileView> listed_profile_;
};

}  // namespace rsvp::ui
