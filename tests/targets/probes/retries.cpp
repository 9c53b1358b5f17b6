// Two of eight calls throw, and the catch block leads back to where a call returns to.
#include <stdexcept>

#include "../target.h"

FRAME void attempt(int number) {
  usleep(1000);
  if (number % 4 == 1) throw std::runtime_error("refused");
}

FRAME void relay(int number) {
  churn(1);
  attempt(number);  // a tail call, so only the caller shows the end
}

int main() {
  for (int i = 0; i < 8; ++i) {
    try {
      relay(i);
    } catch (const std::runtime_error&) {
      usleep(1000);
    }
  }
}
