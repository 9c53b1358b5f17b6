#include "analysis/server_story.h"

namespace rsvp {
namespace {

using namespace std::chrono_literals;
using test::ServerStory;
using testing::ElementsAre;

struct Counted {
  std::uint64_t timed = 0;
  double longest_ms = 0;
  std::string untimed;

  bool operator==(const Counted&) const = default;
};

std::ostream& operator<<(std::ostream& stream, const Counted& counted) {
  return stream << counted.timed << " of up to " << counted.longest_ms << " ms; " << counted.untimed;
}

Counted requests_of(ServerStory& story) {
  const Snapshot snapshot = story.finish().snapshot();
  const TransactionKind& port = ServerStory::port_in(snapshot);
  return {summarize(port).count, to_milliseconds(summarize(port).longest), untimed_text(port)};
}

TEST(Requests, RunFromTheArrivalToTheLastWriteBeforeTheNextRead) {
  ServerStory story;
  story.works(3).reads(1, 3ms).reads(1, 3ms).works(2).writes(1).works(4).writes(1).idles(20ms).serves(1);
  EXPECT_EQ(requests_of(story), (Counted{2, 9}));
}

TEST(Requests, AreCountedOnceTheirConnectionIsQuietAndItsIdlenessIsNotTheirs) {
  ServerStory story;
  story.serves(1).idles(300ms);
  EXPECT_EQ(summarize(ServerStory::port_in(story.snapshot())).count, 1);
  story.idles(5s).serves(1).idles(5s).hangs_up(1);
  EXPECT_EQ(requests_of(story), (Counted{2, 1}));
}

TEST(Requests, LastWhileTheirThreadWorksBetweenTwoWrites) {
  ServerStory story;
  story.reads(1).writes(1).works(400).add(CaughtUp{});
  story.works(200).writes(1);
  EXPECT_EQ(requests_of(story), (Counted{1, 600}));
}

TEST(Requests, DoNotLastUntilTheEndOfTls) {
  ServerStory story;
  story.serves(1).idles(200ms).hangs_up(1).writes(1);
  story.serves(1, 2).idles(100ms).ends_tls(2).serves(1, 3).idles(5s).ends_tls(3);
  EXPECT_EQ(requests_of(story), (Counted{3, 1}));
}

TEST(Requests, OneThatIsWrittenToLongAfterItsReplyHasNoKnownLength) {
  ServerStory story;
  story.serves(1, 2).reads(1).works(5).writes(1).idles(5s).writes(1).idles(5s).writes(1);
  EXPECT_EQ(requests_of(story), (Counted{1, 1, "not timed: 1 streamed or sent unasked"}));
}

TEST(Requests, DoNotLastUntilAMessageThatAnotherClientPublishes) {
  ServerStory story;
  story.serves(1).idles(150ms).reads(2).works(1).writes(2).writes(1);
  EXPECT_EQ(requests_of(story), (Counted{1, 1, "not timed: 1 streamed or sent unasked"}));
}

TEST(Requests, MayComeInTwoPacketsAndBeAnsweredInTwoParts) {
  ServerStory story;
  for (int i = 0; i < 20; ++i)
    story.reads(1).idles(100us).reads(1).writes(1).idles(9900us).writes(1).idles(1ms);
  EXPECT_EQ(requests_of(story.hangs_up(1)), (Counted{20, 10}));
}

TEST(Requests, DoNotLastUntilAMessageThatATimerPushes) {
  ServerStory story;
  story.reads(1).works(1).writes(1).idles(100ms).writes(1).idles(70ms).serves(1);
  // The client's next request meets the next push by chance.
  story.idles(20ms).writes(1).serves(1);
  EXPECT_EQ(requests_of(story), (Counted{1, 1, "not timed: 2 streamed or sent unasked"}));
}

TEST(Requests, AreNotTheAnswersToAHeartbeat) {
  ServerStory story;
  story.serves(1, 2).serves(1).idles(30s);
  for (int i = 0; i < 20; ++i) story.writes(1).idles(1ms).reads(1).idles(30s);
  EXPECT_EQ(requests_of(story), (Counted{1, 1, "not timed: 20 streamed or sent unasked"}));
}

TEST(Requests, AreNotThoseOnAConnectionThatOnlyHasAHeartbeat) {
  ServerStory story;
  for (int i = 0; i < 20; ++i) story.idles(30s).writes(1).idles(1ms).reads(1);
  EXPECT_EQ(requests_of(story), (Counted{0, 0, "not timed: 19 streamed or sent unasked"}));
}

TEST(Requests, LastThroughAWaitOfTheirOwnBetweenTwoWrites) {
  ServerStory story;
  story.idles(1ms).reads(1).writes(1).blocks("main", WaitKind::Event, "main;send_rows;libc.so!epoll_wait");
  story.wait(400ms).add(CaughtUp{}).wakes("main");
  story.writes(1).calls(7).idles(30ms).reads_reply(7).writes(1).idles(1s);
  EXPECT_EQ(requests_of(story), (Counted{1, 430}));
}

TEST(Requests, AStreamIsNone) {
  ServerStory story;
  story.serves(1, 2).reads(1);
  for (int i = 0; i < 50; ++i) story.writes(1).idles(100ms);
  // A message from its client meets the next write by chance.
  story.reads(1).idles(70ms).writes(1);
  EXPECT_EQ(requests_of(story), (Counted{1, 1, "not timed: 2 streamed or sent unasked"}));
}

TEST(Requests, AMessageWithoutAReplyDoesNotBeginTheNext) {
  ServerStory story;
  story.idles(1ms).reads(1).idles(2s);
  EXPECT_THAT(story.snapshot().transactions, testing::IsEmpty()) << "it is not open either";
  story.serves(2);
  EXPECT_EQ(requests_of(story), (Counted{1, 1, "not timed: 1 unanswered or sent with a pause"}));
}

TEST(Requests, AreTimedAcrossAPauseOfTheClientOnlyIfThatChangesLittle) {
  ServerStory story;
  story.serves(3).reads(1).idles(5ms).serves(1).reads(1).idles(5ms).reads(1).works(95).writes(1);
  EXPECT_EQ(requests_of(story), (Counted{4, 100, "not timed: 1 unanswered or sent with a pause"}));
}

TEST(Requests, OneWhoseClientGaveUpIsCountedAndAFarewellIsNot) {
  ServerStory story;
  story.serves(1).reads(1).hangs_up(1).reads(2).idles(1s).hangs_up(2);
  EXPECT_EQ(requests_of(story), (Counted{1, 1, "not timed: 1 unanswered or sent with a pause"}));
}

TEST(Requests, PipelinedOnesAreNotTimedButAHandshakeMayOverlapOnce) {
  ServerStory tls;
  tls.reads(1).works(2).writes(1).reads(1, 1ms).writes(1).idles(1ms).serves(5);
  EXPECT_EQ(requests_of(tls), (Counted{7, 2}));

  ServerStory pipelined;
  for (int i = 0; i < 100; ++i) pipelined.reads(1, i * 1ms).works(1).writes(1);
  EXPECT_EQ(requests_of(pipelined), (Counted{1, 1, "not timed: 99 pipelined or multiplexed"}));
}

TEST(Requests, MultiplexedOnesAreNotTimed) {
  ServerStory story;
  for (int i = 0; i < 20; ++i)
    story.reads(1).idles(10ms).reads(1).works(1).writes(1).idles(90ms).writes(1).idles(1ms);
  EXPECT_EQ(requests_of(story).untimed, "not timed: 19 pipelined or multiplexed");
}

TEST(Requests, ThatAlternateWithOthersRepliesAreTakenBackWhenTheLastOnesDrain) {
  for (const bool has_more_replies : {false, true}) {
    ServerStory story;
    story.serves(1);
    for (int i = 0; i < 20; ++i) story.idles(100us).reads(1).idles(10ms).writes(1);
    if (has_more_replies) story.idles(10ms).writes(1);
    EXPECT_EQ(requests_of(story.hangs_up(1).idles(2s)).untimed,
              has_more_replies ? "not timed: 20 pipelined or multiplexed" : "");
  }
}

TEST(Requests, ThatAlternateWithOthersRepliesAreTakenBackWhenSomeOverlap) {
  ServerStory story;
  story.serves(1, 2).reads(1).writes(1);
  for (int i = 0; i < 100; ++i) story.reads(1, i == 10 || i == 30 ? 1ms : 0ms).idles(10ms).writes(1);
  EXPECT_EQ(requests_of(story), (Counted{2, 1, "not timed: 100 pipelined or multiplexed"}));
}

TEST(Requests, ThatAreTakenBackLeaveTheGraph) {
  ServerStory story;
  story.serves(1, 2).idles(1s).reads(1).writes(1);
  for (int i = 0; i < 100; ++i) story.reads(1, i == 10 || i == 90 ? 1ms : 0ms).idles(10ms).writes(1);
  const Snapshot snapshot = story.finish().snapshot();
  std::uint64_t count = 0;
  Duration longest{};
  for (const RequestRate& rate : snapshot.request_rates) {
    count += rate.count;
    if (rate.has_lengths) longest = std::max(longest, rate.longest);
  }
  EXPECT_EQ(count, 2);
  EXPECT_EQ(longest, 1ms);
}

TEST(Requests, ThatAlternateAtASteadyRateAreTakenBackToo) {
  ServerStory story;
  story.serves(1, 2).reads(1).idles(20ms);
  for (int i = 0; i < 20; ++i) story.reads(1).idles(10ms).writes(1).idles(10ms);
  EXPECT_EQ(requests_of(story.writes(1).hangs_up(1).idles(2s)).timed, 1);
}

TEST(Requests, OfHttp2AreNotTimedOnceTheServerDefersOne) {
  for (const std::uint16_t bytes : std::to_array<std::uint16_t>({9, 31, 80})) {
    ServerStory story;
    story.reads_bytes(517).writes(1).idles(1ms).reads_bytes(bytes);
    for (int i = 0; i < 20; ++i) story.reads(1).idles(i == 7 ? 0ms : 10ms).writes(1).idles(5ms);
    EXPECT_EQ(requests_of(story).untimed, bytes == 80 ? "" : "not timed: 20 pipelined or multiplexed");
  }
}

TEST(Requests, AreNotTakenForHttp2ForTheSizeOfABody) {
  ServerStory story;
  story.idles(1ms).reads_bytes(200).reads_bytes(9).writes_bytes(120).writes_bytes(31).idles(5ms);
  EXPECT_EQ(requests_of(story.reads(1).idles(10ms).writes(1)), (Counted{2, 10}));
}

TEST(Requests, AreNotTakenForHttp2WhenTlsEnds) {
  ServerStory story;
  story.idles(1ms)
      .reads_bytes(517)
      .writes(1)
      .idles(1ms)
      .reads(1)
      .idles(10ms)
      .writes(1)
      .writes_bytes(31)
      .reads_bytes(31);
  EXPECT_EQ(requests_of(story), (Counted{2, 10}));
}

TEST(Requests, LastThroughThePausesOfALongUploadOrDownload) {
  ServerStory story;
  story.idles(1ms).reads_bytes(16384).idles(30ms).reads_bytes(16384).idles(30ms).reads_bytes(7);
  for (int i = 0; i < 10; ++i) story.writes_bytes(4096).idles(30ms);
  EXPECT_EQ(requests_of(story.writes_bytes(5).idles(1s)), (Counted{1, 360}));
}

TEST(Requests, AreTimedAgainAfterAReplyInPartsOrAStream) {
  ServerStory story;
  story.reads(1).writes(1).idles(10ms).writes(1).idles(5ms).reads(2).writes(2).idles(1s).writes(2);
  for (int i = 0; i < 20; ++i) story.idles(5ms).reads(1).reads(2).idles(20ms).writes(1).writes(2);
  EXPECT_EQ(requests_of(story), (Counted{32, 20, "not timed: 10 streamed or sent unasked"}));
}

TEST(Requests, NoneSpansALoss) {
  ServerStory story;
  story.serves(1).serves(1).idles(1s).reads(1).works(1).add(SocketsUsed{{{story.now()}}});
  story.works(100).writes(1).serves(1);
  EXPECT_EQ(requests_of(story), (Counted{3, 1}));
  EXPECT_EQ(story.snapshot().warnings.at(0).code, "requests_missed");
}

TEST(Requests, OneThatHangsIsOpen) {
  ServerStory story;
  story.serves(3).reads(1).blocks("main", WaitKind::Event,
                                  "main;run_loop;dispatch;lock_row;libc.so!epoll_wait");
  const Snapshot snapshot = story.wait(2s).add(CaughtUp{}).snapshot();
  const TransactionKind& port = ServerStory::port_in(snapshot);
  ASSERT_EQ(port.open.size(), 1);
  EXPECT_EQ(open_text(snapshot, port, port.open[0]),
            "A request to port of main has been open for 2.0 s on thread main");
  EXPECT_EQ(explain(snapshot, port, port.open[0]).sentence, "waiting (event wait) in lock_row > epoll_wait");
}

TEST(RequestPaths, TimeGoesToTheConnectionThatIsServed) {
  ServerStory story;
  // The first is read before the slow one, and the third arrives during it. All are written after it.
  story.serves(30).reads(1).works(1).reads(2).works(130, "keysCommand").reads(3, 100ms).works(1);
  story.writes(2).writes(1).writes(3);
  EXPECT_THAT(story.causes(),
              ElementsAre("132 ms (expected 1): waited 130 ms behind a request in keysCommand",
                          "131 ms (expected 1): 130 ms more in keysCommand",
                          "101 ms (expected 1): waited 100 ms behind a request in keysCommand"));
}

TEST(RequestPaths, ThoseBehindOneIncidentDoNotCrowdOutAnother) {
  ServerStory story;
  story.serves(300).reads(2).works(50, "sort").writes(2).reads(2).works(130, "keysCommand").writes(2);
  for (unsigned i = 3; i < 40; ++i) story.reads(i, 120ms).writes(i);
  story.idles(1s).serves(30);
  EXPECT_THAT(story.causes(), testing::Contains("50 ms (expected 1): 50 ms more in sort"));
}

TEST(RequestPaths, WorkThatNoRequestAskedForIsNotCalledOne) {
  ServerStory story;
  story.serves(30).samples(50, "main;run_loop;expire_keys");
  story.reads(1, 40ms).works(1).writes(1);
  EXPECT_THAT(story.causes(),
              ElementsAre("41 ms (expected 1): waited 40 ms behind other work in expire_keys"));
}

TEST(RequestPaths, WhatAWorkerDoesAfterAReplyIsNotCalledTheNextRequests) {
  ServerStory story;
  story.serves(30).reads(2).switches("worker", Activity::Running);
  story.writes(2, "worker").reads(3).works(60, "audit", "worker").writes(3, "worker");
  EXPECT_THAT(story.causes(),
              ElementsAre("60 ms (expected 1): 60 ms more in audit, for this request or for other work"));
  const Snapshot snapshot = story.snapshot();
  EXPECT_EQ(handler_text(snapshot, handlers_of(snapshot, ServerStory::port_in(snapshot)).at(0)),
            "audit: 1 request (1 inferred), median 60 ms, p99 60 ms");
}

TEST(RequestPaths, WorkThatIsDeferredOrResumedIsNotCalledAnothers) {
  ServerStory deferred;
  deferred.serves(30).reads(2).reads(3).works(60, "render").writes(2).writes(3);
  ServerStory resumed;
  resumed.serves(30).reads(2).reads(3).writes(3).works(60, "render").reads(4).writes(4).writes(2);
  const std::string either = "60 ms (expected 1): 60 ms more in render, for this request or for other work";
  EXPECT_THAT(deferred.causes(), ElementsAre(either, either));
  EXPECT_THAT(resumed.causes(), ElementsAre(either));
}

TEST(RequestPaths, OneThatAwaitsATimerIsNotDelayedByThoseServedMeanwhile) {
  ServerStory story;
  story.serves(30).reads(2).works(1).idles(9ms).serves(5).works(1).writes(2);
  EXPECT_THAT(story.causes(),
              ElementsAre(testing::StartsWith("61 ms (expected 1): 59 ms more waiting for a timer")));
}

TEST(RequestPaths, ACallToAServerThatIsNotProfiledNamesIt) {
  ServerStory story;
  story.serves(30).reads(2).calls(7).idles(10ms).serves(4).reads_reply(7).works(1).writes(2);
  EXPECT_THAT(story.causes(),
              ElementsAre("51 ms (expected 1): 50 ms more waiting for a reply from 10.0.0.7:5432"));
}

TEST(RequestPaths, ACallLeadsIntoTheOtherServerThoughItWokeNobody) {
  ServerStory story;
  story.serves(30).switches("store", Activity::Running);
  // It connects for one request, and writes to that connection only after it has read another.
  story.reads(2).calls(7, SocketUse::Kind::Connected).reads(3).calls(7).writes(3);
  story.reads(8, {}, "store").blocks("main", WaitKind::Event, ServerStory::kPoll);
  story.works(80, "keysCommand", "store").writes(8, "store").reads(7, 80ms, "store").wakes("main");
  story.reads(4).works(1, "get", "store").writes(7, "store").writes(4).reads_reply(7).writes(2);
  EXPECT_THAT(
      story.causes(),
      ElementsAre(
          "81 ms (expected 1): waited 81 ms for store, where it waited behind a request in keysCommand"));
}

TEST(RequestPaths, AWaitNamesItsFile) {
  ServerStory story;
  const ObjectId file = story.object("/srv/journal");
  story.serves(30).reads(1).switches("main", Activity::Waiting);
  story.add(WaitSeen{story.thread("main"), WaitKind::Disk, story.stack("main;run_loop;commit;libc.so!fsync"),
                     StackEnd::Entry, false, file});
  story.wait(40ms).wakes("main");
  story.writes(1);
  EXPECT_THAT(story.causes(),
              ElementsAre("40 ms (expected 1): 40 ms more blocked in commit > fsync (disk) on /srv/journal"));
}

TEST(Handlers, AreTheOutermostFunctionsThatOnlyTheirRequestsPass) {
  ServerStory story;
  story.serves(30);
  for (int i = 0; i < 3; ++i) {
    story.reads(1).works(10, "keys@1;next").works(10, "keys@2;match").writes(1).idles(1ms);
    story.reads(1).works(8, "sort;compare").writes(1).idles(1ms);
  }
  const Snapshot snapshot = story.finish().snapshot();
  std::vector<std::string> lines;
  for (const Handler& handler : handlers_of(snapshot, ServerStory::port_in(snapshot)))
    lines.push_back(handler_text(snapshot, handler));
  EXPECT_THAT(lines, ElementsAre("keys: 3 requests, median 20 ms, p99 20 ms",
                                 "sort: 3 requests, median 8 ms, p99 8 ms"));
}

}  // namespace
}  // namespace rsvp
