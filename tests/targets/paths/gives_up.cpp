// Dies in the way that its argument names.
#undef NDEBUG
#include <cassert>
#include <stdexcept>
#include <string_view>

#include "../target.h"

FRAME void parse_level(int size) {
  if (size > 0) throw std::length_error("the level is too large");
}

FRAME void check_level(int size) {
  assert(size == 0);
}

FRAME void give_up(int size) {
  try {
    parse_level(size);
  } catch (const std::length_error&) {
    abort();
  }
}

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape): that is its purpose
  const std::string_view way = count > 1 ? arguments[1] : "";
  burn(50);
  if (way == "throw") parse_level(count);
  if (way == "assert") check_level(count);
  give_up(count);
}
