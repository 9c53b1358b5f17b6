// Python's frames, in the system's Python and in each one that scripts/install-packages has fetched.
#include <gmock/gmock.h>

#include <regex>
#include <set>

#include "capture/python/interpreter.h"
#include "capture/python/line_table.h"
#include "capture/python/outline.h"
#include "system/support/line_client.h"
#include "system/support/virtual_display.h"

namespace rsvp::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kSystemPython = "/usr/bin/python3";

std::string script(const std::string& name) {
  return RSVP_TARGET_SOURCES "/python/" + name;
}

std::vector<std::string> installed_pythons() {
  std::vector<std::string> names{"system"};
  for (int minor = kOldestPython; minor <= kNewestPython; ++minor) {
    if (std::filesystem::exists(RSVP_TOOLS "/python-3." + std::to_string(minor)))
      names.push_back(std::to_string(minor));
  }
  return names;
}

std::string printed_by(const Command& command, const ChildSetup& setup = {}) {
  const Child child(command, setup);
  EXPECT_EQ(child.wait(), 0) << child.errors();
  return child.output();
}

nlohmann::json function_in(const Results& results, const std::string& name) {
  for (const auto& function : results.json.at("functions")) {
    if (function["name"] == name) return function;
  }
  return {{"total", 0}};
}

Results profile_for(const std::string& seconds, Child& program, const Command& options = {},
                    const ChildSetup& setup = {}) {
  EXPECT_EQ(program.read_line(), "ready") << program.errors();
  return Profiler(options + Command{"-d", seconds, program.pid_text()}, setup).finish();
}

class EachPython : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(python())) GTEST_SKIP() << "Python is not installed";
  }

  static std::string python() {
    return GetParam() == "system" ? kSystemPython : RSVP_TOOLS "/python-3." + GetParam() + "/bin/python";
  }
  static std::string value_of(const std::string& expression) {
    return printed_by({python(), "-c", "import sys, sysconfig; print(" + expression + ", end='')"});
  }
  static PythonVersion version() {
    const auto file = FileTree().open(python());
    const auto found = find_python(*open_binary(MappedFile::map(file.value()).value()), "python");
    EXPECT_EQ(found.value().why_unreadable, "");
    return found.value().version;
  }
};

using Python = EachPython;
using PythonShares = EachPython;
INSTANTIATE_TEST_SUITE_P(, Python, testing::ValuesIn(installed_pythons()),
                         [](const auto& run) { return run.param; });
INSTANTIATE_TEST_SUITE_P(, PythonShares, testing::ValuesIn(installed_pythons()),
                         [](const auto& run) { return run.param; });

TEST_P(Python, HasTheLayoutOfItsHeaders) {
  const Scratch scratch;
  const std::string headers = value_of("sysconfig.get_path('include')");
  if (!std::filesystem::exists(headers + "/Python.h")) GTEST_SKIP() << "its headers are not installed";
  printed_by({"cc", "-w", "-I", headers, "-I", headers + "/internal", script("offsets.c"), "-o",
              scratch / "offsets"});

  const PythonVersion own = version();
  const PythonLayout& walk = own.walk;
#define FIELD(of, name) {#name, static_cast<unsigned>((of).name)}
  const std::map<std::string, unsigned> fields{FIELD(own, minor),
                                               FIELD(own, code_first_line),
                                               FIELD(own, code_instructions),
                                               FIELD(own, frame_locals),
                                               FIELD(walk, runtime_gil),
                                               FIELD(walk, frame_generator),
                                               FIELD(walk, frame_owner),
                                               FIELD(walk, generator_link),
                                               FIELD(walk, interpreter_gil),
                                               FIELD(own, type_shared_keys),
                                               FIELD(walk, runtime_interpreters),
                                               FIELD(walk, interpreter_next),
                                               FIELD(walk, interpreter_threads),
                                               FIELD(walk, thread_next),
                                               FIELD(walk, thread_id),
                                               FIELD(walk, thread_frame),
                                               FIELD(walk, cframe_frame),
                                               FIELD(walk, cframe_previous),
                                               FIELD(walk, frame_previous),
                                               FIELD(walk, frame_code),
                                               FIELD(walk, frame_instruction),
                                               FIELD(walk, frame_entry_mark),
                                               FIELD(walk, least_entry_mark),
                                               FIELD(walk, code_file),
                                               FIELD(walk, code_short_name),
                                               FIELD(walk, code_name),
                                               FIELD(walk, code_lines),
                                               FIELD(walk, ascii_header),
                                               FIELD(walk, text_header),
                                               FIELD(walk, has_code_versions)};
#undef FIELD
  const auto expected = nlohmann::json::parse(printed_by({scratch / "offsets"}));
  EXPECT_GE(expected.size(), 18U);
  for (const auto& [name, offset] : expected.items()) EXPECT_EQ(fields.at(name), offset) << name;
  EXPECT_LT(std::max({walk.frame_previous, walk.frame_code, walk.frame_instruction, walk.frame_entry_mark}),
            walk.frame_bytes);
}

