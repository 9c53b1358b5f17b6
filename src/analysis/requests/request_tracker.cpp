#include "analysis/requests/request_tracker.h"

#include <algorithm>
#include <limits>
#include <unordered_set>

namespace rsvp {
namespace {

// A reply that pauses this often, and outlasts the quiet time, is a stream.
constexpr int kPausesOfAStream = 3;
// After a shorter pause, it is often chance that another request woke the thread.
constexpr Duration kLeastPauseBeforePublishing = std::chrono::milliseconds(20);
constexpr std::size_t kMostSuspects = 16'384;

}  // namespace

class RequestTracker::Round {
 public:
  Round(RequestTracker& tracker, const Snapshot& state, std::vector<TransactionKind>& kinds,
        Timelines& timelines)
      : tracker_(tracker),
        accepted_(tracker.accepted_),
        state_(state),
        kinds_(kinds),
        timelines_(timelines),
        threads_(tracker.serving_, state, timelines) {}

  void apply(SocketUse use) {
    if (use.kind == SocketUse::Kind::Lost) return forget_all(use.time);
    if (!use.thread) return;
    Serving& serving = tracker_.serving_[use.thread];
    const std::optional<Timestamp> arrived_at =
        use.queued ? std::optional(use.time - *use.queued) : std::nullopt;
    use.time = std::max(use.time, serving.since);
    const bool was_long = use.time - serving.since >= 2 * state_.sampling.period;
    if (Request* before = was_long ? accepted_.find(serving.request) : nullptr)
      before->may_show_handler = true;

    Mark mark{use.time};
    RequestRef ref;
    if (use.is_accepted) {
      Connection& connection = accepted_.note_use(use);
      mark.kind = use.is_write() ? write(use, connection) : read(use, arrived_at, connection);
      // The end of TLS can have the same size, so what came before keeps its length.
      if (connection.preface.is_acknowledged_by(use) && !connection.request.was_left())
        connection.trust.note_multiplexing();
      if (connection.request.is_under_way()) ref = {use.socket, connection.request.span.request};
      if (ref.id) connection.request.served_by = use.thread;
      connection.request.may_show_handler |= was_long && mark.kind == Mark::Kind::Reply;
    } else if (use.is_write() || use.kind == SocketUse::Kind::Connected) {
      mark.kind = Mark::Kind::Call;
      ref = tracker_.calls_.send(use, serving.request, accepted_);
    } else {
      ref = tracker_.calls_.receive(use, arrived_at.value_or(use.time), accepted_, timelines_);
    }
    mark.request = ref.id;
    if (!use.is_accepted) {
      const Request* caller = accepted_.find(ref);
      mark.is_inferred = caller == nullptr || caller->state != Request::State::Unanswered;
    }
    constexpr std::int64_t kLongestQueue = std::numeric_limits<std::uint16_t>::max();
    const auto queued =
        std::chrono::ceil<std::chrono::milliseconds>(use.queued.value_or(std::chrono::hours(1)));
    mark.queued_ms = static_cast<std::uint16_t>(std::min<std::int64_t>(queued.count(), kLongestQueue));
    timelines_.mark(use.thread, mark);
    serving = {ref, use.time};
  }

  // A reply is over once its server has been quiet and has turned to something else.
  void end_replies(Timestamp now, bool is_last) {
    std::erase_if(tracker_.answered_, [&](SocketKey socket) {
      Connection* const known = accepted_.find(socket);
      if (known == nullptr) return true;
      Connection& connection = *known;
      const Request& request = connection.request;
      const Duration quiet = now - request.span.end;
      if (request.state == Request::State::Answered && !is_last &&
          (quiet < kQuietTime || (request.awaits_call && quiet < kLongestWaitWithinReply) ||
           threads_.is_being_served(request, now)))
        return false;
      finish(connection);
      connection.is_listed = false;
      return true;
    });
  }

  void sweep(Timestamp now, bool is_last) {
    accepted_.sweep(now, [&](Connection& connection) {
      if (connection.trust.may_have_drained() && (is_last || now - connection.used_at >= kQuietTime))
        note_multiplexing(connection);
      const Request& request = connection.request;
      const bool is_given_up = request.state == Request::State::Unanswered && request.was_given_up &&
                               (is_last || now - connection.used_at > ConnectionTable::kSweepInterval);
      if (is_given_up && request.is_timed) count(connection, Untimed::Unanswered);
      return is_given_up;
    });
    tracker_.calls_.sweep(accepted_);
    std::erase_if(tracker_.serving_, [&](const auto& entry) {
      const Timeline& timeline = timelines_.of(entry.first);
      return timeline.ended_at || !timeline.thread;
    });
  }

