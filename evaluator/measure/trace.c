/* Linked into an instrumented program. It follows the first thread, in fixed memory, and adds its
 * counts to its notes at exit. instruments.py describes the table, and dynamic.py reads the counts.
 */
#define _DEFAULT_SOURCE
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
  /* It analyses this many instructions, then a burst whenever the run has grown by an eighth. */
  WHOLE = 1 << 23,
  BURST = 1 << 17,
  NONE = -1,
  WINDOWS = 4, /* of 32, 64, 128 and 256 instructions */
  DISTANCES = 7,
  STRIDES = 7,
  BUCKETS = 20,
  LONGEST_HISTORY = 12,
  /* Tables that wrap around. */
  STORES = 1 << 12,
  RECENT_BLOCKS = 1 << (BUCKETS - 1),
  BLOCKS = 1 << 27,
  PAGES = 1 << 24,
  ACCESSES = 1 << 16,
  BRANCHES = 1 << 10,
  PENDING = 1 << 16,
  LONGEST_TOUCH = 1 << 24,
  DEEPEST_STACK = 1 << 26,
};

extern const int32_t phasewright_table[];

/* Which instruction made it, counted from 1, and in which cycle for each window. */
struct value {
  uint32_t maker, ready[WINDOWS];
};

static _Thread_local int followed;
static const char *notes;
static pid_t process;
static uint64_t *runs, executed, burst_start, burst_end = WHOLE;
static uint32_t analysed, analysed_before_burst;
static struct value *values, *arriving;
static struct touch {
  uint64_t address, size;
} pending[PENDING];
static uint32_t touched;

static struct {
  uint64_t made, read, near[DISTANCES], blocks, pages, reuse[BUCKETS + 1];
  uint64_t strides[4][STRIDES + 1]; /* local reads, local writes, global reads, global writes */
  uint64_t branches, taken, repeats, changes, missed[4][3];
} count;

/* The system puts each area of memory at a random place, and the stack even within a block. That
 * would change the features from run to run, so addresses count from a landmark in their area. */

enum area { STACK, EXECUTABLE, HEAP, MAPPED, AREAS };
static uintptr_t landmarks[AREAS];
extern char __executable_start[], _end[];

static uintptr_t page_of(const void *address) { return (uintptr_t)address / 4096 * 4096; }

static enum area area_of(uintptr_t address) {
  /* main's frame may begin a little above the constructor's. */
  if (landmarks[STACK] + 4096 - address < DEEPEST_STACK) return STACK;
  if (address >= (uintptr_t)__executable_start && address < (uintptr_t)_end) return EXECUTABLE;
  return address < (uintptr_t)sbrk(0) ? HEAP : MAPPED;
}

static uint64_t settled(uintptr_t address) {
  /* The lower bits keep the areas apart in the tables that wrap around, too. */
  const uint64_t apart = (1ull << 48) + (1ull << 31) + (1ull << 23);
  enum area area = area_of(address);
  return (area + 1) * apart + address - landmarks[area];
}

/* Parallelism: an instruction takes one cycle, and enters when the one a window ago has left. */

static uint32_t left_at[256][WINDOWS], cycles[WINDOWS];
static struct store {
  uint64_t address;
  struct value value;
} stores[STORES];

static void wait_for(struct value *own, const struct value *other) {
  for (int w = 0; w < WINDOWS; w++)
    if (other->ready[w] > own->ready[w]) own->ready[w] = other->ready[w];
}

static void execute(struct value *own) {
  for (int w = 0; w < WINDOWS; w++) {
    uint32_t room = left_at[(own->maker - (32u << w)) % 256][w];
    own->ready[w] = (room > own->ready[w] ? room : own->ready[w]) + 1;
    if (own->ready[w] > cycles[w]) cycles[w] = own->ready[w];
    left_at[own->maker % 256][w] = cycles[w];
  }
}

static struct store *last_store(uint64_t address) {
  return &stores[(address * 0x9e3779b97f4a7c15u) >> 52];
}

/* Footprint, reuse and strides. */

static int first_time(uint8_t *bits, uint64_t place) {
  int fresh = !(bits[place / 8] >> place % 8 & 1);
  bits[place / 8] |= 1 << place % 8;
  return fresh;
}

