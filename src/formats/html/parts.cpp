#include "formats/html/parts.h"

#include <algorithm>

#include "analysis/wording/wording.h"
#include "base/text.h"

namespace rsvp::html {
namespace {

constexpr std::size_t kNameLength = 100;
constexpr std::size_t kFullNameLength = 400;

}  // namespace

std::string short_name(std::string_view name) {
  return keep_end(name, kNameLength);
}

std::string short_full_name(const Function& function) {
  return keep_start(function.full_name, kFullNameLength);
}

Markup function_name(const Snapshot& snapshot, FunctionId function) {
  return Markup("<span class='name{}'>{}</span>", snapshot[function].unnamed ? " unnamed" : "",
                short_name(snapshot[function].name));
}

std::string count_heading(const Report& report) {
  return fmt::format("{}s", report.query.measure().short_noun);
}

std::string length_text(Duration length) {
  return milliseconds_text(length) + " ms";
}

std::string_view style_of(const Change& change) {
  if (change.is_noise) return "noise";
  return change.difference() > 0 ? "grown" : "shrunk";
}

Markup bar(double share, std::string_view style) {
  return Markup("<svg class='bar {}'><rect width='{:.1f}%' height='100%'/></svg>", style,
                std::clamp(share, 0.0, 1.0) * 100);
}

Markup share_with_bar(double share, std::string_view style) {
  return Markup("<span class='share'><span>{}</span>{}</span>", percent_text(share), bar(share, style));
}

Markup tile(std::string_view label, std::string_view value, std::string_view detail, std::string_view style) {
  return Markup("<div class='{}'><dt>{}</dt><dd><b>{}</b>{}</dd></div>\n", style, label, value, detail);
}

Markup key(std::string_view style, std::string_view meaning) {
  return Markup("<span class='key {}'>{}</span>", style, meaning);
}

Markup note(std::string_view text) {
  return Markup("<p class='note'>{}</p>\n", text);
}

Markup left_out(std::size_t all, std::size_t listed, std::string_view noun) {
  if (all <= listed) return {};
  return note(
      fmt::format("This page leaves out {}. The JSON report has them all.", counted(all - listed, noun)));
}

Markup stack_list(const Snapshot& snapshot, StackId stack, std::size_t most) {
  const std::vector<PlacedCall> calls = placed_calls(snapshot, stack, most + 1);
  Markup rows;
  for (const PlacedCall& call : at_most(most, calls))
    rows.add("<li>{} <i>{}</i>", function_name(snapshot, call.function), short_name(call.place));
  if (calls.size() > most) rows.add("<li><i>and its outer callers</i>");
  if (calls.empty()) rows.add("<li><i>No stack was taken.</i>");
  return Markup("<ol class='stack'>{}</ol>\n", rows);
}

}  // namespace rsvp::html
