// C++ functions that have no linkage name in gcc's debug data, or several symbols.
#include "mark.h"

namespace geometry {
namespace {

struct Hidden {
  __attribute__((always_inline)) static int method(int value) {
    MARK(method);
    return value + 1;
  }
};

}  // namespace

struct Shape {
  __attribute__((always_inline, used)) Shape() { MARK(constructor); }
};

template <class Number>
NOT_INLINED Number area(Number side) {
  const Shape shape;
  const auto twice = [](Number value) __attribute__((always_inline)) {
    MARK(lambda);
    return value * 2;
  };
  return twice(side) + Hidden::method(side);
}

}  // namespace geometry

int main(int count, char** /*arguments*/) {
  return geometry::area(count);
}
