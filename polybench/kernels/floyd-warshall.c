/* Replace the edge lengths of a directed graph by the lengths of its shortest paths. */
static int min(int a, int b) { return a < b ? a : b; }

void kernel_floyd_warshall(int distance[N][N]) {
  for (int k = 0; k < N; k++)
    for (int i = 0; i < N; i++)
      for (int j = 0; j < N; j++)
        distance[i][j] = min(distance[i][j], distance[i][k] + distance[k][j]);
}
