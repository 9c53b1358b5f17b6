// A worker throws, and nothing catches it.
#include <stdexcept>
#include <thread>

#include "../target.h"

FRAME static void parse_level() {
  throw std::runtime_error("no such level");
}

int main() {
  meet_test();
  std::thread(parse_level).join();
}
