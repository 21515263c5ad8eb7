/* Runs programs one at a time under limits, checks their output, and times them.
 *
 *     runner FOLDER [PATIENCE]
 *
 * A request on standard input is a list of NUL-terminated "key=value" fields, ended by an empty
 * field. The reply to one with `exe` is a line "END CODE WALL BUSY KERNEL MEMORY SAME LENGTH
 * COUNT...", and then LENGTH bytes of detail:
 *   END     exit, signal or timeout; memory, if it held more than `memory`; rejected, by the
 *           shell command `check`; or error, if the program could not be started
 *   WALL    nanoseconds from exec to exit
 *   BUSY    nanoseconds of processor time, with that of the processes that it waited for
 *   KERNEL  nanoseconds that the program wrote to $PHASEWRIGHT_REPORT_FD, or -1
 *   MEMORY  the most kilobytes that one of its processes held
 *   SAME    1 if the output equals the `expect` file
 *   COUNT   one for each `event`, or -1
 *   detail  after a clean exit, the output if `send` is given and it is not the same, or else the
 *           first line that differs; after any other end, the end of standard error
 * With `clean`, the run starts in `cwd` inside a fresh copy of that folder, which has `exe` at
 * `place`. The shell command `shell` may then run in its stead. If `exe` is a folder, the files in
 * it are copied into the folder `place`, and there must be a `shell`.
 * With `emulator`, that program starts `exe`.
 * The output is standard output. With `bundle` it is that, each `file` of the copy, standard error
 * if `errors` is given, and the file $PHASEWRIGHT_NOTES if `notes` is: each after a line with its
 * size, which is -1 for a file that the run did not write. With `written`, a last part has the
 * names of all that it did write in the copy.
 * `put` writes the `size` bytes that follow it to a file, or makes a folder if its name ends in a
 * slash. `drop` deletes either. Neither has a reply. `set` writes `to` into a file of sysfs, and
 * replies "done" or "refused".
 *
 * When its input closes, the runner ends all that it started, puts back what it set, deletes
 * FOLDER, and exits. So nothing stays behind, however the other side died. A cut cable closes
 * nothing, so with PATIENCE it does the same after that many seconds without input. The other side
 * then sends empty requests as a sign of life, and gets empty lines during a long run.
 */
#define _GNU_SOURCE
#define _FILE_OFFSET_BITS 64
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "folder.h"
#include "machine.h"

enum { REPORT_FD = 3, FIRST_PRIVATE_FD = 10, DETAIL = 600, QUOTED = 60, MOST_COUNTERS = 8 };
enum { WATCH_MILLISECONDS = 50 };
static const long long SECOND = 1000000000, SIGN_OF_LIFE = 3 * 1000000000LL;

_Static_assert(sizeof(rlim_t) == 8, "a cap of 4 GB would wrap around to 0");

struct request {
  char **fields; /* NULL-terminated */
  size_t count;
};

struct bytes {
  const char *data;
  size_t size;
};

struct ending {
  int status, too_large;
  long long wall;
  struct rusage usage;
};

/* Written by the child, between fork and exec. */
static struct {
  long long started;
  char error[DETAIL];
} *shared;

static const char *own_folder;
static char work[PATH_MAX], notes[PATH_MAX];
static int signals, patience;
static volatile sig_atomic_t stopped;
static cpu_set_t allowed;

static long long now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec * SECOND + t.tv_nsec;
}

/* ---- Leaving nothing behind ---- */

static pid_t parent_of(const char *pid) {
  char text[512] = "";
  snprintf(text, sizeof text, "/proc/%.32s/stat", pid);
  int fd = open(text, O_RDONLY);
  if (fd < 0) return 0;
  ssize_t size = read(fd, text, sizeof text - 1);
  close(fd);
  text[size > 0 ? size : 0] = 0;
  char *name_end = strrchr(text, ')');
  return name_end ? atoi(name_end + 4) : 0;
}

/* As a subreaper we inherit every orphan, even one that left its process group. */
static void end_descendants(void) {
  for (pid_t reaped; (reaped = waitpid(-1, NULL, WNOHANG)) >= 0;) {
    if (reaped) continue;
    DIR *proc = opendir("/proc");
    if (!proc) return;
    for (struct dirent *entry; (entry = readdir(proc));)
      if (atoi(entry->d_name) > 0 && parent_of(entry->d_name) == getpid())
        kill(atoi(entry->d_name), SIGKILL);
    closedir(proc);
    usleep(200);
  }
}

