#pragma once

#include <array>

#include "ui/presenter/control.h"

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
    {Page::Threads, Command::ShowThreads, "threads"},
    {Page::Processes, Command::ShowProcesses, "processes"},
    {Page::Timeline, Command::ShowTimeline, "timeline"},
});

// The spots of Part::Page.
Spot episode_spot(EpisodeId episode, std::optional<std::size_t> kind = std::nullopt);
Spot step_spot(std::size_t step);
Spot scene_spot(SceneId scene);

Reply control_pages(const Input& input, const View& view, ViewState& state);

// Tab, and Esc out of the right panel.
Reply control_focus(const Input& input, ViewState& state);

// Opens the crash page, once.
void reveal_crash(const Snapshot& snapshot, ViewState& state);

}  // namespace rsvp::ui
