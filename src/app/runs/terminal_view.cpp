#include "app/runs/terminal_view.h"

#include <sys/wait.h>

#include <cstdio>
#include <cstdlib>

#include "app/cli/messages.h"
#include "platform/clock.h"
#include "platform/signals.h"
#include "ui/presenter/background_presenter.h"
#include "ui/terminal/key_decoder.h"
#include "ui/terminal/raster.h"
#include "ui/terminal/terminal_screen.h"
#include "ui/toolkit/dialog.h"

namespace rsvp {
namespace {

// Long enough for the rest of a key to cross a network, since a lone Esc may quit.
constexpr Duration kSilenceAfterEscape = std::chrono::milliseconds(100);
constexpr int kTicksPerPicture = 3;
constexpr std::size_t kShownOutputBytes = 1024;
constexpr char kControlO = '\x0f';

ui::TerminalStyle style_of_terminal() {
  const auto style = ui::terminal_style_from([](const char* name) {
    const char* value = std::getenv(name);
    return std::string(value != nullptr ? value : "");
  });
  if (!style) throw Error("no live view in this terminal: TERM says that it cannot move its cursor");
  return *style;
}

// One showing in the terminal: events come from it, and pictures go to it.
class TerminalSession {
 public:
  struct Turn {
    std::vector<ui::Event> events;
    bool is_tick = false;
    std::optional<std::string> for_program;  // what followed Ctrl+O, if that was pressed
  };

  TerminalSession(Terminal& terminal, ui::TerminalStyle style) : terminal_(terminal), painter_(style) {}
  TerminalSession(const TerminalSession&) = delete;
  TerminalSession& operator=(const TerminalSession&) = delete;
  ~TerminalSession() { terminal_.give_back(); }

  Turn wait(bool has_program = false) {
    const Timestamp until = keys_.is_undecided() ? std::min(next_tick_, decide_at_) : next_tick_;
    Terminal::Input input =
        terminal_.wait(std::chrono::ceil<std::chrono::milliseconds>(until - monotonic_now()));
    const Timestamp now = monotonic_now();
    std::optional<std::string> for_program;
    if (const std::size_t at = input.keys.find(kControlO); has_program && at != std::string::npos) {
      for_program = input.keys.substr(at + 1);
      input.keys.erase(at);
    }
    if (!input.keys.empty()) decide_at_ = now + kSilenceAfterEscape;
    Turn turn{now < decide_at_ ? keys_.feed(input.keys) : keys_.after_silence(), now >= next_tick_,
              std::move(for_program)};
    if (turn.is_tick) next_tick_ = now + ui::kTickInterval;

    constexpr char kControlL = '\f';
    if (input.needs_redraw || input.keys.find(kControlL) != std::string::npos) {
      painter_.forget();
      is_stale_ = true;
    }
    is_stale_ = is_stale_ || !turn.events.empty();
    return turn;
  }

  void mark_stale() { is_stale_ = true; }

  // A slow line gets fewer pictures, rather than late ones.
  bool wants_picture() const { return is_stale_ && terminal_.is_ready(); }

  void show(ui::Cells cells) {
    terminal_.write(painter_.paint(std::move(cells)));
    is_stale_ = false;
  }

