/* String work: change case, count the words in a hash table, and match wildcards against them. */
#include <stdio.h>

enum { LENGTH = 200000, SLOTS = 1 << 14, LONGEST = 15 };

static char text[LENGTH + 1];
static struct slot {
  char word[LONGEST + 1];
  int count;
} slots[SLOTS];

static void lower(char *to, const char *from, int length) {
  for (int i = 0; i < length; i++)
    to[i] = from[i] >= 'A' && from[i] <= 'Z' ? from[i] + 32 : from[i];
}

static int same(const char *a, const char *b) {
  while (*a && *a == *b) a++, b++;
  return *a == *b;
}

static void count(const char *word) {
  unsigned hash = 0;
  for (const char *at = word; *at; at++) hash = hash * 131 + *at;
  while (slots[hash % SLOTS].count && !same(slots[hash % SLOTS].word, word)) hash++;
  struct slot *slot = &slots[hash % SLOTS];
  if (!slot->count++)
    for (int i = 0; word[i]; i++) slot->word[i] = word[i];
}

static int matches(const char *pattern, const char *word) {
  if (*pattern == '*') return matches(pattern + 1, word) || (*word && matches(pattern, word + 1));
  if (!*pattern || !*word) return *pattern == *word;
  return (*pattern == '?' || *pattern == *word) && matches(pattern + 1, word + 1);
}

int main(void) {
  static const char *const patterns[] = {"*e*a*", "t?*n", "*o?i", "*"};
  unsigned state = 11, sum = 0;
  for (int i = 0, run = 0; i < LENGTH; i++) {
    state = state * 69069 + 1;
    run = run == 4 || state >> 29 == 0 ? 0 : run + 1;
    text[i] = run ? "etaoinEtAsrhTeOl"[state >> 20 & 15] : ' ';
  }
  lower(text, text, LENGTH);
  for (const char *at = text; *at;) {
    char word[LONGEST + 1];
    int length = 0;
    while (*at && *at != ' ' && length < LONGEST) word[length++] = *at++;
    word[length] = 0;
    if (length) count(word);
    while (*at == ' ') at++;
  }
  for (int p = 0; p < 4; p++)
    for (int i = 0; i < SLOTS; i++)
      sum = sum * 3 + slots[i].count * matches(patterns[p], slots[i].word);
  printf("%u\n", sum);
  return 0;
}