static _Noreturn void leave(const char *failed) {
  if (failed) perror(failed);
  end_descendants();
  restore_settings();
  /* A linker that outlived the other side may still add a file. */
  for (int tries = 0; own_folder && tries < 20 && !access(own_folder, F_OK); tries++) {
    if (tries) usleep(50000);
    delete_tree(own_folder);
  }
  exit(failed != NULL);
}

/* It interrupts a read, which then fails. */
static void stop(int number) { stopped = number; }

/* ---- Requests ---- */

static struct request read_request(void) {
  struct request request = {0};
  for (;;) {
    char *field = NULL;
    size_t room = 0;
    alarm(patience);
    if (stopped || getdelim(&field, &room, 0, stdin) < 0 || stopped) leave(NULL);
    alarm(0);
    request.fields = realloc(request.fields, (request.count + 1) * sizeof field);
    if (!request.fields) leave("realloc");
    request.fields[request.count] = *field ? field : NULL;
    if (!*field) {
      free(field);
      return request;
    }
    request.count++;
  }
}

static char *value(char *field, const char *key) {
  size_t length = strlen(key);
  return !strncmp(field, key, length) && field[length] == '=' ? field + length + 1 : NULL;
}

static char *text(const struct request *request, const char *key) {
  char *found = NULL;
  for (char **field = request->fields; *field && !found; field++) found = value(*field, key);
  return found;
}

static long long number(const struct request *request, const char *key) {
  const char *found = text(request, key);
  return found ? atoll(found) : 0;
}

static void put(const char *path, long long size) {
  static char block[1 << 16];
  if (!make_parents(path)) leave("cannot write a folder");
  if (path[strlen(path) - 1] == '/') return;
  FILE *file = fdopen(open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0700), "wb");
  if (!file) leave("cannot write a file");
  for (size_t part; size > 0; size -= part) {
    part = size < (long long)sizeof block ? (size_t)size : sizeof block;
    alarm(patience);
    if (fread(block, 1, part, stdin) != part) leave(NULL);
    if (fwrite(block, 1, part, file) != part) leave("cannot write a file");
  }
  alarm(0);
  /* In the past, or a run that changes it in the same tick of the clock would go unnoticed. */
  struct timespec before[] = {{time(NULL) - 10, 0}, {time(NULL) - 10, 0}};
  if (fclose(file) || utimensat(AT_FDCWD, path, before, 0)) leave("cannot write a file");
}

/* ---- The child ---- */

static void need(int worked, const char *what) {
  if (worked) return;
  snprintf(shared->error, sizeof shared->error, "%s: %s", what, strerror(errno));
  _exit(127);
}

static void limit(int kind, long long most) {
  struct rlimit old;
  getrlimit(kind, &old);
  if ((rlim_t)most < old.rlim_cur) setrlimit(kind, &(struct rlimit){most, most});
}

/* On an emulated board, only what came from the other side is emulated. That has a relative path. */
static char *emulator_for(const struct request *request) {
  return *text(request, "exe") == '/' ? text(request, "emulator") : getenv("PHASEWRIGHT_EMULATOR");
}

/* A `check` reads the run's output from `given`, which is otherwise -1. */
static _Noreturn void become(const struct request *request, int given, int out, int err,
                             int report) {
  char **room = calloc(request->count + 4, sizeof *room), *found, *exe = text(request, "exe");
  need(room != NULL, "calloc");
  char **argv = room + 3, **end = argv;
  if (*shared->error) _exit(127);
  /* Below the runner, which must be able to end it. */
  need(!text(request, "fifo") || set_priority(1), "FIFO scheduling");
  for (char **field = request->fields; *field; field++) {
    if ((found = value(*field, "arg"))) *end++ = found;
    if ((found = value(*field, "env"))) putenv(found);
  }
  char *emulator = emulator_for(request), *script = text(request, given < 0 ? "shell" : "check");
  char *through_shell[] = {"sh", "-c", script, NULL};
  need((found = realpath(exe, NULL)) != NULL, exe);
  exe = found;
  if (script) {
    argv = through_shell, exe = "/bin/sh";
  } else if (emulator) {
    argv[-3] = emulator, argv[-2] = "-0", argv[-1] = argv[0], argv[0] = exe;
    argv -= 3, exe = emulator;
  }
  setenv("PHASEWRIGHT_REPORT_FD", "3", 1);
  if (text(request, "notes")) setenv("PHASEWRIGHT_NOTES", notes, 1);
  const char *input = text(request, "stdin"), *folder = text(request, "cwd");
  if (!input) input = "/dev/null";
  need(dup2(given < 0 ? open(input, O_RDONLY | O_CLOEXEC) : given, 0) == 0, input);
  need(dup2(out, 1) == 1 && dup2(err, 2) == 2 && dup2(report, REPORT_FD) == REPORT_FD, "dup2");
  need(!text(request, "clean") || !chdir(work), work);
  need(!folder || !chdir(folder), folder);
  if ((found = getcwd(NULL, 0))) setenv("PWD", found, 1); /* or it names the user's folder */
  setsid();
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  limit(RLIMIT_CORE, 0);
  limit(RLIMIT_FSIZE, number(request, "output"));
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  for (int number = 1; number < NSIG; number++) signal(number, SIG_DFL);
  shared->started = now();
  execv(exe, argv);
  need(0, exe);
  abort();
}

