#include <gmock/gmock.h>

#include "analysis/wording/warnings.h"
#include "support/story.h"

namespace rsvp {
namespace {

using test::Story;
using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr StackEnd kNoUnwindData = StackEnd::NoUnwindData;

std::string warnings_in(const Story& story, const Query& query = {}) {
  const Snapshot snapshot = story.snapshot();
  std::string all;
  for (const Warning& warning : warnings_for(snapshot, make_profile(snapshot, query)))
    all += warning.code + ": " + text_of(warning) + "\n";
  return all;
}

void profile_with(Story& story, Rights rights, Abilities abilities, System system = System::Linux) {
  story.add(SamplingChanged{{.period = Story::kPeriod,
                             .includes_kernel_time = abilities.kernel_frames != Support::NeedsRoot,
                             .system = system,
                             .abilities = abilities,
                             .rights = rights}});
}

TEST(Runtimes, AreKnownByTheirFilesAndNotByLookalikes) {
  EXPECT_EQ(runtime_of_file("libjvm.so"), Runtime::Jvm);
  EXPECT_EQ(runtime_of_file("libjvm.dylib"), Runtime::Jvm);
  EXPECT_EQ(runtime_of_file("libnode.so.108"), Runtime::Node);
  EXPECT_EQ(runtime_of_file("libcoreclr.so"), Runtime::DotNet);
  EXPECT_EQ(runtime_of_file("libluajit-5.1.so.2.1.0"), Runtime::LuaJit);
  EXPECT_EQ(runtime_of_file("python3.13t"), Runtime::Python);
  for (const char* name : {"node_exporter", "node-agent", "javascript", "java.game", "pythonic", ""})
    EXPECT_EQ(runtime_of_file(name), Runtime::None) << name;
}

TEST(Advice, NamesGeneratedCodeInItsRuntimesOwnWay) {
  for (const auto& [caller, cure] :
       {std::pair{"libjvm.so!call_helper", "jcmd 4242 Compiler.perfmap"},
        {"node::Start", "--perf-basic-prof"},
        {"libcoreclr.so!run", "DOTNET_PerfMapEnabled=1"},
        {"libluajit-5.1.so.2!lua_pcall", "LUAJIT_USE_PERFTOOLS"},
        {"libjvm.so!call_helper;swrast_dri.so!draw", "if its compiler writes"}}) {
    Story story;
    story.samples(50, std::string("main;") + caller + ";[jit]!?code");
    EXPECT_THAT(warnings_in(story), AllOf(HasSubstr("all of it in [jit]"), HasSubstr(cure))) << caller;
  }
}

TEST(Advice, PutsTheProgramsGeneratedCodeBeforeItsStrippedRuntime) {
  Story story;
  story.samples(75, "libcoreclr.so!?0x10").samples(25, "libcoreclr.so!?0x10;[jit]!?code");
  EXPECT_THAT(warnings_in(story), AllOf(HasSubstr("25% of it in [jit]"), HasSubstr("DOTNET_PerfMapEnabled")));
}

TEST(Advice, DoesNotSendJcmdToAJvmThatHasExited) {
  Story story;
  story.samples(50, "libjvm.so!call_helper;[jit]!?code").add(ProcessExited{{.code = 0}});
  EXPECT_THAT(warnings_in(story), AllOf(HasSubstr("-XX:+DumpPerfMapAtExit"), Not(HasSubstr("jcmd"))));
}

TEST(Advice, DoesNotAskForAPerfMapThatIsThere) {
  Story story;
  story.samples(50, "node!run;[jit]!fib").samples(50, "node!run;[jit]!?code");
  EXPECT_THAT(warnings_in(story), AllOf(HasSubstr("leaves that code out"), Not(HasSubstr("--perf"))));
}

TEST(Advice, AsksJavaForFramePointersUnlessItKeepsThem) {
  Story story;
  story.samples(1, "libjvm.so!compile").samples(20, "[jit]!fib", "main", kNoUnwindData);
  EXPECT_THAT(warnings_in(story), AllOf(HasSubstr("-XX:+PreserveFramePointer"), Not(HasSubstr("-fasync"))));
  story.samples(500, "libjvm.so!call_helper;[jit]!fib");
  EXPECT_THAT(warnings_in(story), AllOf(HasSubstr("stacks_incomplete"), Not(HasSubstr("-XX"))));
}

TEST(Advice, KnowsLuaJitByTheProgramWhenAllSamplesAreInItsTraces) {
  Story story;
  story.add(ProcessFound{{.pid = {4242}, .path = "/usr/bin/luajit"}});
  story.samples(20, "[jit]!?code", "main", kNoUnwindData);
  EXPECT_THAT(warnings_in(story), AllOf(HasSubstr("-joff"), HasSubstr("luajit -jp")));
}

TEST(Advice, GivesCompilerFlagsOnlyForCodeThatTheUserCompiles) {
  for (const auto& [stack, cure] : {std::pair{"runtime.systemstack;runtime.scanobject", "runtime/pprof"},
                                    {"[jit]!shade", "generated code"},
                                    {"libjvm.so!stub", "they end in libjvm.so"}}) {
    Story story;
    story.samples(20, stack, "main", kNoUnwindData);
    EXPECT_THAT(warnings_in(story), AllOf(HasSubstr(cure), Not(HasSubstr("-fasync")))) << stack;
  }
  Story story;
  story.samples(50, "runtime.goexit;main.main").samples(20, "libmine.so!blend", "main", kNoUnwindData);
  EXPECT_THAT(warnings_in(story), AllOf(HasSubstr("libmine.so"), HasSubstr("-fasynchronous-unwind-tables")));
}

TEST(Advice, ExplainsTheIncompleteStacksOfTheProfileInView) {
  Story story;
  story.samples(90, "blend", "main", kNoUnwindData).samples(20, "descend", "deep", StackEnd::TooDeep);
  EXPECT_THAT(warnings_in(story, {.threads = {"deep"}}), HasSubstr("deeper than rsvp follows"));
}

TEST(Advice, TellsHowToGetPythonsFunctionsWhereStacksLackThem) {
  const auto advice_for = [](const std::string& stack) { return warnings_in(Story().samples(50, stack)); };
  EXPECT_THAT(advice_for("main;python3.13!_PyEval_EvalFrameDefault"),
              HasSubstr("profile with sudo, or use --sampler ptrace"));
  EXPECT_THAT(advice_for("main;[python]![python];~python3.13!_PyEval_EvalFrameDefault"), HasSubstr("100.0%"));
  EXPECT_THAT(advice_for("main;game.py!fib;~python3.13!_PyEval_EvalFrameDefault"), IsEmpty());
  EXPECT_THAT(advice_for("main;[jit]!py::fib;python3.13!_PyEval_EvalFrameDefault"), IsEmpty());
}

TEST(Advice, FitsTheFileThatIsStripped) {
  const auto advice_for = [](const std::string& stack) { return warnings_in(Story().samples(50, stack)); };
  EXPECT_THAT(advice_for("main;?0x10"), HasSubstr("do not strip it"));
  EXPECT_THAT(advice_for("runtime.goexit;?0x10"), HasSubstr("-ldflags=-s"));
  EXPECT_THAT(advice_for("main;libcoreclr.so!?0x10"), HasSubstr("dotnet-symbol"));
  EXPECT_THAT(advice_for("libcoreclr.so!run;System.Linq.dll!?0x10"), HasSubstr("DOTNET_ReadyToRun=0"));
  EXPECT_THAT(advice_for("main;libjvm.so!?0x10"), Not(HasSubstr("strip")));
}

TEST(Advice, SaysThatNamesAreComingOnlyWhileTheyAre) {
  Story story;
  const ModuleId module{0};
  const LocationId location = kFirstLocation;
  story.add(ModuleFound{module, {.name = "big", .unnamed_code = kFirstFunction, .awaits_debug_data = true}});
  story.add(FunctionFound{kFirstFunction, {"[big]", "[big]", module, true}});
  story.add(LocationFound{location, module, {16}});
  for (int i = 0; i < 9; ++i) story.add(Sample{story.thread("main"), Story::kPeriod, {location}});
  EXPECT_THAT(warnings_in(story), HasSubstr("has not finished reading"));
  story.add(warning("debug_data_unfinished"));
  EXPECT_THAT(warnings_in(story), AllOf(HasSubstr("stopped waiting"), Not(HasSubstr("not finished"))));
  story.add(DebugDataRead{module}).add(WarningWithdrawn{warning("debug_data_unfinished")});
  EXPECT_THAT(warnings_in(story), testing::EndsWith("big: install its debug symbols, or do not strip it\n"));
}

TEST(Advice, SuggestsSudoOnlyToAnOrdinaryUser) {
  const auto advice_for = [](Rights rights, Abilities abilities) {
    Story story;
    profile_with(story, rights, abilities);
    story.add(ResourcesRead{}).samples(20, "descend", "main", StackEnd::CopyTooShort);
    story.add(ResourcesRead{{.user_time = std::chrono::seconds(1), .system_time = std::chrono::seconds(1)}});
    story.add(StackCounted{{}, 100, {kNoStackLocation}});
    return warnings_in(story, {.with_kernel_frames = true}) + warnings_in(story, {.mode = Mode::Memory}) +
           text_of(no_network_figures(story.snapshot().sampling, false));
  };
  for (const Abilities& abilities : {abilities_of_perf(false), abilities_of_suspending(true)}) {
    EXPECT_THAT(advice_for(Rights::User, abilities), HasSubstr("sudo"));
    EXPECT_THAT(advice_for(Rights::RootInContainer, abilities),
                AllOf(HasSubstr("--cap-add"), Not(HasSubstr("sudo"))));
    EXPECT_THAT(advice_for(Rights::RootInUserNamespace, abilities),
                AllOf(HasSubstr("the host"), Not(HasSubstr("sudo")), Not(HasSubstr("--cap-add"))));
    EXPECT_THAT(advice_for(Rights::Root, abilities), Not(testing::ContainsRegex("sudo|--cap-add|host")));
  }
}

TEST(Advice, OffersNothingOfLinuxOnAMac) {
  Story story;
  profile_with(story, Rights::Root, abilities_of_suspending(false), System::MacOs);
  story.samples(50, "libjvm.dylib!call_helper;[jit]!?code").samples(50, "Python!_PyEval_EvalFrameDefault");
  EXPECT_THAT(warnings_in(story, {.with_kernel_frames = true}),
              AllOf(HasSubstr("unnamed_code"), HasSubstr("python_functions_hidden"),
                    Not(testing::ContainsRegex("perf|sudo"))));
}

TEST(Advice, SaysThatOnlyTheCrashLacksItsPythonFunctions) {
  for (const bool lacks_them : {false, true}) {
    Story story;
    profile_with(story, Rights::User, abilities_of_suspending(true), System::Linux);
    story.samples(100, "game.py!tick@3;~python3!_PyEval_EvalFrameDefault");
    story.add(ThreadFailed{
        story.thread("main"),
        story.stack(lacks_them ? "python3!_PyEval_EvalFrameDefault;libc.so!strlen"
                               : "game.py!tick@3;~python3!_PyEval_EvalFrameDefault;libc.so!strlen")});
    const std::string warnings = warnings_in(story);
    EXPECT_EQ(warnings.find("crash lacks its Python functions: profile with sudo") != std::string::npos,
              lacks_them)
        << warnings;
    EXPECT_THAT(warnings, Not(HasSubstr("python_functions_hidden")));
  }
}

TEST(Advice, AsksForNoCompilerFlagWhereAGreenletBegan) {
  Story story;
  for (int i = 0; i < 100; ++i) {
    story.add(Sample{story.thread("main"), std::chrono::milliseconds(1),
                     story.stack("_greenlet.cpython-312.so!g_switch;game.py!tick@3"),
                     StackEnd::NoUnwindData});
  }
  EXPECT_THAT(warnings_in(story), AllOf(HasSubstr("where a greenlet began"), Not(HasSubstr("-fasync"))));
}

TEST(TrivialWarnings, AboutAModuleAppearOnceItMatters) {
  Story story;
  story.samples(500, "main;draw").samples(1, "main;libold.so!parse");
  story.add(warning("binary_from_memory", "libold.so")).add(warning("debug_data_corrupt", "/opt/libold.so"));
  EXPECT_THAT(warnings_in(story), IsEmpty());
  story.samples(10, "main;libold.so!parse;callback");
  EXPECT_THAT(warnings_in(story), AllOf(HasSubstr("binary_from_memory"), HasSubstr("debug_data_corrupt")));
}

TEST(TrivialWarnings, IncludeAStraySampleATickInTheKernelAndWakersThatNothingShows) {
  Story story;
  profile_with(story, Rights::User, abilities_of_perf(false));
  story.add(warning("wakers_unknown", "only root sees wake-ups")).add(ResourcesRead{});
  story.samples(20, "main;draw").samples(1, "?0x10", "main", kNoUnwindData);
  story.add(ResourcesRead{{.user_time = 20 * Story::kPeriod, .system_time = 10 * Story::kPeriod}});
  EXPECT_THAT(warnings_in(story), IsEmpty());
  EXPECT_THAT(warnings_in(story, {.mode = Mode::Wait}), HasSubstr("wakers_unknown"));
}

}  // namespace
}  // namespace rsvp
