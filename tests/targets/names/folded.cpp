// Functions with the same code, for a linker to fold into one.
#define APART __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))

volatile int sink;

INLINED void read_step() {
  sink = sink + 1;
}
INLINED void write_step() {
  sink = sink + 1;
}

extern "C" {
APART void load() {
  read_step();
}
APART void load_all() {
  write_step();
}

APART void only() {
  sink = 2;
}
void weak_name() __attribute__((weak, alias("only")));
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): as libc names its aliases
void __inner_name() __attribute__((alias("only")));
}

namespace game {
template <class Item>
APART void clear(Item* item) {
  *item = 0;
  read_step();
}
template void clear(int*);
template void clear(unsigned*);

void left() {
  sink = 3;
}
void right() {
  sink = 3;
}
APART void turn() {
  right();
  sink = 4;
}
}  // namespace game

int main() {}
