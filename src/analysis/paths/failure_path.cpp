#include "analysis/paths/failure_path.h"

#include <algorithm>

namespace rsvp {
namespace {

using namespace std::chrono_literals;

constexpr Duration kLongestFailurePath = 30s;
constexpr Duration kLongestPathWithoutAction = 2s;
constexpr Duration kIdleWait = 100ms;
constexpr int kMostHandOvers = 8;

// Without a known action, the path starts where the program was last idle, within limits of time and hops.
Timestamp start_of_chain(const std::vector<PathStep>& pieces) {
  int hand_overs = 0;
  Timestamp earliest = pieces.back().end - kLongestPathWithoutAction;
  for (std::size_t i = pieces.size(); i-- > 0;) {
    const PathStep& piece = pieces[i];
    const bool is_idle =
        piece.state == Activity::Waiting && piece.kind == WaitKind::Event && piece.length() >= kIdleWait;
    if (is_idle && i + 1 < pieces.size()) return piece.end;
    if (piece.begin <= earliest && hand_overs > 0) return std::min(earliest, piece.end);
    if (piece.link == PathStep::Link::SameThread) continue;
    if (++hand_overs > kMostHandOvers) return piece.begin;
    // However long the failing thread has run, show the thread that gave it the work.
    if (hand_overs == 1) earliest = piece.begin - kLongestPathWithoutAction;
  }
  return hand_overs > 0 ? pieces.front().begin : std::max(earliest, pieces.front().begin);
}

}  // namespace

void build_failure_episode(Failure& failure, Timestamp time, Timestamp earliest,
                           const std::vector<OpenAction>& actions, EpisodeBuilder& builder) {
  std::vector<PathStep> pieces =
      builder.walk({failure.thread, std::max(earliest, time - kLongestFailurePath), time, {}, true});
  if (pieces.empty()) return;
  const OpenAction* cause = nullptr;
  for (const OpenAction& action : actions) {
    const auto piece = std::ranges::lower_bound(pieces, action.begin, {}, &PathStep::end);
    const bool is_on_path = piece != pieces.end() && piece->thread == action.thread &&
                            piece->begin <= action.begin && !piece->is_queued;
    if (is_on_path && action.begin < time && (cause == nullptr || action.begin > cause->begin))
      cause = &action;
  }
  const Timestamp begin = cause != nullptr ? cause->begin : start_of_chain(pieces);
  if (cause != nullptr) failure.action = cause->name;

  std::erase_if(pieces, [begin](const PathStep& piece) { return piece.end <= begin; });
  if (pieces.empty()) return;
  pieces.front().begin = begin;
  pieces.front().link = PathStep::Link::SameThread;
  Episode episode = builder.episode_of(failure.thread, begin, time, std::move(pieces));
  PathStep& last = episode.path.back();
  if (last.thread == failure.thread && last.state != Activity::Waiting && !last.stack)
    last.stack = failure.stack;
  failure.episode = builder.keep(std::move(episode));
}

}  // namespace rsvp
