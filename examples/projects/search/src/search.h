#ifndef SEARCH_H
#define SEARCH_H

enum { LONGEST = 31, MOST_WORDS = 4096 };

struct words {
  int count;
  char text[MOST_WORDS][LONGEST + 1];
};

int read_words(const char *path, struct words *words);
int distance(const char *a, const char *b);
int soundex(const char *word);

#endif
