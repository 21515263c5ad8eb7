int shared_count;
static int calls = 100;

static int step(int x) { return x + calls++; }
int (*others_step(void))(int) { return step; }

__attribute__((weak)) int replaced(void) { return 1; }
int first_name(int x) { return x + shared_count++; }
int second_name(int) __attribute__((alias("first_name")));

__attribute__((noinline)) int other(int x) { return step(x) + 10 * replaced() + second_name(x); }
