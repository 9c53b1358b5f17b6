#include "formats/html/markup.h"

#include "base/text.h"

namespace rsvp::html {

std::string escaped(std::string_view text) {
  std::string result;
  for (const char character : printable(text)) {
    switch (character) {
      case '&':
        result += "&amp;";
        break;
      case '<':
        result += "&lt;";
        break;
      case '>':
        result += "&gt;";
        break;
      case '"':
        result += "&quot;";
        break;
      case '\'':
        result += "&#39;";
        break;
      default:
        result += character;
    }
  }
  return result;
}

Markup Markup::data(std::string_view json) {
  Markup element("<script type='application/json'>");
  // Only a '<' can end the element or open a comment in it, and JSON has one only inside a string.
  for (const char& character : json)
    element.source_ += character == '<' ? std::string_view("\\u003c") : std::string_view(&character, 1);
  element.add("</script>\n");
  return element;
}

}  // namespace rsvp::html
