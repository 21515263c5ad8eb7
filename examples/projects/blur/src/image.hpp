#pragma once

#include <string>
#include <vector>

struct Image {
  int side;
  std::vector<float> pixels;

  explicit Image(int side);
  float &at(int row, int column) { return pixels[row * side + column]; }
  float at(int row, int column) const { return pixels[row * side + column]; }
};

Image test_picture(int side);
void save(const Image &image, const std::string &path);

// Blurs the rows of `from`, and writes them as the columns of `to`.
void blur_and_turn(const Image &from, Image &to);
