#include <string.h>

#include "search.h"

static int least(int a, int b) { return a < b ? a : b; }

/* Insertions, deletions, changes and swaps of neighbours each cost 1. */
int distance(const char *a, const char *b) {
  int rows = strlen(a), columns = strlen(b), cost[LONGEST + 1][LONGEST + 1];
  for (int i = 0; i <= rows; i++) cost[i][0] = i;
  for (int j = 0; j <= columns; j++) cost[0][j] = j;
  for (int i = 1; i <= rows; i++)
    for (int j = 1; j <= columns; j++) {
      int gap = least(cost[i - 1][j], cost[i][j - 1]) + 1;
      cost[i][j] = least(gap, cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        cost[i][j] = least(cost[i][j], cost[i - 2][j - 2] + 1);
    }
  return cost[rows][columns];
}
