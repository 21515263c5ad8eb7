/* Branching: a stack machine that counts the steps of Collatz sequences. */
#include <stdio.h>

enum { PUSH, LOAD, STORE, ADD, MULTIPLY, HALVE, ODD, LESS, JUMP, UNLESS, HALT };
enum { START, NUMBER, STEPS };

struct machine {
  long stack[16], variables[3];
  int top;
};

/* Each instruction has one operand, and jumps count instructions. */
int code[][2] = {
    {LOAD, START}, {STORE, NUMBER},
    /*  2 */ {PUSH, 1}, {LOAD, NUMBER}, {LESS}, {UNLESS, 24},
    /*  6 */ {LOAD, NUMBER}, {ODD}, {UNLESS, 16},
    /*  9 */ {LOAD, NUMBER}, {PUSH, 3}, {MULTIPLY}, {PUSH, 1}, {ADD}, {STORE, NUMBER}, {JUMP, 19},
    /* 16 */ {LOAD, NUMBER}, {HALVE}, {STORE, NUMBER},
    /* 19 */ {LOAD, STEPS}, {PUSH, 1}, {ADD}, {STORE, STEPS}, {JUMP, 2},
    /* 24 */ {HALT}};

static void push(struct machine *m, long value) { m->stack[m->top++] = value; }
static long pop(struct machine *m) { return m->stack[--m->top]; }

static void run(struct machine *m) {
  for (int next = 0;;) {
    int operation = code[next][0], operand = code[next][1];
    long right;
    next++;
    switch (operation) {
      case PUSH: push(m, operand); break;
      case LOAD: push(m, m->variables[operand]); break;
      case STORE: m->variables[operand] = pop(m); break;
      case ADD: right = pop(m), push(m, pop(m) + right); break;
      case MULTIPLY: right = pop(m), push(m, pop(m) * right); break;
      case HALVE: push(m, pop(m) / 2); break;
      case ODD: push(m, pop(m) % 2); break;
      case LESS: right = pop(m), push(m, pop(m) < right); break;
      case JUMP: next = operand; break;
      case UNLESS: next = pop(m) ? next : operand; break;
      default: return;
    }
  }
}

int main(void) {
  struct machine m = {0};
  for (m.variables[START] = 1; m.variables[START] < 2000; m.variables[START]++) run(&m);
  printf("%ld\n", m.variables[STEPS]);
  return 0;
}
