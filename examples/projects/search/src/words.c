#include <ctype.h>
#include <stdio.h>

#include "search.h"

int read_words(const char *path, struct words *words) {
  FILE *file = fopen(path, "r");
  if (!file) return 0;
  for (int c, length = 0; words->count < MOST_WORDS && (c = getc(file)) != EOF;) {
    if (isalpha(c) && length < LONGEST) {
      words->text[words->count][length++] = tolower(c);
    } else if (length) {
      words->count++;
      length = 0;
    }
  }
  fclose(file);
  return words->count;
}
