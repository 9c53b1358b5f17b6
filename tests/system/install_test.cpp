#include <fstream>
#include <regex>
#include <sstream>

#include "model/warning_table.h"
#include "system/support/profiling.h"

namespace rsvp::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

class Installed : public testing::Test {
 protected:
  void SetUp() override {
    run({"cmake", "--install", std::filesystem::path(RSVP_PROGRAM).parent_path(), "--prefix", in_prefix("")});
  }

  std::string in_prefix(const std::string& path) const { return scratch_ / ("usr/" + path); }
  const Scratch& scratch() const { return scratch_; }

  std::string run(const Command& command) const {
    const Child child(command, {.directory = scratch_.path()});
    EXPECT_EQ(child.wait(), 0) << child.output() << child.errors();
    return child.output();
  }

  // What bash offers for the last of the words.
  std::vector<std::string> completions(const Command& words) const {
    const std::string script = R"(. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _rsvp "$1"
                                  for word in "${COMPREPLY[@]}"; do echo "$word"; done)";
    std::istringstream lines(
        run(Command{"bash", "-c", script, in_prefix("share/bash-completion/completions/rsvp"),
                    in_prefix("bin/rsvp")} +
            words));
    std::vector<std::string> offered;
    for (std::string line; std::getline(lines, line);) offered.push_back(line);
    return offered;
  }

 private:
  Scratch scratch_;
};

TEST_F(Installed, ProfilesAProgramBuiltWithItsCMakePackage) {
  scratch().copy(RSVP_TARGET_SOURCES "/../../packaging/spinner.c");
  std::ofstream(scratch() / "CMakeLists.txt") << R"(
    cmake_minimum_required(VERSION 3.10)
    project(spinner C)
    find_package(rsvp 0.1 REQUIRED)
    add_executable(spinner spinner.c)
    target_link_libraries(spinner PRIVATE rsvp::markers))";
  run({"cmake", "-S", ".", "-B", "build", "-G", "Ninja", "-DCMAKE_PREFIX_PATH=" + in_prefix("")});
  run({"cmake", "--build", "build"});
  const auto report = nlohmann::json::parse(
      run({in_prefix("bin/rsvp"), "--format", "json", "-o", "-", "--", "build/spinner", "1"}));
  EXPECT_EQ(report["functions"][0]["name"].get<std::string>(), "spin");
  EXPECT_GT(report["frames"]["count"].get<int>(), 0);
}

TEST_F(Installed, DocumentsAndCompletesEveryOption) {
  const std::string help = run({in_prefix("bin/rsvp"), "--help"});
  const std::string manual =
      std::regex_replace(read_file(in_prefix("share/man/man1/rsvp.1")), std::regex(R"(\\-)"), "-");
  const std::string usage = read_file(in_prefix("share/doc/rsvp/docs/reference/command-line.md"));
  const std::vector<std::string> offered = completions({"--"});
  ASSERT_THAT(offered, Contains("--output"));
  const std::regex option("--[a-z][a-z-]+");
  const std::string options = help.substr(0, help.find("Examples:"));
  for (std::sregex_iterator match(options.begin(), options.end(), option), end; match != end; ++match) {
    EXPECT_THAT(offered, Contains(match->str()));
    EXPECT_THAT(manual, HasSubstr(match->str()));
    EXPECT_THAT(usage, HasSubstr(match->str()));
  }
}

TEST_F(Installed, DocumentsEveryWarning) {
  const std::string page = read_file(in_prefix("share/doc/rsvp/docs/reference/warnings.md"));
  for (const WarningType& type : kWarningTypes)
    EXPECT_THAT(page, HasSubstr("| `" + std::string(type.code) + "` |"));
}

TEST_F(Installed, CompletesValuesThatRsvpTakes) {
  for (const char* option : {"--format", "--mode", "--sampler"}) {
    const std::vector<std::string> values = completions({option, ""});
    EXPECT_GE(values.size(), 3U);
    const Child refused({in_prefix("bin/rsvp"), option, "nothing", "1"});
    ASSERT_EQ(refused.wait(), 2);
    for (const std::string& value : values) EXPECT_THAT(refused.errors(), HasSubstr(value));
  }
  EXPECT_THAT(completions({"--mode", "=", "wal"}), ElementsAre("wall"));
  EXPECT_THAT(completions({"--rate", ""}), ElementsAre());
  scratch().copy("/etc/passwd", "run.rsvp");
  scratch().copy("/etc/passwd", "run.txt");
  EXPECT_THAT(completions({"--open", "ru"}), ElementsAre("run.rsvp"));
  EXPECT_THAT(completions({"run."}), ElementsAre("run.rsvp"));
  EXPECT_THAT(completions({"-p", ""}), Contains(std::to_string(getpid())));
}

TEST_F(Installed, CompletesProcessNamesWholeAndAsText) {
  const std::string stem = "z" + std::to_string(getpid());
  Child program({scratch().copy(target("planted"), stem + " $(touch ran) a long name"), "1"});
  ASSERT_EQ(program.read_line(), "ready");
  EXPECT_THAT(completions({"-d", "1", stem}), ElementsAre(stem + R"(\ \$\(touch\ ran\)\ a\ long\ name)"));
  EXPECT_FALSE(std::filesystem::exists(scratch() / "ran"));
  EXPECT_THAT(completions({program.pid_text()}), Contains(program.pid_text()));
}

}  // namespace
}  // namespace rsvp::test
