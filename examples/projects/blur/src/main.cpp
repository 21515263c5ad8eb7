#include <cstdio>
#include <exception>

#include "image.hpp"

int main(int argc, char **argv) {
  if (argc != 4) return std::fputs("usage: blur SIDE ROUNDS FILE\n", stderr), 2;
  try {
    Image image = test_picture(std::stoi(argv[1])), turned(image.side);
    for (int round = std::stoi(argv[2]); round > 0; round--) {
      blur_and_turn(image, turned);
      blur_and_turn(turned, image);
    }
    std::printf("centre %.4f\n", image.at(image.side / 2, image.side / 2));
    save(image, argv[3]);
  } catch (const std::exception &error) {
    return std::fprintf(stderr, "%s\n", error.what()), 1;
  }
}