 private:
  HeldMessages held_;
  Terminal& terminal_;
  ui::Painter painter_;
  ui::KeyDecoder keys_;
  Timestamp next_tick_;
  Timestamp decide_at_;
  bool is_stale_ = true;
};

}  // namespace

TerminalView::TerminalView() : style_(style_of_terminal()) {}

void TerminalView::move_program_aside(std::optional<ChosenTarget>& target, const Options& options) {
  if (!target->launched) return;
  const Pid unused = target->launched->pid();
  target.reset();
  waitpid(unused.value, nullptr, 0);
  side_.emplace().stand_in_during([&] { target.emplace(options); });
}

void TerminalView::lend_to_program(std::string keys, const ViewServices& services) {
  // The program's output does not wake rsvp, so it is polled. An echo this late still feels immediate.
  constexpr std::chrono::milliseconds kOutputPoll{15};
  const InterruptsIgnored only_for_program;
  terminal_.use_for(Terminal::Use::Program);
  if (!std::exchange(has_lent_, true))
    terminal_.write("rsvp: keys go to the program; Ctrl+O goes back to the view\n");
  for (bool has_told_of_end = false; !services.interrupted() && !terminal_.has_hung_up();) {
    const std::size_t end = keys.find(kControlO);
    side_->type(keys.substr(0, end));
    if (end != std::string::npos) return terminal_.use_for(Terminal::Use::View);
    if (terminal_.is_ready()) {
      side_->confirm_shown();
      if (side_->is_closed() && side_->bytes_unshown() == 0 && !std::exchange(has_told_of_end, true)) {
        terminal_.write("rsvp: the program is done with its terminal; Ctrl+O goes back to the view\n");
      } else {
        terminal_.write(side_->take_unshown());
      }
    }
    if (terminal_.is_ready()) side_->confirm_shown();
    const bool has_more = terminal_.is_ready() && side_->bytes_unshown() > 0;
    Terminal::Input input = terminal_.wait(has_more ? std::chrono::milliseconds(0) : kOutputPoll);
    if (input.needs_redraw) side_->follow_real_size();
    keys = std::move(input.keys);
  }
}

bool TerminalView::show(const ViewServices& services, const Query& query) {
  // It outlives the session, so that the terminal is back at once, while a report may still be being saved.
  ui::BackgroundPresenter presenter(services, query, [this] { terminal_.wake(); });
  TerminalSession session(terminal_, style_);
  ui::TerminalScreen screen;
  std::shared_ptr<const ui::View> shown;
  ui::Viewport sent_viewport;
  std::optional<ui::HeldOutput> output;
  for (int ticks_unshown = 0; !services.interrupted();) {
    const TerminalSession::Turn turn = session.wait(side_.has_value());
    for (const ui::Event& event : turn.events) {
      if (const auto input = screen.handle(event)) presenter.perform(*input, shown);
      if (screen.wants_to_quit()) return true;
    }
    if (turn.for_program) {
      lend_to_program(*turn.for_program, services);
      if (terminal_.has_hung_up()) return true;
      ticks_unshown = kTicksPerPicture;
      continue;
    }
    if (turn.is_tick) ++ticks_unshown;
    if (turn.is_tick && terminal_.is_ready()) presenter.tick();
    std::shared_ptr<const ui::View> view = presenter.view();
    if (terminal_.has_hung_up() || (view && view->state.wants_to_quit)) return true;
    if (!view) continue;

    // Responses to input are drawn at once. Other changes wait, which saves CPU time and bandwidth.
    const bool is_answer = !shown || view->commands_done != shown->commands_done ||
                           view->state.viewport != shown->state.viewport;
    const bool is_due = ticks_unshown >= kTicksPerPicture;
    const bool has_output = side_ && (!output || side_->bytes_unshown() != output->bytes);
    if (is_answer || (is_due && (view != shown || has_output))) session.mark_stale();
    if (!session.wants_picture()) continue;
    if (side_) output = {side_->bytes_unshown(), side_->last_bytes(kShownOutputBytes)};
    const auto [columns, rows] = terminal_.size();
    session.show(screen.draw(*view, columns, rows, output));
    if (screen.viewport() != sent_viewport) presenter.resize(sent_viewport = screen.viewport());
    shown = std::move(view);
    ticks_unshown = 0;
  }
  return interrupt_requested();
}

void TerminalView::run(const ViewServices& services, const Query& query) {
  const bool has_quit = show(services, query);
  side_.reset();
  if (has_quit) return;
  const Report report(services.snapshot(), query, services.read_source, services.baseline.get());
  std::fputs(text_report(report).c_str(), stdout);
}

bool TerminalView::run(ui::Dialog& dialog, const std::function<bool()>& interrupted) {
  TerminalSession session(terminal_, style_);
  while (!interrupted() && !terminal_.has_hung_up()) {
    const TerminalSession::Turn turn = session.wait();
    for (const ui::Event& event : turn.events) {
      if (const auto* key = std::get_if<ui::KeyEvent>(&event)) {
        if (ui::command_for(key->key) == ui::Command::Quit) return false;
        dialog.press(*key);
      }
      if (const auto* text = std::get_if<ui::TextEvent>(&event)) dialog.type(text->text);
      if (dialog.is_over()) return true;
    }
    if (turn.is_tick && dialog.tick()) session.mark_stale();
    if (!session.wants_picture()) continue;
    const auto [columns, rows] = terminal_.size();
    ui::Canvas canvas(ui::kTerminalMetrics);
    dialog.draw(canvas, ui::terminal_area(columns, rows));
    session.show(ui::rasterise(canvas, columns, rows));
  }
  return false;
}

}  // namespace rsvp
