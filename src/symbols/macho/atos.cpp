#include "symbols/macho/atos.h"

#include <fmt/core.h>

#include <charconv>

#include "platform/process/launch.h"

namespace rsvp {
namespace {

constexpr Duration kTimeoutForAtos = std::chrono::seconds(60);
constexpr std::size_t kMaxAtosDepth = 256;

// From "name (in image) (/folder/file.c:12)". Any of the three may have parentheses of its own.
AtosFrame parse_atos_line(std::string_view line) {
  const std::size_t image = line.find(" (in ");
  if (image == std::string_view::npos) return {};
  AtosFrame frame{.function = std::string(line.substr(0, std::min(image, kMaxNameBytes)))};

  std::size_t place = line.find(") (/", image);
  if (place == std::string_view::npos) place = line.find(") (", image);
  const std::size_t colon = line.rfind(':');
  if (place == std::string_view::npos || colon == std::string_view::npos || colon < place) return frame;
  std::uint32_t number = 0;
  const char* end = std::from_chars(line.data() + colon + 1, line.data() + line.size(), number).ptr;
  // Code that the compiler made up has line 0.
  if (number == 0 || std::string_view(end, line.data() + line.size()) != ")") return frame;
  frame.file = line.substr(place + 3, std::min(colon - place - 3, kMaxNameBytes));
  frame.line = number;
  return frame;
}

std::string_view take_atos_line(std::string_view& output) {
  const std::string_view line = output.substr(0, output.find('\n'));
  output.remove_prefix(std::min(line.size() + 1, output.size()));
  return line;
}

}  // namespace

// Each answer is a line per function, innermost first, then a blank line. The answer may itself be blank.
std::vector<AtosChain> parse_atos_output(std::string_view output) {
  std::vector<AtosChain> chains;
  while (!output.empty() && chains.size() <= kMaxAtosAddresses) {
    AtosChain chain{parse_atos_line(take_atos_line(output))};
    for (auto line = take_atos_line(output); !line.empty(); line = take_atos_line(output)) {
      if (chain.size() <= kMaxAtosDepth) chain.push_back(parse_atos_line(line));
    }
    if (chain.size() > kMaxAtosDepth || (chain.size() == 1 && chain.front().line == 0)) chain.clear();
    std::ranges::reverse(chain);
    chains.push_back(std::move(chain));
  }
  return chains;
}

std::optional<std::vector<AtosChain>> ask_atos(const std::string& tool, const std::string& path,
                                               const MachOFile& binary,
                                               std::span<const ModuleAddress> addresses) {
  // Loaded where it was linked to be, the binary's addresses are rsvp's own.
  std::vector<std::string> command{tool,
                                   "-o",
                                   path,
                                   "-arch",
                                   std::string(binary.architecture()),
                                   "-l",
                                   fmt::format("{:#x}", binary.text().begin.value),
                                   "-fullPath",
                                   "-i"};
  for (const ModuleAddress address : addresses) command.push_back(fmt::format("{:#x}", address.value));
  const auto output = output_of(command, kTimeoutForAtos);
  if (!output) return std::nullopt;
  auto chains = parse_atos_output(*output);
  if (chains.size() != addresses.size()) return std::nullopt;
  return chains;
}

}  // namespace rsvp
