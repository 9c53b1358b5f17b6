#pragma once

#include <array>
#include <string>

#include "ui/keys.h"
#include "ui/page_view.h"

// How keys move among the pages, their episodes and the steps of those.
namespace rsvp::ui {

struct PageTab {
  Page page;
  Command command;
  const char* name;
};

inline constexpr auto kPageTabs = std::to_array<PageTab>({
    {Page::Overview, Command::ShowOverview, "overview"},
    {Page::Hitches, Command::ShowHitches, "hitches"},
    {Page::Transactions, Command::ShowTransactions, "transactions"},
    {Page::Figures, Command::ShowFigures, "figures"},
    {Page::Crash, Command::ShowCrash, "crash"},
});

// `seen` has the rows that the command acts on. Returns why nothing could be done, or else nothing.
std::string navigate(Command command, const PageView& seen, ViewState& state);

// Turns to the crash, once.
void reveal_crash(const Snapshot& snapshot, ViewState& state);

}  // namespace rsvp::ui