// A lambda or a comprehension inside another has that in its name too, which the outline leaves out.
TEST_P(Python, AgreesOnTheLinesAndNamesOfLargeModules) {
  const PythonLineFormat format = version().line_format;
  const auto modules = nlohmann::json::parse(printed_by({python(), script("line_tables.py")}));
  std::size_t lines = 0;
  for (const auto& [path, codes] : modules.items()) {
    const PythonOutline outline(read_file(path));
    for (const auto& code : codes) {
      const std::vector<std::uint8_t> bytes = code["table"];
      const PythonLineTable table(format, std::as_bytes(std::span(bytes)), code["first_line"]);
      for (const auto& start : code["starts"]) ASSERT_EQ(table.line_at(start[0]), start[1]) << code;
      lines += code["starts"].size();
      const std::string name = code["name"];
      if (!code["qualified_name"].is_null() && !name.starts_with('<')) {
        EXPECT_EQ(outline.qualified_name(name, code["first_line"]),
                  code["qualified_name"].get<std::string>());
      }
    }
  }
  EXPECT_GT(lines, 3000U);
}

void expect_python_shares(const Results& results) {
  EXPECT_NEAR(results.share(";<module>;main;plain;"), 0.5, 0.03) << results;
  EXPECT_NEAR(results.share(";<module>;main;Level.load;"), 0.3, 0.03) << results;
  EXPECT_NEAR(results.share(";<module>;main;make_closure.<locals>.inner;"), 0.2, 0.03) << results;
  EXPECT_GE(results.share(";<module>;main;"), 0.999) << results;
  EXPECT_EQ(results.count("_PyEval"), 0) << results;
  const nlohmann::json plain = function_in(results, "plain");
  EXPECT_EQ(plain["language"], "python");
  EXPECT_EQ(plain["module"], "shares.py");
  EXPECT_EQ(plain["lines"][0]["line"], 8);
  EXPECT_THAT(results.text, HasSubstr("sum(range(2000))  # hot"));
  EXPECT_EQ(function_in(results, "clock_gettime")["language"], "native");
}

TEST_P(PythonShares, AreTrueWithBpf) {
  SKIP_UNLESS_BPF();
  Child program({python(), script("shares.py"), "100"});
  expect_python_shares(profile_for("2", program));
}

TEST_P(PythonShares, AreTrueWithPtraceAndWithoutRoot) {
  Child program({python(), script("shares.py"), "100"}, ordinary_user());
  expect_python_shares(profile_for("2", program, {"--sampler", "ptrace"}, ordinary_user()));
}

// The stacks of calls.py, and how many samples had others or none.
void expect_only_possible_stacks(const Results& results) {
  const std::regex possible(
      "<module>;main(;direct(;leaf_a)?|;through_generator(;numbers(;leaf_b)?)?|;through_builtin(;key)?|"
      ";through_library(;qsort(;compare)?)?|;through_exception(;fail)?|"
      ";through_coroutines(;outer_task(;inner_task(;Pause.__init__|;Pause.__await__)?)?)?|"
      ";compiled_x(;<module>(;made_x)?)?|;compiled_y(;<module>(;made_y)?)?)?");
  std::set<std::string> scripts;
  for (const auto& function : results.json.at("functions")) {
    if (function["language"] == "python") scripts.insert(function["name"].get<std::string>());
  }
  long merged = 0;
  for (const auto& [stack, count] : results.stacks) {
    std::string calls;
    std::istringstream names(stack);
    for (std::string name; std::getline(names, name, ';');) {
      if (scripts.contains(name)) calls += ';' + name;
      if (name.find("qsort") != std::string::npos && !calls.ends_with("qsort")) calls += ";qsort";
    }
    // These say that they lack something.
    if (calls.find("<module>") == std::string::npos || calls.find("[python]") != std::string::npos ||
        stack.find("[incomplete]") != std::string::npos)
      continue;
    EXPECT_TRUE(std::regex_match(calls.substr(1), possible)) << stack;
    EXPECT_THAT(stack, Not(HasSubstr("py::")));
    merged += count;
  }
  EXPECT_GE(merged, 0.999 * static_cast<double>(results.samples())) << results;
  for (const char* leaf :
       {"leaf_a", "leaf_b", "key", "compare", "fail", "Pause.__init__", "made_x", "made_y"})
    EXPECT_GT(function_in(results, leaf)["total"], 0) << leaf;
}

