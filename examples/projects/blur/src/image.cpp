#include "image.hpp"

#include <cstdio>
#include <stdexcept>

Image::Image(int side) : side(side) {
  if (side < 16 || side > 8192) throw std::range_error("a side has 16 to 8192 pixels");
  pixels.resize(side * side);
}

Image test_picture(int side) {
  Image image(side);
  for (int row = 0; row < side; row++)
    for (int column = 0; column < side; column++) image.at(row, column) = (row ^ column) % 256;
  return image;
}

void save(const Image &image, const std::string &path) {
  std::vector<unsigned char> bytes(image.pixels.begin(), image.pixels.end());
  std::FILE *file = std::fopen(path.c_str(), "wb");
  if (!file) throw std::runtime_error("cannot write " + path);
  std::fprintf(file, "P5 %d %d 255\n", image.side, image.side);
  std::fwrite(bytes.data(), 1, bytes.size(), file);
  std::fclose(file);
}
