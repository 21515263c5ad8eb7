/* Branching: quicksort through a comparison function, merge sort, and binary searches. */
#include <stdio.h>

enum { COUNT = 16000, SHORT = 8 };

typedef int (*order)(int, int);

static int first[COUNT], second[COUNT], spare[COUNT];

static int ascending(int a, int b) { return a < b; }

static void quicksort(int *items, int count, order before) {
  while (count > SHORT) {
    int pivot = items[count / 2], low = 0, high = count - 1;
    while (low <= high) {
      while (before(items[low], pivot)) low++;
      while (before(pivot, items[high])) high--;
      if (low > high) break;
      int kept = items[low];
      items[low++] = items[high];
      items[high--] = kept;
    }
    quicksort(items, high + 1, before);
    items += low, count -= low;
  }
  for (int i = 1; i < count; i++) {
    int item = items[i], at = i;
    for (; at > 0 && before(item, items[at - 1]); at--) items[at] = items[at - 1];
    items[at] = item;
  }
}

static void merge_sort(int *items, int count) {
  if (count < 2) return;
  int half = count / 2, left = 0, right = half;
  merge_sort(items, half);
  merge_sort(items + half, count - half);
  for (int i = 0; i < count; i++)
    if (right == count || (left < half && items[left] <= items[right]))
      spare[i] = items[left++];
    else
      spare[i] = items[right++];
  for (int i = 0; i < count; i++) items[i] = spare[i];
}

static int place_of(const int *items, int count, int wanted) {
  int low = 0, high = count;
  while (low < high) {
    int middle = (low + high) / 2;
    if (items[middle] < wanted)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

int main(void) {
  unsigned state = 7, sum = 0;
  for (int i = 0; i < COUNT; i++) first[i] = second[i] = (state = state * 69069 + 1) >> 12;
  quicksort(first, COUNT, ascending);
  merge_sort(second, COUNT);
  for (int i = 0; i < COUNT; i++)
    sum = sum * 31 + first[i] + place_of(second, COUNT, (state = state * 69069 + 1) >> 12);
  printf("%u\n", sum);
  return 0;
}