TEST_P(PythonShares, ComeOnlyFromStacksThatArePossible) {
  SKIP_UNLESS_BPF();
  Child program({python(), script("calls.py"), "100"});
  expect_only_possible_stacks(profile_for("2", program, {"-r", "9973"}));
}

TEST_P(Python, ShowsEachFunctionOnceWithItsOwnSupportForPerf) {
  SKIP_UNLESS_BPF();
  // The versions before 3.12 ignore the option.
  Child program({python(), "-X", "perf", script("shares.py"), "100"});
  const Results results = profile_for("0.5", program);
  remove_perf_map(program.pid());
  EXPECT_GE(results.share(";__libc_start_main;*<module>;main;"), 0.99) << results;
  EXPECT_EQ(results.count("py::"), 0) << results;
}

TEST_P(Python, KeepsTheOrderOfACancelledTaskAndOfAStackThatIsTooDeep) {
  SKIP_UNLESS_BPF();
  const Results results = profile_launch("perf", {python(), script("edges.py")});
  // 3.9 itself does not know the callers.
  const std::string callers = GetParam() == "9" ? ";[python]" : ";Handle._run;*;outer";
  EXPECT_GT(results.count(callers + ";middle;inner;work;"), 400) << results;
  EXPECT_GT(results.count(";[incomplete];*descend;descend;work;"), 400) << results;
  EXPECT_EQ(results.count(";work;*__libc_start"), 0) << results;
}

TEST_P(Python, NamesAThreadThatNeverGivesUpTheGil) {
  SKIP_UNLESS_BPF();
  Child program({python(), script("threads.py"), "1"});
  EXPECT_THAT(profile_for("1", program).text,
              ContainsRegex("Locks +Threads waited [^\n]* for the GIL[^\n]* held by holder"));
}

TEST_P(Python, ShowsWhereEachThreadWaitsAndWhoHasTheGil) {
  Child program({python(), script("threads.py"), "150"}, ordinary_user());
  ASSERT_EQ(program.read_line(), "ready") << program.errors();
  const std::string text = printed_by({RSVP_PROGRAM, "--stacks", program.pid_text()}, ordinary_user());
  EXPECT_THAT(text, ContainsRegex("waiting \\(sleep\\): reader-1 [^\n]*\n[^\n]*\n(      [a-z_]+ [^\n]*\n)* "
                                  "+Reader.run +threads.py:11\n"));
  EXPECT_THAT(text, ContainsRegex(" +größe +threads.py:18\n( +größe +threads.py:16\n){150} +Thread.run "));
  EXPECT_THAT(
      text,
      ContainsRegex(
          "waiting for the GIL, which holder holds: [^\n]*\n +\\[GIL\\] *\n +<module> +threads.py:36\n"));
  EXPECT_THAT(text, Not(HasSubstr("_PyEval")));
  EXPECT_THAT(printed_by({RSVP_PROGRAM, "--stacks", "--interpreter", program.pid_text()}, ordinary_user()),
              AllOf(HasSubstr("_PyEval_EvalFrameDefault"), HasSubstr("Reader.run")));
}

TEST_P(Python, NamesTheLineOfACrashInCodeThatWasNeverSampled) {
  SKIP_UNLESS_BPF();
  const Results results = Profiler({"-r", "1", "--", python(), script("memory.py"), "0.2", "crash"}).finish();
  EXPECT_THAT(results.text, ContainsRegex("Crash +SIGSEGV in .*crash \\(memory.py:19\\)")) << results;
}

