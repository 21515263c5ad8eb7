/* Conway's Game of Life on a torus. Prints the population and a checksum of the final board.
 *
 *     phasewright tune examples/life.c --args 40
 */
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 128 };

struct board {
  int side;
  unsigned char *cells;
};

static int cell(const struct board *board, int row, int column) {
  int last = board->side - 1;
  return board->cells[(row & last) * board->side + (column & last)];
}

void step(const struct board *now, struct board *next) {
  for (int row = 0; row < now->side; row++)
    for (int column = 0; column < now->side; column++) {
      int around = 0;
      for (int down = -1; down <= 1; down++)
        for (int right = -1; right <= 1; right++)
          if (down || right) around += cell(now, row + down, column + right);
      int lives = around == 3 || (around == 2 && cell(now, row, column));
      next->cells[row * next->side + column] = lives;
    }
}

int main(int argc, char **argv) {
  int generations = argc > 1 ? atoi(argv[1]) : 40;
  struct board boards[2] = {{SIDE, malloc(SIDE * SIDE)}, {SIDE, malloc(SIDE * SIDE)}};
  unsigned state = 2024, checksum = 0, population = 0;
  for (int i = 0; i < SIDE * SIDE; i++) {
    state = state * 1664525 + 1013904223;
    boards[0].cells[i] = state >> 30 == 0;
  }
  for (int generation = 0; generation < generations; generation++)
    step(&boards[generation % 2], &boards[1 - generation % 2]);
  for (int i = 0; i < SIDE * SIDE; i++) {
    population += boards[generations % 2].cells[i];
    checksum = checksum * 31 + boards[generations % 2].cells[i];
  }
  printf("%u alive, checksum %08x\n", population, checksum);
  return 0;
}