/* ---- The parent ---- */

/* Out of the way of the descriptors that the child is given. */
static int private_fd(int fd) {
  int moved = fcntl(fd, F_DUPFD_CLOEXEC, FIRST_PRIVATE_FD);
  if (moved < 0) leave("open");
  close(fd);
  return moved;
}

static int memory_file(void) { return private_fd(syscall(SYS_memfd_create, "output", 0)); }

/* Takes the descriptor over. */
static struct bytes map(int fd) {
  struct stat status;
  if (fd < 0 || fstat(fd, &status)) leave("expected output");
  struct bytes all = {"", status.st_size};
  if (all.size) all.data = mmap(NULL, all.size, PROT_READ, MAP_PRIVATE, fd, 0);
  if (all.data == MAP_FAILED) leave("mmap");
  close(fd);
  return all;
}

static void unmap(struct bytes all) {
  if (all.size) munmap((void *)all.data, all.size);
}

/* Whether the child ended in time. It is left unreaped, so its group is still ours to kill.
 * Memory is watched and not limited: a program whose malloc fails may quietly do something else. */
static int await(pid_t child, long long deadline, long long memory, int *too_large) {
  long long heard = now(), spoke = heard;
  for (int unread = 0, before = 0;; before = unread) {
    long long left = (deadline - now()) / 1000000 + 1;
    struct pollfd watched[] = {{signals, POLLIN, 0}, {0, POLLRDHUP, 0}};
    poll(watched, 2, left < 0 ? 0 : left > WATCH_MILLISECONDS ? WATCH_MILLISECONDS : left);
    if (patience && !ioctl(0, FIONREAD, &unread) && unread != before) heard = now();
    if (patience && now() - spoke > SIGN_OF_LIFE) {
      spoke = now();
      putchar('\n');
      fflush(stdout);
    }
    if (watched[1].revents || stopped || (patience && now() - heard > patience * SECOND)) {
      kill(-child, SIGKILL);
      leave(NULL);
    }
    struct signalfd_siginfo taken;
    while (read(signals, &taken, sizeof taken) > 0) {
    }
    siginfo_t ended = {0};
    waitid(P_PID, child, &ended, WEXITED | WNOHANG | WNOWAIT);
    if (ended.si_pid || left <= 0) return ended.si_pid != 0;
    if ((*too_large = most_resident(child) > memory)) return 0;
  }
}

static int line_length(struct bytes all, size_t from) {
  int length = 0;
  while (length < QUOTED && from + length < all.size && all.data[from + length] != '\n') length++;
  return length;
}

static int describe_difference(char *detail, struct bytes got, struct bytes expected) {
  size_t at = 0, from = 0, line = 1;
  for (; at < got.size && at < expected.size && got.data[at] == expected.data[at]; at++)
    if (got.data[at] == '\n') line++, from = at + 1;
  if (at - from > QUOTED / 2) from = at - QUOTED / 2;
  return snprintf(detail, DETAIL, "line %zu is \"%.*s\" where \"%.*s\" was expected", line,
                  line_length(got, from), got.data + from, line_length(expected, from),
                  expected.data + from);
}

