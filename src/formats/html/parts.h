#pragma once

#include <string>
#include <string_view>

#include "formats/html/markup.h"
#include "formats/report_wording.h"

// Small pieces that several sections use. A `style` is a class in the style sheets.
namespace rsvp::html {

std::string short_name(std::string_view name);
std::string short_full_name(const Function& function);
// Unnamed code is marked.
Markup function_name(const Snapshot& snapshot, FunctionId function);

// "samples" or "faults".
std::string count_heading(const Report& report);
// "16.7 ms".
std::string length_text(Duration length);
// "grown", "shrunk" or "noise".
std::string_view style_of(const Change& change);

Markup bar(double share, std::string_view style = "");
// A percentage with its bar.
Markup share_with_bar(double share, std::string_view style = "");
// A large figure, for a <dl class='tiles'>.
Markup tile(std::string_view label, std::string_view value, std::string_view detail,
            std::string_view style = "");
Markup key(std::string_view style, std::string_view meaning);
Markup note(std::string_view text);
// Nothing if all are listed.
Markup left_out(std::size_t all, std::size_t listed, std::string_view noun);

// The innermost call first.
Markup stack_list(const Snapshot& snapshot, StackId stack, std::size_t most);

}  // namespace rsvp::html
