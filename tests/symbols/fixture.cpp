#include "fixture.h"

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <gnu/libc-version.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "base/text.h"

namespace rsvp {
namespace {

// Many distributions set this for every user, and no test may reach their servers.
[[maybe_unused]] const int no_debuginfod = unsetenv("DEBUGINFOD_URLS");

}  // namespace

std::string fixture(const std::string& name) {
  return FIXTURE_BINARIES "/" + name;
}

std::string fixture_source(const std::string& name) {
  return FIXTURE_SOURCES "/" + name;
}

std::string libc_path() {
  Dl_info library{};
  dladdr(gnu_get_libc_version(), &library);
  return library.dli_fname;
}

std::string output_of(const std::string& command) {
  std::unique_ptr<FILE, int (*)(FILE*)> pipe(popen(command.c_str(), "r"), pclose);
  std::string output;
  for (int byte = 0; pipe && (byte = std::fgetc(pipe.get())) != EOF;) output += static_cast<char>(byte);
  if (!pipe || pclose(pipe.release()) != 0) throw std::runtime_error("failed: " + command);
  return output;
}

bool is_installed(const std::string& program) {
  return !output_of(fmt::format("command -v {} || true", program)).empty();
}

std::string contents_of(const std::string& path) {
  return FileTree().open(path).value().read(0, SIZE_MAX);
}

void write_file(const std::string& path, const std::string& contents) {
  std::filesystem::create_directories(std::filesystem::path(path).parent_path());
  std::ofstream(path, std::ios::binary) << contents;
}

MappedFile mapped(const std::string& path) {
  return MappedFile::map(FileTree().open(path).value()).value();
}

MappedFile mapped_copy(const std::string& bytes) {
  return MappedFile::copy_of(std::as_bytes(std::span(bytes))).value();
}

std::string without_section_headers(std::string bytes) {
  bytes.replace(offsetof(Elf64_Ehdr, e_shoff), sizeof(Elf64_Off), sizeof(Elf64_Off), '\0');
  return bytes;
}

std::vector<ModuleAddress> symbol_addresses(const std::string& path, const std::string& pattern) {
  std::istringstream lines(output_of(fmt::format(
      "readelf -sW '{}' | grep -E '(FUNC|NOTYPE) .* [0-9]+ ({})(@@.*)?$' | cut -d: -f2 | cut -c-17 | sort -u",
      path, pattern)));
  std::vector<ModuleAddress> addresses;
  for (std::uint64_t address = 0; lines >> std::hex >> address;) addresses.push_back({address});
  if (addresses.empty()) throw std::runtime_error(fmt::format("{} has no symbol {}", path, pattern));
  return addresses;
}

ModuleAddress symbol_address(const std::string& path, const std::string& pattern) {
  return symbol_addresses(path, pattern).front();
}

std::vector<ModuleAddress> marks(const std::string& path, const std::string& name) {
  return symbol_addresses(path, fmt::format("mark_{}(_[0-9]+)?", name));
}

std::string place_of(const std::string& source, const std::string& text) {
  const std::string contents = contents_of(fixture_source(source));
  return fmt::format("{}:{}", source, 1 + std::ranges::count(contents.substr(0, contents.find(text)), '\n'));
}

std::unique_ptr<CodeNames> names_of(const std::string& path, FileTree tree) {
  MappedFile bytes = MappedFile::map(tree.open(path).value()).value();
  return names_of_binary({std::move(bytes), path, std::string(file_name_of(path)), std::move(tree)});
}

std::unique_ptr<CodeNames> full_names_of(const std::string& path) {
  auto names = names_of(path);
  names->learn_more();
  return names;
}

std::vector<std::string> chain_at(CodeNames& names, ModuleAddress address) {
  std::vector<std::string> chain;
  for (const NamedFrame& frame : names.frames_at(address)) {
    chain.push_back(frame.line == 0
                        ? frame.name
                        : fmt::format("{} {}:{}", frame.name, file_name_of(frame.file), frame.line));
  }
  return chain;
}

std::vector<std::string> inline_chain_in_outer() {
  return {"outer " + place_of("first.c", "calls middle"), "middle " + place_of("first.c", "calls innermost"),
          "innermost " + place_of("shared.h", "MARK(innermost)")};
}

ModuleAddress address_in_outer(const std::string& path) {
  const auto copies = marks(path, "innermost");
  return *std::ranges::lower_bound(copies, symbol_address(path, "outer([.].*)?"));
}

void InFolder::SetUp() {
  folder_ = testing::TempDir() + "rsvp-symbols-XXXXXX";
  ASSERT_NE(mkdtemp(folder_.data()), nullptr);
}

void InFolder::TearDown() {
  std::filesystem::remove_all(folder_);
}

FileTree InFolder::as_tree() const {
  return FileTree(Descriptor(open(folder_.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)));
}

}  // namespace rsvp
