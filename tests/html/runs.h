#pragma once

#include "analysis/frame_story.h"
#include "formats/report.h"
#include "support/every_report.h"

// Runs for the tests of the HTML report.
namespace rsvp::test {

inline std::string page_of(const Story& story, const Query& query = {},
                           const PinnedProfile* baseline = nullptr) {
  return html_report(report_on(story.snapshot(), query, baseline));
}

// It has none of the characters that mean something in a Story's stacks.
inline const std::string kHostileName =
    "</script><img src=x onerror='document.title=1' id=\"x\">&lt\xff\u2028\xe2\x80\xae{}";
inline const std::string kHostileNameAsShown =
    R"(</script><img src=x onerror='document.title=1' id="x">&lt\xff\xe2\x80\xa8\xe2\x80\xae{})";

// Something for every section, with `name` for the program, a module, function, file, thread, scene and
// transaction, and in a warning.
inline Story eventful_run(const std::string& name) {
  FrameStory story;
  const std::string stack = "main;run;" + name + ".so!" + name + "@2";
  story.add(
      ProcessFound{{.pid = {7}, .path = "/opt/" + name, .arch = name, .cores = 2, .ram_bytes = 1U << 30U}});
  story.add(Warning{"uncoded", Topic::Sampling, {"beware of " + name}}).add(SceneBegan{name});
  for (unsigned i = 0; i < 4; ++i) {
    story.add(ResourcesRead{{.cpu_time = i * from_ms(80),
                             .resident_bytes = (i + 1) << 20U,
                             .io = IoCounters{.disk_written_bytes = i << 20U}}});
    story.play(10);
  }
  story.add(TransactionBegan{TransactionSource::Markers, {1}, story.thread("main"), name});
  story.blocks(name, WaitKind::Lock, "work;libc.so!pthread_cond_wait");
  story.usual_work().wakes(name, "main").blocks("main", WaitKind::Lock, "main;run;libc.so!sem_wait");
  story.work(96, stack, name).wakes("main", name);
  story.add(TransactionEnded{TransactionSource::Markers, {1}, story.thread("main")});
  story.end_frame().play(9).add(SamplesLost{2, LossReason::KernelBuffer});
  story.add(ThreadFailed{story.thread(name), story.stack(stack)});
  story.add(ProcessExited{{.signal = 11, .signal_name = "SIGSEGV"}});
  return story.finish();
}

// A sample in each of 10^digits distinct stacks, and a tenth as much time in one that is 2,000 deep.
inline Story vast_run(int digits) {
  Story story;
  const ThreadId thread = story.thread("main");
  const std::vector<LocationId> calls = story.stack("f0;f1;f2;f3;f4;f5;f6;f7;f8;f9");
  const int stacks = static_cast<int>(std::lround(std::pow(10, digits)));
  for (int i = 0; i < stacks; ++i) {
    Sample sample{thread, Story::kPeriod};
    for (int place = stacks / 10; place > 0; place /= 10) sample.stack.push_back(calls[i / place % 10]);
    story.add(std::move(sample));
  }
  Sample deep{thread, Story::kPeriod, std::vector(1999, story.stack("recurse").front())};
  deep.stack.push_back(story.stack("bottom").front());
  deep.weight *= stacks / 100;
  for (int i = 0; i < 10; ++i) story.add(deep);
  return story;
}

}  // namespace rsvp::test