TEST_P(Python, GivesTheHeapToItsLines) {
  SKIP_UNLESS_BPF();
  const Results launched =
      Profiler({"--mode", "heap", "--", python(), script("memory.py"), "0", "exit"}).finish();
  Child program({python(), script("memory.py"), "input", "exit"});
  ASSERT_EQ(program.read_line(), "ready");
  Profiler profiler({"--mode", "heap", program.pid_text()});
  profiler.wait_until_attached();
  program.send();
  for (const Results& results : {launched, profiler.finish()}) {
    EXPECT_NEAR(results.count(";<module>;keep;"), 64 << 20, 3 << 20) << results;
    EXPECT_EQ(function_in(results, "keep")["lines"][0]["line"], 11) << results;
    EXPECT_EQ(results.count(";drop;"), 0) << results;
  }
}

TEST_P(PythonShares, AreTrueInAPoolOfProcesses) {
  SKIP_UNLESS_BPF();
  for (const char* start : {"fork", "spawn"}) {
    const Results results = profile_launch("perf", {python(), script("pool.py"), start});
    EXPECT_NEAR(results.count(";heavy;spin;"), 1200, 50) << results;
    EXPECT_NEAR(results.count(";light;spin;"), 400, 40) << results;
  }
}

// rsvp is stopped while the child starts, and so cannot be what finds its Python.
TEST_P(Python, HasItsFramesFromTheStartOfAChildThatRunsItAgain) {
  SKIP_UNLESS_BPF();
  if (value_of("'libpython' in open('/proc/self/maps').read()") == "True")
    GTEST_SKIP() << "its Python is in a library";
  Child program({python(), script("respawn.py")});
  ASSERT_EQ(program.read_line(), "ready") << program.errors();
  Profiler profiler({program.pid_text()});
  profiler.wait_until_attached();
  kill(profiler.process().pid(), SIGSTOP);
  program.send();
  EXPECT_EQ(program.read_line(), "worked");
  kill(profiler.process().pid(), SIGCONT);
  const Results results = profiler.interrupt();
  EXPECT_GT(results.count(";<module>;first_work;"), 40) << results;
}

// These need packages, which only the system's Python has.
class PythonPrograms : public testing::Test {
 protected:
  void SetUp() override {
    SKIP_UNLESS_BPF();
    if (!std::filesystem::exists(kSystemPython)) GTEST_SKIP() << "Python is not installed";
  }

  static bool has_package(const std::string& name) {
    return Child({kSystemPython, "-c", "import " + name}).wait() == 0;
  }

  static Results play(const std::string& fault) {
    const VirtualDisplay display("320x240");
    return profile_launch(
        "perf", {kSystemPython, script("game.py"), fault, "170"},
        {.environment = {{"DISPLAY", display.name()}, {"SDL_FRAMEBUFFER_ACCELERATION", "0"}}});
  }
};

TEST_F(PythonPrograms, NumpyLiesBetweenItsCallerAndItsCallback) {
  if (!has_package("numpy")) GTEST_SKIP() << "NumPy is not installed";
  const Results results = profile_launch("perf", {kSystemPython, script("arrays.py")});
  EXPECT_NEAR(results.count(";<module>;order;*sort;"), 1000, 50) << results;
  EXPECT_NEAR(results.count(";<module>;apply;"), 500, 40) << results;
  EXPECT_GT(results.count(";apply;*_multiarray_umath*;score;"), 400) << results;
  EXPECT_EQ(results.count(";apply;score;"), 0) << results;
  EXPECT_THAT(results.text, ContainsRegex("Functions [^\n]*\n +[0-9.]+%  order")) << results;
}

TEST_F(PythonPrograms, AStutterInPygameHasItsLine) {
  if (!has_package("pygame") || !has_program("Xvfb")) GTEST_SKIP() << "pygame or Xvfb is not installed";
  EXPECT_THAT(play("line").text, ContainsRegex("ms more in Level.load at game.py:15"));
}

TEST_F(PythonPrograms, AStutterBehindTheGilNamesItsHolder) {
  if (!has_package("pygame") || !has_program("Xvfb")) GTEST_SKIP() << "pygame or Xvfb is not installed";
  EXPECT_THAT(
      play("gil").text,
      ContainsRegex("waited [0-9.]+ ms for the GIL, held by worker-2 in [a-z >]*parse_rows at game.py:20"));
}