  // A message that needs no reply looks the same, except that its thread goes back to where it waited for it.
  void list_unfinished(Timestamp now) {
    for (const auto& [thread, serving] : tracker_.serving_) {
      const Request* request = accepted_.find(serving.request);
      if (request == nullptr || request->state != Request::State::Unanswered ||
          request->served_by != thread || now - request->span.begin < kQuietTime ||
          threads_.has_gone_back(*request, now))
        continue;
      const Connection& connection = *accepted_.find(serving.request.socket);
      if (!connection.trust.is_in_doubt())
        found.unfinished.push_back({kind_of(connection), thread, request->span.begin});
    }
  }

  void withdraw_multiplexed() {
    if (multiplexed_.empty()) return;
    std::erase_if(tracker_.suspects_, [&](const Suspect& suspect) {
      if (!multiplexed_.contains(suspect.socket)) return false;
      ++kinds_[suspect.request.kind.value].untimed.at(static_cast<std::size_t>(Untimed::Pipelined));
      found.withdrawn.push_back(suspect.request);
      return true;
    });
  }

  Found found;

 private:
  using Mark = Timeline::SocketMark;

  KindId kind_of(const Connection& connection) {
    KindId& kind = tracker_.kinds_by_server_[connection.server];
    if (!kind)
      kind = add_kind(kinds_, connection.server ? state_[connection.server] : "", TransactionSource::Socket);
    return kind;
  }

  void count(const Connection& connection, Untimed reason) {
    const KindId kind = kind_of(connection);
    ++kinds_[kind.value].untimed.at(static_cast<std::size_t>(reason));
  }

  // `next_at` is when the client sent more or hung up, if it has.
  void finish(Connection& connection, std::optional<Timestamp> next_at = {}) {
    Request& request = connection.request;
    if (request.state != Request::State::Answered) return;
    request.state = Request::State::Over;
    const std::optional<Untimed> reason = connection.trust.judge(request, next_at);
    if (reason && std::exchange(request.is_timed, false)) count(connection, *reason);
    if (request.is_timed)
      found.finished.push_back({kind_of(connection), request.span, request.may_show_handler});
  }

  // What was under way may have lost its end, or only seem to be one request.
  void forget_all(Timestamp time) {
    tracker_.lost_at_ = time;
    accepted_ = {};
    tracker_.answered_.clear();
    found.has_gap = true;
  }

  Mark::Kind read(const SocketUse& use, std::optional<Timestamp> arrived_at, Connection& connection) {
    Request& request = connection.request;
    const bool is_unanswered = request.state == Request::State::Unanswered;
    const Duration silence = arrived_at ? *arrived_at - request.last_read : Duration{};
    if (use.kind != SocketUse::Kind::Read) {
      request.was_given_up = is_unanswered && silence >= kQuietTime;
      // A client that has only stopped sending did so before the reply began.
      if (request.state == Request::State::Answered && arrived_at.value_or(use.time) > request.first_write)
        finish(connection, arrived_at.value_or(use.time));
      connection.has_hung_up = true;
      return Mark::Kind::Read;
    }

    if (is_unanswered) {
      request.upload.add(use.bytes);
      if (silence >= kLeastPause && !request.upload.explains(silence)) {
        request.client_paused_for += silence;
        connection.trust.note_split(false);
      }
      request.last_read = use.time;
      return Mark::Kind::Read;
    }
    if (request.state != Request::State::None && arrived_at && connection.written_at > arrived_at &&
        connection.trust.note_overlap())
      note_multiplexing(connection);
    finish(connection, arrived_at);
    if (request.is_timed && request.was_left()) {
      if (tracker_.suspects_.size() >= kMostSuspects) tracker_.suspects_.pop_front();
      tracker_.suspects_.push_back({use.socket, {kind_of(connection), request.span}});
    }
    // On a connection that is new to rsvp, it arrived before the run began.
    if (!arrived_at && request.state != Request::State::None) count(connection, Untimed::Unseen);

    RequestId& id = tracker_.last_id_;
    id.value = (id.value + 1) % RequestId::kNone;
    request = {.state = Request::State::Unanswered,
               .span = {use.thread, arrived_at.value_or(use.time), use.time, use.thread, true, id, use.time},
               .last_read = use.time,
               .think_time = arrived_at && connection.written_at ? *arrived_at - *connection.written_at
                                                                 : Duration::max(),
               .is_timed = arrived_at.has_value()};
    request.upload.add(use.bytes);
    connection.unasked_since.reset();
    connection.is_streaming = false;
    return Mark::Kind::FirstRead;
  }