static void cover(struct touch at) {
  static uint8_t blocks[BLOCKS / 8], pages[PAGES / 8];
  uint64_t end = at.address + (at.size < LONGEST_TOUCH ? at.size : LONGEST_TOUCH);
  for (uint64_t block = at.address / 64; at.size && block * 64 < end; block++)
    if (first_time(blocks, block % BLOCKS)) {
      count.blocks++;
      count.pages += first_time(pages, block / 64 % PAGES);
    }
}

/* The blocks that were read, the latest first. Bucket 0 has one, and bucket b the next 2^(b-1). */
static struct recent {
  uint64_t block;
  struct recent *newer, *older;
  int bucket;
} recents[RECENT_BLOCKS], *newest, *oldest_in[BUCKETS];

static void reuse(uint64_t block) {
  static uint32_t listed;
  struct recent *own = &recents[block % RECENT_BLOCKS];
  int known = own->block != 0;
  int bucket = known ? own->bucket : listed ? 32 - __builtin_clz(listed) : 0;
  count.reuse[own->block == block + 1 ? bucket : BUCKETS]++;
  own->block = block + 1;
  if (own == newest) return;
  if (known) {
    if (oldest_in[bucket] == own) oldest_in[bucket] = own->newer;
    own->newer->older = own->older;
    if (own->older) own->older->newer = own->newer;
  } else {
    listed++;
  }
  own->older = newest;
  if (newest) newest->newer = own;
  newest = own;
  for (int b = 0; b < bucket; b++) {
    struct recent *pushed = oldest_in[b];
    oldest_in[b] = pushed->newer;
    pushed->bucket = b + 1;
    if (!oldest_in[b + 1]) oldest_in[b + 1] = pushed;
  }
  own->bucket = 0;
  oldest_in[0] = own;
}

static void stride(uint64_t *counts, uint64_t *last, uint64_t address) {
  static const uint64_t most[STRIDES] = {0, 8, 64, 512, 4096, 32768, 262144};
  uint64_t length = address > *last ? address - *last : *last - address;
  int bucket = 0;
  while (bucket < STRIDES && length > most[bucket]) bucket++;
  counts[bucket] += *last != 0;
  *last = address;
}

static void access_memory(uint64_t address, int writes, uint32_t position) {
  static uint64_t local[2][ACCESSES], global[2];
  stride(count.strides[writes], &local[writes][position % ACCESSES], address);
  stride(count.strides[2 + writes], &global[writes], address);
  if (!writes) reuse(address / 64);
}

/* Branches. Prediction by partial match goes by the longest history that leans either way. */

typedef int8_t leanings[2 << LONGEST_HISTORY];

static void predict(uint64_t *missed, int8_t *leaning, uint32_t history, int taken) {
  int guess = 0;
  for (int length = 0; length <= LONGEST_HISTORY; length++) {
    int8_t *own = &leaning[(1 << length) + (history & ((1 << length) - 1))];
    if (*own) guess = *own > 0;
    if (length && length % 4 == 0) missed[length / 4 - 1] += guess != taken;
    if (*own != (taken ? 127 : -127)) *own += taken ? 1 : -1;
  }
}

static void branch(uint32_t segment, int taken) {
  static leanings shared[2];
  static uint32_t global;
  static struct {
    uint32_t history, seen;
    leanings own[2];
  } all[BRANCHES], *b;
  b = &all[segment % BRANCHES];
  count.branches++;
  count.taken += taken;
  count.repeats += b->seen;
  count.changes += b->seen && (int)(b->history & 1) != taken;
  predict(count.missed[0], shared[0], global, taken);
  predict(count.missed[1], shared[1], b->history, taken);
  predict(count.missed[2], b->own[0], global, taken);
  predict(count.missed[3], b->own[1], b->history, taken);
  global = global << 1 | taken;
  b->history = b->history << 1 | taken;
  b->seen = 1;
}

/* Following the program. */

static const int32_t *enter_block(const int32_t *at, int phis, int32_t from) {
  const int32_t *phi = at;
  for (int p = 0; p < phis; p++, at += 2 + 2 * at[1]) {
    arriving[p] = (struct value){0};
    for (const int32_t *way = at + 2; way < at + 2 + 2 * at[1]; way += 2)
      if (way[0] == from && way[1] != NONE) arriving[p] = values[way[1]];
  }
  for (int p = 0; p < phis; p++, phi += 2 + 2 * phi[1]) values[phi[0]] = arriving[p];
  return at;
}

