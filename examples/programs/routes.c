/* Pointer chasing: shortest paths over linked edges, with a binary heap. */
#include <stdio.h>

enum { PLACES = 2000, EDGES = 6 * PLACES, SOURCES = 12, FAR = 1 << 30 };

struct place {
  struct edge *leaving;
  int distance;
};
struct edge {
  struct place *to;
  struct edge *next;
  int length;
};
struct heap {
  int size;
  struct entry {
    int distance;
    struct place *place;
  } entries[EDGES + 1];
};

static struct place places[PLACES];
static struct edge edges[EDGES];
static struct heap queue;

static void add(struct heap *heap, struct entry entry) {
  int at = heap->size++;
  for (; at && heap->entries[(at - 1) / 2].distance > entry.distance; at = (at - 1) / 2)
    heap->entries[at] = heap->entries[(at - 1) / 2];
  heap->entries[at] = entry;
}

static struct entry take(struct heap *heap) {
  struct entry least = heap->entries[0], last = heap->entries[--heap->size];
  int at = 0;
  for (int child = 1; child < heap->size; at = child, child = 2 * child + 1) {
    if (child + 1 < heap->size && heap->entries[child + 1].distance < heap->entries[child].distance)
      child++;
    if (last.distance <= heap->entries[child].distance) break;
    heap->entries[at] = heap->entries[child];
  }
  heap->entries[at] = last;
  return least;
}

static void spread_from(struct place *source) {
  for (int i = 0; i < PLACES; i++) places[i].distance = FAR;
  add(&queue, (struct entry){source->distance = 0, source});
  while (queue.size) {
    struct entry here = take(&queue);
    if (here.distance > here.place->distance) continue;
    for (struct edge *edge = here.place->leaving; edge; edge = edge->next)
      if (here.distance + edge->length < edge->to->distance)
        add(&queue, (struct entry){edge->to->distance = here.distance + edge->length, edge->to});
  }
}

int main(void) {
  unsigned state = 5, sum = 0;
  for (int i = 0; i < EDGES; i++) {
    struct place *from = &places[i % PLACES];
    state = state * 69069 + 1;
    edges[i] = (struct edge){&places[(state >> 8) % PLACES], from->leaving, 1 + (state >> 25)};
    from->leaving = &edges[i];
  }
  for (int source = 0; source < SOURCES; source++) {
    spread_from(&places[source]);
    for (int i = 0; i < PLACES; i++) sum = sum * 31 + places[i].distance;
  }
  printf("%u\n", sum);
  return 0;
}
