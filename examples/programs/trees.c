/* Pointer chasing: a search tree that rotations keep balanced, and a list made from it. */
#include <stdio.h>

enum { COUNT = 12000 };

struct node {
  unsigned key, priority;
  struct node *child[2], *next;
};

static struct node pool[COUNT];

static struct node *insert(struct node *root, struct node *node) {
  if (!root) return node;
  int side = node->key > root->key;
  struct node *below = root->child[side] = insert(root->child[side], node);
  if (below->priority <= root->priority) return root;
  root->child[side] = below->child[!side];
  below->child[!side] = root;
  return below;
}

static int depth_of(const struct node *root, unsigned key) {
  int depth = 0;
  for (; root && root->key != key; depth++)
    if (key < root->key)
      root = root->child[0];
    else
      root = root->child[1];
  return depth;
}

static struct node *listed(struct node *root, struct node *rest) {
  if (!root) return rest;
  root->next = listed(root->child[1], rest);
  return listed(root->child[0], root);
}

static struct node *reversed(struct node *list) {
  struct node *done = NULL;
  while (list) {
    struct node *rest = list->next;
    list->next = done, done = list, list = rest;
  }
  return done;
}

int main(void) {
  unsigned state = 3, sum = 0;
  struct node *root = NULL;
  for (int i = 0; i < COUNT; i++) {
    pool[i].key = (state = state * 69069 + 1) >> 10;
    pool[i].priority = (state = state * 69069 + 1) >> 10;
    root = insert(root, &pool[i]);
  }
  for (int i = 0; i < 2 * COUNT; i++) sum += depth_of(root, (state = state * 69069 + 1) >> 10);
  struct node *list = listed(root, NULL);
  for (int pass = 0; pass < 4; pass++)
    for (struct node *at = list = reversed(list); at; at = at->next) sum = sum * 31 + at->key;
  printf("%u\n", sum);
  return 0;
}
