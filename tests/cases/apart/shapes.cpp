// Inline functions, virtual calls, exceptions and guarded statics, compiled apart.
#include <cstdio>
#include <map>
#include <stdexcept>
#include <string>

struct Shape {
  virtual ~Shape() { std::puts("gone"); }
  virtual int area(int scale) const { return scale; }
};
struct Square : Shape {
  int area(int scale) const override {
    if (scale > 3) throw std::out_of_range("too large: " + std::to_string(scale));
    return scale * scale;
  }
};

__attribute__((noinline)) inline int &tally(const std::string &name) {
  static std::map<std::string, int> tallies{{"start", 1}};
  return tallies[name];
}
static int early = tally("early") = 9;

__attribute__((noinline)) int total(const Shape &shape, int most) {
  Shape inner;
  for (int scale = 0; scale < most; scale++) tally("sum") += shape.area(scale) + inner.area(early);
  return tally("sum");
}

int main(int argc, char **) {
  try {
    std::printf("%d\n", total(Square(), argc + 2));
    total(Square(), argc + 9);
  } catch (const std::exception &error) {
    std::printf("%s %d\n", error.what(), tally("sum"));
  }
}
