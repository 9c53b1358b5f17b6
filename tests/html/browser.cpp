#include "html/browser.h"

#include <fstream>
#include <stdexcept>

namespace rsvp::test {
namespace {

using nlohmann::json;

// The protocol is spoken on descriptors 3 and 4.
constexpr auto kStartChromium =
    "exec chromium --headless --no-sandbox --disable-gpu --disable-quic --no-first-run "
    "--disable-background-networking --disable-component-update --disable-sync "
    "--user-data-dir=\"$HOME/profile\" --remote-debugging-pipe about:blank 3<&0 4>&1 </dev/null >&2";

constexpr auto kHelpers =
    "const all = (selector) => [...document.querySelectorAll(selector)];"
    "const flame = (label) => all('.flames > div').find((frame) => frame.textContent === label);";

}  // namespace

bool Browser::is_installed() {
  return Child({"sh", "-c", "command -v chromium"}).wait() == 0;
}

Browser::Browser()
    : chromium_({"sh", "-c", kStartChromium},
                {.environment = {{"HOME", scratch_.path()}, {"TMPDIR", scratch_.path()}}}) {
  const json tab = call("Target.createTarget", {{"url", "about:blank"}}).at("targetId");
  session_ = call("Target.attachToTarget", {{"targetId", tab}, {"flatten", true}}).at("sessionId");
  for (const std::string domain : {"Page", "Runtime", "Log", "Network"}) call(domain + ".enable");
  resize(1280);
}

// Its helper processes must have stopped writing before the profile is removed.
Browser::~Browser() {
  chromium_.close_input();
  chromium_.wait();
}

void Browser::read_messages() {
  const std::string output = chromium_.output();
  for (std::size_t end = output.find('\0', bytes_read_); end != std::string::npos;
       end = output.find('\0', bytes_read_)) {
    const json message = json::parse(output.substr(bytes_read_, end - bytes_read_));
    bytes_read_ = end + 1;
    const std::string event = message.value("method", "");
    if (event.empty()) reply_ = message;
    if (event == "Page.loadEventFired") ++loads_;
    if (event == "Network.requestWillBeSent") requests_.push_back(message["params"]["request"]["url"]);
    if (event == "Runtime.exceptionThrown" || event == "Log.entryAdded") errors_.push_back(message.dump());
  }
}

json Browser::call(const std::string& method, const json& parameters) {
  json message{{"id", ++last_call_}, {"method", method}, {"params", parameters}};
  if (!session_.empty()) message["sessionId"] = session_;
  chromium_.send(message.dump() + '\0');
  const bool is_answered = eventually([this] {
    read_messages();
    return reply_["id"] == last_call_;
  });
  if (!is_answered) throw std::runtime_error("no answer to " + method + "; " + chromium_.errors());
  if (reply_.contains("error") || reply_["result"].contains("exceptionDetails"))
    throw std::runtime_error(message.dump() + " failed: " + reply_.dump());
  return reply_["result"];
}

std::string Browser::open(const std::string& page) {
  const std::string path = scratch_ / (std::to_string(last_call_) + ".html");
  std::ofstream(path) << page;
  const int loads = loads_;
  call("Page.navigate", {{"url", "file://" + path}});
  const bool has_loaded = eventually([&] {
    read_messages();
    return loads_ > loads;
  });
  if (!has_loaded) throw std::runtime_error("the page did not load");
  return "file://" + path;
}

void Browser::resize(int width) {
  call("Emulation.setDeviceMetricsOverride",
       {{"width", width}, {"height", 900}, {"deviceScaleFactor", 1}, {"mobile", false}});
}

void Browser::emulate_medium(const std::string& medium) {
  call("Emulation.setEmulatedMedia", {{"media", medium}});
}

std::string Browser::print_on_a4() {
  const json inches{{"paperWidth", 8.27}, {"paperHeight", 11.69}};
  const std::string path = scratch_ / "printed.pdf";
  std::ofstream(path + ".base64") << call("Page.printToPDF", inches).at("data").get<std::string>();
  if (Child({"sh", "-c", R"(base64 -d <"$0.base64" >"$0")", path}).wait() != 0)
    throw std::runtime_error("the PDF could not be decoded");
  return path;
}

void Browser::disable_scripts() {
  call("Emulation.setScriptExecutionDisabled", {{"value", true}});
}

json Browser::evaluate(const std::string& expression) {
  const json parameters{{"expression", std::string("{") + kHelpers + expression + "}"},
                        {"returnByValue", true},
                        {"awaitPromise", true}};
  return call("Runtime.evaluate", parameters)["result"]["value"];
}

std::string Browser::text(const std::string& selector) {
  return evaluate("all(`" + selector +
                  "`).filter((e) => e.checkVisibility()).map((e) => e.innerText).join('|')");
}

void Browser::point_at(const std::string& element) {
  // Scrolling takes effect with the next frame, and draws the flames anew.
  evaluate(element +
           ".scrollIntoView({block: 'center'});"
           "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))");
  pointer_ = evaluate("const box = " + element +
                      ".getBoundingClientRect();"
                      "({type: 'mouseMoved', x: box.x + box.width / 2, y: box.y + box.height / 2})");
  call("Input.dispatchMouseEvent", pointer_);
}

void Browser::click(const std::string& element) {
  point_at(element);
  for (const char* type : {"mousePressed", "mouseReleased"}) {
    pointer_.update({{"type", type}, {"button", "left"}, {"clickCount", 1}});
    call("Input.dispatchMouseEvent", pointer_);
  }
}

void Browser::press(const std::string& key) {
  for (const char* type : {"keyDown", "keyUp"})
    call("Input.dispatchKeyEvent", {{"type", type}, {"key", key}});
}

void Browser::type(const std::string& text) {
  call("Input.insertText", {{"text", text}});
}

}  // namespace rsvp::test
