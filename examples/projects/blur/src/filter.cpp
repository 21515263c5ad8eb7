#include "image.hpp"

void blur_and_turn(const Image &from, Image &to) {
  for (int row = 0; row < from.side; row++)
    for (int column = 0; column < from.side; column++) {
      float sum = 0;
      int count = 0;
      for (int near = column - RADIUS; near <= column + RADIUS; near++)
        if (near >= 0 && near < from.side) sum += from.at(row, near), count++;
      to.at(column, row) = sum / count;
    }
}