static void analyse(int32_t segment, const int32_t *record) {
  static int32_t last_segment, last_block = NONE, if_taken = NONE;
  static uint64_t expected;
  if (executed != expected) { /* a burst begins, and knows nothing of what came before */
    last_block = if_taken = NONE;
    analysed_before_burst = analysed;
  }
  if (if_taken != NONE) branch(last_segment, record[0] == if_taken);
  const int32_t *at = enter_block(record + 5, record[3], last_block);
  const struct touch *touch = pending;
  for (int i = 0; i < record[4]; i++, at += 4 + at[3]) {
    struct value own = {++analysed, {0}};
    for (const int32_t *operand = at + 4; operand < at + 4 + at[3]; operand++) {
      const struct value *source = &values[*operand];
      if (source->maker <= analysed_before_burst) continue;
      uint32_t distance = own.maker - source->maker;
      count.read++;
      if (distance <= 64) count.near[distance == 1 ? 0 : 32 - __builtin_clz(distance - 1)]++;
      wait_for(&own, source);
    }
    if (at[1]) {
      const struct store *store = last_store(touch->address);
      if (store->address == touch->address) wait_for(&own, &store->value);
      access_memory(touch++->address, 0, record[1] + i);
    }
    execute(&own);
    if (at[2]) {
      *last_store(touch->address) = (struct store){touch->address, own};
      access_memory(touch++->address, 1, record[1] + i);
    }
    if (touch > pending + PENDING - 2) touch = pending;
    if (at[0] != NONE) values[at[0]] = own;
    count.made += at[0] != NONE;
  }
  last_segment = segment, last_block = record[0], if_taken = record[2];
  expected = executed + record[4];
}

void phasewright_touch(uint64_t address, uint64_t size) {
  if (!followed) return;
  cover(pending[touched++ % PENDING] = (struct touch){settled(address), size});
}

void phasewright_step(int32_t segment) {
  if (!followed) return;
  const int32_t *record = phasewright_table + phasewright_table[2 + segment];
  if (executed >= burst_end) {
    burst_start = executed + executed / 8;
    burst_end = burst_start + BURST;
  }
  if (executed >= burst_start) analyse(segment, record);
  runs[segment]++;
  executed += record[4];
  touched = 0;
}

static void print(FILE *file, const char *name, const uint64_t *numbers, size_t bytes) {
  fputs(name, file);
  for (size_t i = 0; i < bytes / sizeof *numbers; i++)
    fprintf(file, " %llu", (unsigned long long)numbers[i]);
  fputc('\n', file);
}

__attribute__((constructor(101))) static void begin(void) {
  notes = getenv("PHASEWRIGHT_NOTES");
  process = getpid();
  landmarks[STACK] = (uintptr_t)__builtin_frame_address(0);
  landmarks[EXECUTABLE] = page_of(__executable_start);
  landmarks[HEAP] = page_of(sbrk(0));
  landmarks[MAPPED] = page_of(&followed);
  runs = calloc(phasewright_table[1] + 1, sizeof *runs);
  values = calloc(phasewright_table[0] + 1, sizeof *values);
  arriving = calloc(phasewright_table[0] + 1, sizeof *arriving);
  followed = notes && runs && values && arriving;
}

__attribute__((destructor(101))) static void end(void) {
  FILE *file = getpid() == process && notes && runs ? fopen(notes, "w") : NULL;
  if (!file) return;
  followed = 0;
  uint64_t pace[] = {analysed, cycles[0], cycles[1], cycles[2], cycles[3]};
  print(file, "runs", runs, phasewright_table[1] * sizeof *runs);
  print(file, "pace", pace, sizeof pace);
#define PRINT(name) print(file, #name, (const uint64_t *)&count.name, sizeof count.name)
  PRINT(made), PRINT(read), PRINT(near), PRINT(blocks), PRINT(pages), PRINT(reuse), PRINT(strides);
  PRINT(branches), PRINT(taken), PRINT(repeats), PRINT(changes), PRINT(missed);
  fclose(file);
}
