/* Several functions: inlining near its thresholds, recursion, calls through pointers, switches,
 * loops to unroll and unswitch, and library calls that the code generator treats specially. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct entry { int account, day, kind, amount; char tag[8]; };
static struct entry ledger[400];
static unsigned state = 7;
static _Thread_local int lookups;

static unsigned next(void) { return state = state * 1103515245u + 12345u, state >> 16; }

static int fee(int kind, int amount) {
  switch (kind) {
  case 0: return 0;
  case 1: return amount / 100;
  case 2: return amount > 500 ? 7 : 3;
  case 3: return amount % 13;
  default: return 1;
  }
}

static int same(const struct entry *a, const struct entry *b) {
  return a->account == b->account && a->day == b->day && a->kind == b->kind;
}

int tagged(const struct entry *e, const char *tag) { return !memcmp(e->tag, tag, 8); }

static int by_amount(const void *a, const void *b) {
  return ((const struct entry *)a)->amount - ((const struct entry *)b)->amount;
}

static int odd(unsigned n);
static int even(unsigned n) { return n == 0 ? 1 : odd(n - 1); }
static int odd(unsigned n) { return n == 0 ? 0 : even(n - 1); }

static int search(int low, int high, int amount) {
  lookups++;
  if (low >= high) return low;
  int middle = (low + high) / 2;
  if (ledger[middle].amount < amount) return search(middle + 1, high, amount);
  return search(low, middle, amount);
}

unsigned checksum(const unsigned char *bytes, int count) {
  unsigned sum = 0;
  for (int i = 0; i < count; i++) {
    sum ^= bytes[i];
    for (int bit = 0; bit < 8; bit++) sum = sum & 1 ? sum >> 1 ^ 0xedb88320u : sum >> 1;
  }
  return sum;
}

static long total(int (*charge)(int, int), int net, int count) {
  long sum = 0;
  for (int i = 0; i < count; i++) {
    if (net) sum -= charge(ledger[i].kind, ledger[i].amount);
    sum += ledger[i].amount;
  }
  return sum;
}

double spread(int count) {
  double mean = 0, squares = 0;
  for (int i = 0; i < count; i++) mean += ledger[i].amount;
  mean /= count;
  for (int i = 0; i < count; i++) squares += pow(ledger[i].amount - mean, 2);
  return sqrt(squares / count) + floor(mean);
}

__attribute__((cold)) static void complain(int i) { printf("entry %d is empty\n", i); }

int main(int argc, char **argv) {
  int count = 400 / argc, twins = 0, marked = 0, weekly[28] = {0};
  for (int i = 0; i < count; i++) {
    struct entry *e = &ledger[i];
    e->account = next() % 4, e->day = next() % 28, e->kind = next() % 5, e->amount = next() % 999;
    strcpy(e->tag, even(e->day) ? "rent" : "food");
    if (!e->amount) complain(i);
  }
  qsort(ledger, count, sizeof *ledger, by_amount);
  for (int i = 1; i < count; i++) twins += same(&ledger[i - 1], &ledger[i]);
  for (int i = 0; i < count; i++) marked += tagged(&ledger[i], "rent\0\0\0");
  for (int day = 0; day < 28; day++) weekly[day] = fee(day % 5, ledger[day * 3].amount) + day;
  printf("%ld %ld %d %d %a\n", total(fee, 1, count), total(fee, argc > 1, count), twins, marked,
         spread(count));
  int place = search(0, count, 500);
  printf("%d %d %x %d\n", place, lookups, checksum((void *)weekly, sizeof weekly),
         (int)strlen(ledger[argc].tag));
  return 0;
}
