/* Branching and recursion: count the ways to place queens, and the walks of a knight. */
#include <stdio.h>
#include <stdlib.h>

enum { QUEENS = 9, SIDE = 5, STEPS = 10 };

static int safe(const int *columns, int row, int column) {
  for (int above = 0; above < row; above++)
    if (columns[above] == column || abs(columns[above] - column) == row - above) return 0;
  return 1;
}

static int placings(int *columns, int row) {
  if (row == QUEENS) return 1;
  int count = 0;
  for (int column = 0; column < QUEENS; column++)
    if (safe(columns, row, column)) {
      columns[row] = column;
      count += placings(columns, row + 1);
    }
  return count;
}

static int walks(char visited[SIDE][SIDE], int x, int y, int steps) {
  static const int dx[] = {1, 2, 2, 1, -1, -2, -2, -1}, dy[] = {2, 1, -1, -2, -2, -1, 1, 2};
  if (x < 0 || y < 0 || x >= SIDE || y >= SIDE || visited[x][y]) return 0;
  if (!steps) return 1;
  int count = 0;
  visited[x][y] = 1;
  for (int move = 0; move < 8; move++)
    count += walks(visited, x + dx[move], y + dy[move], steps - 1);
  visited[x][y] = 0;
  return count;
}

int main(void) {
  int columns[QUEENS];
  char visited[SIDE][SIDE] = {{0}};
  printf("%d\n", placings(columns, 0));
  printf("%d\n", walks(visited, 0, 0, STEPS) + walks(visited, 2, 2, STEPS));
  return 0;
}