  Mark::Kind write(const SocketUse& use, Connection& connection) {
    Request& request = connection.request;
    const bool has_replied =
        request.state == Request::State::Answered || request.state == Request::State::Over;
    const auto has_left = [&] {
      return request.served_by != use.thread || !threads_.is_being_served(request, use.time);
    };
    if (has_replied && use.kind == SocketUse::Kind::WroteAlertSized &&
        (request.state == Request::State::Over || has_left()))
      return Mark::Kind::Reply;
    request.download.add(use.bytes);
    const Duration pause = use.time - request.span.end;
    const bool is_bulk = request.download.explains(pause);
    if (request.is_under_way() && !is_bulk)
      (has_replied ? request.left_for : request.deferred_for) += threads_.time_left_alone(request, use);
    if (request.state == Request::State::Answered && !is_bulk && threads_.has_paused(request, use)) {
      connection.trust.note_split(true);
      request.pauses = static_cast<std::uint8_t>(std::min(request.pauses + 1, kPausesOfAStream));
      if ((pause >= kQuietTime && has_left()) ||
          (pause >= kLeastPauseBeforePublishing && threads_.is_published(request, use)) ||
          (request.pauses == kPausesOfAStream && use.time - request.first_write >= kQuietTime)) {
        request.state = Request::State::Over;
        request.is_timed = false;
      }
    }
    const std::optional<Timestamp> before = std::exchange(connection.written_at, use.time);
    if (!request.is_under_way()) {
      // On a connection that is new to rsvp, the first writes may be a reply, a greeting or a push. A reply
      // is likely only if rsvp has just begun to watch.
      if (!before && use.time - std::max(state_.start, tracker_.lost_at_) >= kQuietTime)
        connection.trust.note_push();
      connection.unasked_since = connection.unasked_since.value_or(before.value_or(use.time));
      if (has_replied ? !connection.has_hung_up : use.time - *connection.unasked_since >= kQuietTime)
        note_stream(connection);
      return Mark::Kind::Reply;
    }
    if (std::exchange(request.state, Request::State::Answered) == Request::State::Unanswered)
      request.first_write = use.time;
    request.span.thread = use.thread;
    request.span.end = std::max(use.time, request.span.end);
    if (!std::exchange(connection.is_listed, true)) tracker_.answered_.push_back(use.socket);
    return Mark::Kind::Reply;
  }

  // The write may be the rest of a reply that has been timed as a shorter one, which is therefore taken back.
  void note_stream(Connection& connection) {
    if (std::exchange(connection.is_streaming, true)) return;
    count(connection, Untimed::Streamed);
    connection.trust.note_sign(Untimed::Streamed);
    if (std::exchange(connection.request.is_timed, false))
      found.withdrawn.push_back({kind_of(connection), connection.request.span});
  }

  void note_multiplexing(Connection& connection) {
    if (!connection.trust.note_multiplexing()) return;
    multiplexed_.insert(connection.socket);
    Request& last = connection.request;
    if (last.state != Request::State::Over || !last.was_left() || !std::exchange(last.is_timed, false))
      return;
    tracker_.suspects_.push_back({connection.socket, {kind_of(connection), last.span}});
  }

  RequestTracker& tracker_;
  ConnectionTable& accepted_;
  const Snapshot& state_;
  std::vector<TransactionKind>& kinds_;
  Timelines& timelines_;
  ServingThreads threads_;
  std::unordered_set<SocketKey> multiplexed_;  // have turned out to be
};

auto RequestTracker::catch_up(Timestamp until, bool is_last, const Snapshot& state,
                              std::vector<TransactionKind>& kinds, Timelines& timelines) -> Found {
  if (!std::ranges::is_sorted(uses_, {}, &SocketUse::time))
    std::ranges::stable_sort(uses_, {}, &SocketUse::time);
  const auto end = is_last ? uses_.end() : std::ranges::upper_bound(uses_, until, {}, &SocketUse::time);
  Round round(*this, state, kinds, timelines);
  for (auto use = uses_.begin(); use != end; ++use) round.apply(*use);
  uses_.erase(uses_.begin(), end);
  round.end_replies(until, is_last);
  round.list_unfinished(until);
  if (is_last || until - swept_at_ >= ConnectionTable::kSweepInterval) {
    swept_at_ = until;
    round.sweep(until, is_last);
  }
  round.withdraw_multiplexed();
  return std::move(round.found);
}

}  // namespace rsvp
