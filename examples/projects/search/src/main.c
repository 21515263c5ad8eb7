#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "search.h"

static struct words words;

/* Of two words that are equally far, one that sounds alike is the closer. */
static int closest(const char *query, int first) {
  int best = 0, least = 1000, sound = soundex(query);
  for (int step = 0; step < words.count; step++) {
    int at = (first + step) % words.count;
    int cost = 2 * distance(query, words.text[at]) + (soundex(words.text[at]) != sound);
    if (cost < least) best = at, least = cost;
  }
  return best;
}

int main(int argc, char **argv) {
  if (argc < 4 || !read_words(argv[1], &words)) {
    fprintf(stderr, "usage: search TEXT ROUNDS WORD...\n");
    return 2;
  }
  for (int i = 3; i < argc && strlen(argv[i]) <= LONGEST; i++) {
    long places = 0;
    for (int round = 0; round < atoi(argv[2]); round++) places += closest(argv[i], round);
    printf("%s: %s (%ld)\n", argv[i], words.text[closest(argv[i], 0)], places);
  }
  printf("took %ld us\n", (long)clock());
  return 0;
}
