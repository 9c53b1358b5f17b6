#pragma once

#include <nlohmann/json.hpp>

#include <string>
#include <vector>

#include "system/support/child.h"

namespace rsvp::test {

// A headless Chromium with one tab, driven through the DevTools protocol on a pipe. Failures throw.
class Browser {
 public:
  static bool is_installed();

  Browser();
  Browser(const Browser&) = delete;
  Browser& operator=(const Browser&) = delete;
  ~Browser();

  // Writes the page to a file, loads that, and returns its URL.
  std::string open(const std::string& page);
  void resize(int width);
  void emulate_medium(const std::string& medium);  // "screen" or "print"
  void disable_scripts();
  // Returns the path of a PDF file.
  std::string print_on_a4();

  // In the expression, all(selector) is an array of elements, and flame(label) a frame of the flame graph.
  nlohmann::json evaluate(const std::string& expression);
  // As it is rendered, so without what is hidden.
  std::string text(const std::string& selector);

  // Each takes an expression for an element.
  void point_at(const std::string& element);
  void click(const std::string& element);
  void press(const std::string& key);
  void type(const std::string& text);

  const std::vector<std::string>& requests() const { return requests_; }
  // Exceptions, and what the security policy has refused.
  const std::vector<std::string>& errors() const { return errors_; }

 private:
  nlohmann::json call(const std::string& method, const nlohmann::json& parameters = nlohmann::json::object());
  void read_messages();

  Scratch scratch_;
  Child chromium_;
  std::string session_;
  std::size_t bytes_read_ = 0;
  int last_call_ = 0;
  int loads_ = 0;
  nlohmann::json reply_;
  nlohmann::json pointer_;
  std::vector<std::string> requests_;
  std::vector<std::string> errors_;
};

}  // namespace rsvp::test
