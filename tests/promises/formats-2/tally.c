#include <stdio.h>

static int squares[64], cubes[64];

int main(int argc, char **argv) {
  unsigned total = 0;
  for (int round = 0; round < 40000 * argc; round++) {
    for (int i = 0; i < 64; i++) squares[i] = i * i + round;
    for (int i = 0; i < 64; i++) cubes[i] = squares[i] * i;
    for (int i = 0; i < 64; i++) total = cubes[i] % 3 ? total + cubes[i] : total ^ squares[i];
  }
  printf("%u\n", total);
}
