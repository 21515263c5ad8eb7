#include <assert.h>
#include <stdio.h>

#include "sum.h"

int main(int argc, char **argv) {
  unsigned char bytes[100];
  FILE *file = fopen("data/in.txt", "r");
  assert(file);
  int count = fread(bytes, 1, sizeof bytes, file);
  printf("%d %u\n", sevens(count), mix(bytes, count));
}