TEST_F(PythonPrograms, AThreadedServerHasItsSlowHandler) {
  Child server({kSystemPython, script("server.py")});
  const std::string port = server.read_line();
  Profiler profiler({server.pid_text()});
  profiler.wait_until_attached();
  for (int i = 1; i <= 100; ++i) {
    const LineClient client(port);
    client.ask(i % 10 == 0 ? "GET /report HTTP/1.0\r\n\r" : "GET /items HTTP/1.0\r\n\r");
  }
  const Results results = profiler.interrupt();
  if (results.text.find("Linux 6.5") != std::string::npos) GTEST_SKIP() << "this kernel cannot watch sockets";
  EXPECT_FALSE(outlier_with(requests_to(results, port), {"render_report at server.py:10"}).is_null())
      << results;
  EXPECT_THAT(results.text, ContainsRegex("Handlers  (Handler.do_GET|render_report): ")) << results;
}

TEST_F(PythonPrograms, ARecordingKeepsTheFramesOfBoth) {
  const Scratch scratch;
  printed_by({RSVP_PROGRAM, "-o", scratch / "run.rsvp", "--", kSystemPython, script("shares.py"), "0.3"});
  const Command open{RSVP_PROGRAM, "--open", scratch / "run.rsvp", "--format", "folded", "-o", "-"};
  EXPECT_THAT(printed_by(open), HasSubstr("<module>;main;plain "));
  EXPECT_THAT(printed_by(open + Command{"--interpreter"}),
              HasSubstr("<module>;main;plain;_PyEval_EvalFrameDefault"));
}

TEST_F(PythonPrograms, WithoutRootOrPtraceHaveNativeSamplesAndSaySo) {
  if (!perf_is_allowed(true)) GTEST_SKIP() << "perf events are refused here";
  Child program({kSystemPython, script("shares.py"), "100"}, ordinary_user());
  const Results results = profile_for("0.5", program, {}, ordinary_user());
  EXPECT_GT(results.share(";_PyEval_EvalFrameDefault;"), 0.9) << results;
  EXPECT_EQ(results.count(";plain;"), 0);
  EXPECT_THAT(results.errors,
              HasSubstr("lack their Python functions: profile with sudo, or use --sampler ptrace"));
}

class EmbeddedPython : public PythonPrograms {
 protected:
  // Empty if the library is not installed.
  std::string built(bool is_static) const {
    const std::string library =
        is_static ? "$(python3 -c 'import sysconfig as s; print(s.get_config_var(\"LIBPL\") + \"/\" + "
                    "s.get_config_var(\"LIBRARY\"))') -no-pie -lm -lz -lexpat"
                  : "$(python3-config --embed --libs)";
    const Child compiler({"sh", "-c", "cc -O1 -g $(python3-config --includes) \"$0\" -o \"$1\" " + library,
                          script("embedding.c"), scratch_ / "game"},
                         {.environment = {{"PATH", "/usr/bin:/bin"}}});
    return compiler.wait() == 0 ? scratch_ / "game" : "";
  }

  Scratch scratch_;
};

TEST_F(EmbeddedPython, LiesBetweenTheProgramsOwnFunctions) {
  for (const bool is_static : {false, true}) {
    const std::string game = built(is_static);
    if (game.empty()) GTEST_SKIP() << "Python's headers and libraries are not installed";
    const Results results = profile_launch("perf", {game});
    EXPECT_GT(results.share(";main;run_scripts;*on_update;*step;simulate;"), 0.9) << results;
    EXPECT_EQ(results.count(";on_update;*_PyEval"), 0) << results;
  }
}

TEST_F(EmbeddedPython, DeadlocksThroughTheGil) {
  const std::string game = built(false);
  if (game.empty()) GTEST_SKIP() << "Python's headers and libraries are not installed";
  Child program({game, "deadlock"});
  EXPECT_THAT(
      profile_for("1", program).text,
      AllOf(HasSubstr("Deadlock"), ContainsRegex("owner waits in own_world .*for the GIL, which game holds"),
            ContainsRegex("game waits in lock_world .*for mutex world_lock, which owner holds")));
}

}  // namespace
}  // namespace rsvp::test
