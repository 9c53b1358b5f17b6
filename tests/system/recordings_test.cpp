#include <sys/stat.h>

#include <csignal>
#include <fstream>

#include "symbols/source/source_files.h"
#include "system/support/profiling.h"

namespace rsvp::test {
namespace {

using testing::HasSubstr;

Child shell_with_rsvp(const std::string& script, const Command& arguments) {
  return Child(Command{"sh", "-c", script, RSVP_PROGRAM} + arguments);
}

// Its samples, as far as it has been written.
long samples_in_recording(const std::string& path) {
  Child rsvp({RSVP_PROGRAM, "--open", path, "--format", "json", "-o", "-"});
  return rsvp.wait() == 0 ? nlohmann::json::parse(rsvp.output())["sampling"]["samples"].get<long>() : 0;
}

FOR_EACH_SAMPLER(Reopened);

TEST_P(Reopened, GivesTheSameReportsWithoutTheBinaryOrRoot) {
  const Scratch scratch;
  const std::string program = scratch.copy(target("planted"));
  const std::string rsvp = scratch.copy(RSVP_PROGRAM);
  const auto reports = [&](const std::string& stem) {
    return Command{
        rsvp, "--mode", "wall", "-o", scratch / (stem + ".folded"), "-o", scratch / (stem + ".json")};
  };
  Child live(reports("live") +
             Command{"--sampler", GetParam(), "-o", scratch / "run.rsvp", "--", program, "20"});
  live.close_input();
  ASSERT_EQ(live.wait(), 0) << live.errors();
  std::filesystem::remove(program);

  Child again(reports("again") + Command{"--open", scratch / "run.rsvp"}, ordinary_user());
  ASSERT_EQ(again.wait(), 0) << again.errors();
  EXPECT_THAT(read_file(scratch / "live.folded"), HasSubstr(";main;"));
  EXPECT_EQ(read_file(scratch / "again.folded"), read_file(scratch / "live.folded"));
  EXPECT_EQ(read_file(scratch / "again.json"), read_file(scratch / "live.json"));
}

TEST(Baseline, IsNeverOverwrittenByAnOutput) {
  const Scratch scratch;
  const std::string path = scratch / "run.rsvp";
  ASSERT_EQ(Child({RSVP_PROGRAM, "-o", path, "--", "true"}).wait(), 0);
  const std::string recorded = read_file(path);
  const Child again({RSVP_PROGRAM, "--baseline", path, "-o", path, "--", "true"});
  EXPECT_EQ(again.wait(), 2);
  EXPECT_THAT(again.errors(), HasSubstr("both read and written"));
  EXPECT_EQ(read_file(path), recorded);
}

TEST(PrintedReport, IsKeptApartFromTheProgramsOutput) {
  const Child rsvp({RSVP_PROGRAM, "--format", "json", "--", "echo", "hello"});
  ASSERT_EQ(rsvp.wait(), 0);
  EXPECT_TRUE(nlohmann::json::accept(rsvp.output()));
  EXPECT_THAT(rsvp.errors(), HasSubstr("hello"));
}

class BusyRecording : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(program_.read_line(), "ready");
    program_.send();
  }

  void expect_program_unharmed() {
    program_.send();
    EXPECT_EQ(program_.read_line(), "0 0");
  }

  Scratch scratch_;
  std::string path_ = scratch_ / "run.rsvp";
  Child program_{{target("counts_signals")}};
};

TEST_F(BusyRecording, OpensAfterRsvpIsKilled) {
  Child rsvp({RSVP_PROGRAM, "-o", path_, program_.pid_text()});
  long seen = 0;
  ASSERT_TRUE(eventually([&] { return (seen = samples_in_recording(path_)) > 0; }));
  kill(rsvp.pid(), SIGKILL);
  rsvp.wait();
  const Results results = Profiler({"--open", path_}).finish();
  ASSERT_EQ(results.status, 0) << results;
  EXPECT_GE(results.samples(), seen);
  EXPECT_THAT(results.text, HasSubstr("run.rsvp is cut short after"));
  expect_program_unharmed();
}

