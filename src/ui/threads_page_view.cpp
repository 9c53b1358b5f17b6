#include "ui/threads_page_view.h"

namespace rsvp::ui {

std::shared_ptr<const ThreadsPageView> make_threads_page_view(const View& view) {
  return view.state.page == Page::Threads ? std::make_shared<const ThreadsPageView>() : nullptr;
}

}  // namespace rsvp::ui
