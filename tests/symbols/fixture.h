#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include "symbols/binary_code.h"
#include "symbols/unwind/unwind_table.h"

#define SKIP_UNLESS_BUILT(path)       \
  if (!std::filesystem::exists(path)) \
  GTEST_SKIP() << (path) << " was not built: its compiler or linker is missing"

// In a loop over fixtures: the test counts as skipped, but the other fixtures are still checked.
#define CONTINUE_UNLESS_BUILT(path)     \
  if (!std::filesystem::exists(path)) { \
    [&] { SKIP_UNLESS_BUILT(path); }(); \
    continue;                           \
  }

namespace rsvp {

inline std::vector<std::string> texts_of(const std::vector<Warning>& warnings) {
  std::vector<std::string> texts(warnings.size());
  std::ranges::transform(warnings, texts.begin(), text_of);
  return texts;
}

std::string fixture(const std::string& name);
std::string fixture_source(const std::string& name);
std::string libc_path();

// Runs a shell command that must succeed.
std::string output_of(const std::string& command);
bool is_installed(const std::string& program);

std::string contents_of(const std::string& path);
void write_file(const std::string& path, const std::string& contents);
MappedFile mapped(const std::string& path);
MappedFile mapped_copy(const std::string& bytes);
std::string without_section_headers(std::string bytes);

// By readelf, so not by the code under test. The pattern is a regular expression for the whole symbol.
std::vector<ModuleAddress> symbol_addresses(const std::string& path, const std::string& pattern);
ModuleAddress symbol_address(const std::string& path, const std::string& pattern);
std::vector<ModuleAddress> marks(const std::string& path, const std::string& name);

// As in "first.c:12", for the first line of a fixture's source that has this text.
std::string place_of(const std::string& source, const std::string& text);

std::unique_ptr<CodeNames> names_of(const std::string& path, FileTree tree = {});
std::unique_ptr<CodeNames> full_names_of(const std::string& path);

// Each frame as in "outer first.c:12", or the name alone without a line.
std::vector<std::string> chain_at(CodeNames& names, ModuleAddress address);

// The C fixtures have an address where innermost is inlined into middle, and that into outer.
std::vector<std::string> inline_chain_in_outer();
ModuleAddress address_in_outer(const std::string& path);

// A test with an empty folder of its own.
class InFolder : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  std::string path(const std::string& name) const { return folder_ + "/" + name; }
  void run(const std::string& command) const { output_of("cd '" + folder_ + "' && " + command); }
  FileTree as_tree() const;

 private:
  std::string folder_;
};

}  // namespace rsvp