TEST_F(BusyRecording, EndsTheRunWhenTheFileCannotGrow) {
  // The limit holds for the file of its messages too, which are fewer.
  Child rsvp({RSVP_PROGRAM, "-r", "5000", "-o", path_, program_.pid_text()},
             {.limits = {{RLIMIT_FSIZE, 20'000}}});
  EXPECT_EQ(rsvp.wait(), 1);
  EXPECT_THAT(rsvp.errors(), HasSubstr("cannot write " + path_));
  EXPECT_GT(samples_in_recording(path_), 0);
  expect_program_unharmed();
}

TEST_F(BusyRecording, EndsTheRunWhenThePipeBreaks) {
  Child both =
      shell_with_rsvp(R"("$0" --format rsvp -o - "$1" | head -c 100 >/dev/null)", {program_.pid_text()});
  EXPECT_EQ(both.wait(), 0);
  EXPECT_THAT(both.errors(), HasSubstr("the reader has gone"));
  expect_program_unharmed();
}

TEST(Recordings, APipeGivesTheSameReportAndKeepsTheProgramsOutputOut) {
  const Scratch scratch;
  Child both = shell_with_rsvp(
      R"("$0" --format rsvp -o - -o "$1" -- sh -c 'echo noise; exec "$0" 20' "$3" | "$0" --open - -o "$2")",
      {scratch / "near.folded", scratch / "far.folded", target("planted")});
  both.close_input();
  ASSERT_EQ(both.wait(), 0) << both.errors();
  EXPECT_THAT(read_file(scratch / "near.folded"), HasSubstr(";main;"));
  EXPECT_EQ(read_file(scratch / "far.folded"), read_file(scratch / "near.folded"));
}

TEST(Recordings, AnOldFileOutlivesARunThatCannotStartButNotOneThatCan) {
  const Scratch scratch;
  const std::string path = scratch / "run.rsvp";
  const std::string old(200'000, 'x');
  std::ofstream(path) << old;
  std::ofstream(scratch / "no-program") << "#!/no/such/interpreter\n";
  chmod((scratch / "no-program").c_str(), 0755);
  EXPECT_EQ(
      Child({RSVP_PROGRAM, "-o", path, "-o", scratch / "new.rsvp", "--", scratch / "no-program"}).wait(), 1);
  EXPECT_TRUE(read_file(path) == old);
  EXPECT_FALSE(std::filesystem::exists(scratch / "new.rsvp"));

  Child rsvp({RSVP_PROGRAM, "-o", path, "--", target("planted"), "10"});
  rsvp.close_input();
  ASSERT_EQ(rsvp.wait(), 0);
  EXPECT_EQ(Child({RSVP_PROGRAM, "--open", path, "-o", path}).wait(), 2);
  EXPECT_GT(samples_in_recording(path), 0);
}

TEST(Recordings, AForeignOrDamagedFileFailsWithItsCause) {
  const Scratch scratch;
  const Scratch empty;
  std::ofstream(scratch / "damaged.rsvp")
      << std::string("\x89RSVP\r\n\x1a\1\0\0\0", 12) << std::string(40, 'x');
  for (const auto& [path, cause] :
       std::map<std::string, std::string>{{RSVP_PROGRAM, "it is a program"},
                                          {"/dev/zero", "is not an rsvp recording"},
                                          {scratch / "damaged.rsvp", "fails its checksum"},
                                          {scratch / "missing.rsvp", "No such file"},
                                          {empty.path(), "has no recording"}}) {
    Child rsvp({RSVP_PROGRAM, "--open", path, "-o", "-"});
    EXPECT_EQ(rsvp.wait(), 1);
    EXPECT_THAT(rsvp.errors(), HasSubstr(cause));
  }
}

TEST(Recordings, CanNameNoFileButSourceCodeAsTheirSource) {
  const Scratch scratch;
  for (const char* name : {"game.cpp", "id_rsa", "lexer.rl", ".env"}) std::ofstream(scratch / name) << "text";
  std::filesystem::create_symlink("id_rsa", scratch / "link.c");
  const auto shown_with = [&](const std::string& search_path) {
    const SourceReader read = make_source_reader(
        {.executable = scratch / "game", .search_path = search_path, .only_source_code = true});
    EXPECT_THAT(read("/etc/passwd", {})->warning, HasSubstr("does not look like source code"));
    std::string shown;
    for (const std::string name : {"game.cpp", "id_rsa", "lexer.rl", ".env", "link.c"})
      shown += read(scratch / name, {})->lines.empty() ? "" : name + ' ';
    return shown;
  };
  EXPECT_EQ(shown_with(""), "game.cpp ");
  EXPECT_EQ(shown_with("."), "game.cpp ");  // the recording says where that is
  EXPECT_EQ(shown_with(scratch.path()), "game.cpp id_rsa lexer.rl link.c ");

  std::ofstream(scratch / "settings.py") << "text";
  for (const bool is_for_screen : {false, true}) {
    const SourceReader read = make_source_reader({.only_source_code = true, .shows_scripts = is_for_screen});
    EXPECT_EQ(read(scratch / "settings.py", {})->lines.size(), is_for_screen ? 1U : 0U);
  }
}

TEST(Recordings, ABaselineShowsWhatIsNew) {
  const Scratch scratch;
  ASSERT_EQ(Child({RSVP_PROGRAM, "-o", scratch / "old.rsvp", "--", "sh", "-c",
                   "i=0; while [ $i -lt 50000 ]; do i=$((i+1)); done"})
                .wait(),
            0);
  Profiler profiler({"--baseline", scratch / "old.rsvp", "--", target("planted"), "20"});
  profiler.process().close_input();
  const Results results = profiler.finish();
  ASSERT_EQ(results.status, 0) << results;
  EXPECT_THAT(results.text, HasSubstr("Change from old.rsvp"));
  const auto& first = results.json["baseline"]["functions"][0];
  EXPECT_EQ(first["self"]["noise"], false) << first;
}

}  // namespace
}  // namespace rsvp::test