static long long processor_time(const struct rusage *usage) {
  return (usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * SECOND +
         (usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) * 1000LL;
}

static long long reported_time(int report) {
  char digits[32] = "";
  ssize_t size = pread(report, digits, sizeof digits - 1, 0);
  close(report);
  return size > 0 ? atoll(digits) : -1;
}

/* Move to the request's core, counted among those allowed. The child inherits it. */
static void choose_core(const struct request *request) {
  cpu_set_t chosen = allowed;
  if (text(request, "core") && CPU_COUNT(&allowed)) {
    long long skip = number(request, "core") % CPU_COUNT(&allowed);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
      if (CPU_ISSET(cpu, &allowed) && skip-- != 0) CPU_CLR(cpu, &chosen);
  }
  if (text(request, "cpu")) {
    CPU_ZERO(&chosen);
    CPU_SET(number(request, "cpu"), &chosen);
  }
  if (sched_setaffinity(0, sizeof chosen, &chosen) && text(request, "cpu"))
    snprintf(shared->error, DETAIL, "there is no core %lld", number(request, "cpu"));
}

/* A harness is told their descriptors, to start and stop them. Returns how many there are. */
static int open_counters(const struct request *request, int *counters) {
  char list[MOST_COUNTERS * 12] = "", *end = list, *event;
  int count = 0;
  for (char **field = request->fields; *field && count < MOST_COUNTERS; field++)
    if ((event = value(*field, "event"))) {
      counters[count] = open_counter(event, !text(request, "harnessed"));
      end += sprintf(end, "%d ", counters[count++]);
    }
  setenv("PHASEWRIGHT_COUNTER_FDS", list, 1);
  return count;
}

/* The program could not be started, and the reply says why. */
static void refuse(const char *what) {
  snprintf(shared->error, sizeof shared->error, "%s: %s", what, strerror(errno));
}

static char *in_work(const char *name) {
  static char path[2 * PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", work, name);
  return path;
}

static void prepare_folder(const struct request *request) {
  const char *clean = text(request, "clean"), *exe = text(request, "exe");
  const char *place = text(request, "place");
  char whole[PATH_MAX];
  if (text(request, "notes")) unlink(notes);
  if (!clean) return;
  if (!restore_folder(clean, work)) return refuse("copying its inputs");
  if (place && !(realpath(exe, whole) && place_binary(whole, in_work(place), emulator_for(request))))
    refuse(place);
}

/* Returns whether it ended in time. */
static int execute(const struct request *request, int given, int out, int err, int report,
                   struct ending *ending) {
  pid_t child = fork();
  if (child < 0) leave("fork");
  if (child == 0) become(request, given, out, err, report);
  long long deadline = now() + number(request, given < 0 ? "timeout" : "check_timeout");
  long long memory = number(request, "memory");
  ending->too_large = 0;
  int in_time = await(child, deadline, memory, &ending->too_large);
  ending->wall = now() - shared->started;
  kill(-child, SIGKILL);
  kill(child, SIGKILL);
  wait4(child, &ending->status, 0, &ending->usage);
  end_descendants();
  ending->too_large |= ending->usage.ru_maxrss * 1024LL > memory;
  return in_time && !ending->too_large;
}

/* The end of what the check said goes into `said`. */
static int passes_check(const struct request *request, int out, int report, char *said) {
  int messages = memory_file();
  struct ending ending;
  lseek(out, 0, SEEK_SET);
  int in_time = execute(request, out, messages, messages, report, &ending);
  off_t size = lseek(messages, 0, SEEK_END);
  ssize_t got = pread(messages, said, DETAIL - 1, size < DETAIL ? 0 : size - DETAIL + 1);
  said[got > 0 ? got : 0] = 0;
  if (!in_time) strcpy(said, ending.too_large ? "it held too much memory" : "it ran out of time");
  close(messages);
  return in_time && !ending.status;
}

static void add_part(FILE *bundle, struct bytes part) {
  fprintf(bundle, "%zu\n", part.size);
  fwrite(part.data, 1, part.size, bundle);
}

static void add_file(FILE *bundle, const char *path) {
  struct stat status;
  int fd = !path || stat(path, &status) || !S_ISREG(status.st_mode) ? -1 : open(path, O_RDONLY);
  if (fd < 0) return (void)fputs("-1\n", bundle);
  struct bytes part = map(fd);
  add_part(bundle, part);
  unmap(part);
}

static void add_names(FILE *bundle, const char *clean) {
  char *names;
  size_t size;
  FILE *list = open_memstream(&names, &size);
  if (list) list_written(clean, work, ".", list);
  if (!list || fclose(list)) leave("bundle");
  add_part(bundle, (struct bytes){names, size});
  free(names);
}

static struct bytes bundled(const struct request *request, struct bytes out, struct bytes err) {
  int fd = memory_file();
  FILE *bundle = fdopen(dup(fd), "w");
  if (!bundle) leave("bundle");
  add_part(bundle, out);
  const char *clean = text(request, "clean");
  for (char **field = request->fields, *name; *field; field++)
    if ((name = value(*field, "file")))
      add_file(bundle, is_untouched(clean, work, name) ? NULL : in_work(name));
  if (text(request, "errors")) add_part(bundle, err);
  if (text(request, "notes")) add_file(bundle, notes);
  if (text(request, "written")) add_names(bundle, clean);
  if (fclose(bundle)) leave("bundle");
  return map(fd);
}

static void serve(const struct request *request) {
  memset(shared, 0, sizeof *shared);
  choose_core(request);
  prepare_folder(request);
  static int fifo;
  if (fifo != !!text(request, "fifo")) set_priority((fifo = !fifo) ? 2 : 0);
  const char *flush = text(request, "flush");
  setenv("PHASEWRIGHT_FLUSH", flush ? flush : "0", 1);
  if (!text(request, "harnessed")) flush_caches(number(request, "flush"));
  int counters[MOST_COUNTERS], counted = open_counters(request, counters);
  int out = memory_file(), err = memory_file(), report = memory_file(), same = 0;
  struct ending ending;
  int in_time = execute(request, -1, out, err, report, &ending), status = ending.status;
  long long counts[MOST_COUNTERS];
  for (int i = 0; i < counted; i++) counts[i] = close_counter(counters[i]);

  struct bytes printed = map(dup(out)), errors = map(err), detail = errors;
  if (errors.size > DETAIL) detail = (struct bytes){errors.data + errors.size - DETAIL, DETAIL};
  int code = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status);
  const char *end = !in_time ? "timeout" : WIFEXITED(status) ? "exit" : "signal";
  if (ending.too_large) end = "memory";
  int clean = in_time && WIFEXITED(status) && code == number(request, "status");
  int bundling = clean && text(request, "bundle");
  struct bytes output = bundling ? bundled(request, printed, errors) : printed;
  char said[DETAIL];
  if (*shared->error) {
    end = "error";
    detail = (struct bytes){shared->error, strlen(shared->error)};
  } else if (clean && text(request, "check") && !passes_check(request, out, report, said)) {
    end = "rejected";
    detail = (struct bytes){said, strlen(said)};
  } else if (clean) {
    if (text(request, "expect")) {
      struct bytes expected = map(open(text(request, "expect"), O_RDONLY));
      same = output.size == expected.size && !memcmp(output.data, expected.data, output.size);
      if (!same) detail = (struct bytes){said, describe_difference(said, output, expected)};
      unmap(expected);
    }
    if (text(request, "send") && !same) detail = output;
  }
  printf("%s %d %lld %lld %lld %ld %d %zu", end, code, ending.wall, processor_time(&ending.usage),
         reported_time(report), ending.usage.ru_maxrss, same, detail.size);
  for (int i = 0; i < counted; i++) printf(" %lld", counts[i]);
  putchar('\n');
  fwrite(detail.data, 1, detail.size, stdout);
  if (bundling) unmap(output);
  unmap(printed);
  unmap(errors);
  close(out);
}

/* One at a time on a board: an old one that still waits would undo the new one's settings. */
static void take_the_board(void) {
  int shared_folder = private_fd(open("..", O_RDONLY));
  for (int tries = 0; flock(shared_folder, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK; tries++) {
    if (tries == 20) errno = EBUSY, leave("another study, or a lost connection, has this board");
    usleep(100000);
  }
  puts("phasewright-runner");
}

int main(int argc, char **argv) {
  own_folder = argc > 1 ? argv[1] : NULL;
  snprintf(work, sizeof work, "%s/work", own_folder ? own_folder : ".");
  snprintf(notes, sizeof notes, "%s/notes", own_folder ? own_folder : ".");
  patience = argc > 2 ? atoi(argv[2]) : 0;
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = stop}, NULL);
  sigaction(SIGTERM, &(struct sigaction){.sa_handler = stop}, NULL);
  signal(SIGPIPE, SIG_IGN);
  signal(SIGHUP, SIG_IGN); /* a closed input follows, and that one cleans up */
  signal(SIGCHLD, SIG_DFL);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  sched_getaffinity(0, sizeof allowed, &allowed);
  sigset_t children;
  sigemptyset(&children);
  sigaddset(&children, SIGCHLD);
  sigprocmask(SIG_BLOCK, &children, NULL);
  signals = private_fd(signalfd(-1, &children, SFD_NONBLOCK));
  shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) leave("mmap");
  if (patience) take_the_board();
  for (;;) {
    if (fflush(stdout)) leave(NULL);
    struct request request = read_request();
    const char *path;
    if (text(&request, "exe")) serve(&request);
    if ((path = text(&request, "put"))) put(path, number(&request, "size"));
    if ((path = text(&request, "drop"))) delete_tree(path);
    if ((path = text(&request, "set")))
      puts(change_setting(path, text(&request, "to")) ? "done" : "refused");
    for (size_t i = 0; i < request.count; i++) free(request.fields[i]);
    free(request.fields);
  }
}
