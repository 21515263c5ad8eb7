/* Preloaded into every process of a build. One that is a compiler, an archiver or a linker is
 * recorded, or handed to a launcher. It looks at the process itself and not at who started it, so
 * the name that the build used makes no difference, nor does a wrapper such as ccache.
 *
 *   PHASEWRIGHT_LAUNCH    a shell script, which gets each compiler and its arguments
 *   PHASEWRIGHT_RECORD    a folder. Each tool that succeeds adds a record to `log` in it
 *   PHASEWRIGHT_KEEP_OUT  with that, the user's own folder, in which nothing may run
 *   PHASEWRIGHT_OBJECTS   a file, in which the linker that a compiler starts lists its objects
 *
 * A record is NUL-terminated fields, ended by an empty one. A field starts with its kind:
 *   k  compiler, archiver or linker    t  the tool's path    d  its working folder
 *   a  an argument, with response files spelt out            e  a variable that it heeds
 *   <  KEY NAME, for a file that it names, before it ran     >  the same, after it ran
 *   o  the same, for an object that it gave its linker
 * A build may delete or replace such a file, so `kept/KEY` is a hard link to it.
 */
#define _GNU_SOURCE
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DEEPEST_RESPONSE_FILE = 8 };
static const char *const VARIABLES[] = {
    "PATH",         "CPATH",       "C_INCLUDE_PATH",  "CPLUS_INCLUDE_PATH", "COMPILER_PATH",
    "LIBRARY_PATH", "LD_RUN_PATH", "LD_LIBRARY_PATH", "GCC_EXEC_PREFIX",    "SOURCE_DATE_EPOCH"};

static char folder[PATH_MAX];
static FILE *record;
static char **words;
static size_t word_count;

static int is_among(const char *name, const char *list) {
  char padded[NAME_MAX + 3];
  snprintf(padded, sizeof padded, " %s ", name);
  return strstr(list, padded) != NULL;
}

/* By the executable's name, without its target and its version: x86_64-linux-gnu-gcc-12 is gcc. */
static const char *kind_of_tool(void) {
  char path[PATH_MAX] = "";
  if (readlink("/proc/self/exe", path, sizeof path - 1) < 0) return NULL;
  char *name = strrchr(path, '/') + 1, *dash = strrchr(name, '-');
  if (dash && (isdigit(dash[1]) || is_among(dash + 1, " posix win32 "))) *dash = 0;
  if ((dash = strrchr(name, '-'))) name = dash + 1;
  if (is_among(name, " gcc g++ cc c++ clang clang++ ")) return "compiler";
  if (is_among(name, " ld ld.bfd ld.gold ld.lld lld mold ")) return "linker";
  return strcmp(name, "ar") ? NULL : "archiver";
}

static int is_inside(const char *path, const char *top, size_t length) {
  return !strncmp(path, top, length) && (path[length] == '/' || !path[length]);
}

/* The copy of the project is beside the folder of the record. */
static int is_scratch(const char *path) {
  return is_inside(path, folder, strrchr(folder, '/') - folder);
}

static void field(char kind, const char *text) { fprintf(record, "%c%s%c", kind, text, 0); }

static void add_word(char *word, int depth);

static void add_response_file(FILE *file, int depth) {
  for (int c = getc(file); c != EOF; c = getc(file)) {
    if (isspace(c)) continue;
    char *word;
    size_t size;
    FILE *text = open_memstream(&word, &size);
    for (int quote = 0; c != EOF && (quote || !isspace(c)); c = getc(file)) {
      if (c == quote) quote = 0;
      else if (!quote && (c == '"' || c == '\'')) quote = c;
      else if (c != '\\' || (c = getc(file)) != EOF) putc(c, text);
    }
    fclose(text);
    add_word(word, depth + 1);
  }
  fclose(file);
}

static void add_word(char *word, int depth) {
  FILE *file = *word == '@' && depth < DEEPEST_RESPONSE_FILE ? fopen(word + 1, "re") : NULL;
  if (file) return add_response_file(file, depth);
  if (!(words = realloc(words, (word_count + 1) * sizeof *words))) abort();
  words[word_count++] = word;
}

static void keep(char when, const char *name) {
  char real[PATH_MAX], key[64], kept[2 * PATH_MAX];
  struct stat status;
  if (stat(name, &status) || !S_ISREG(status.st_mode)) return;
  if (!realpath(name, real) || !is_scratch(real)) return;
  snprintf(key, sizeof key, "%llu-%lld%09ld", (unsigned long long)status.st_ino,
           (long long)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
  snprintf(kept, sizeof kept, "%s/kept/%s", folder, key);
  if (!link(real, kept) || errno == EEXIST) fprintf(record, "%c%s %s%c", when, key, name, 0);
}

/* Every file that a word may stand for. Which of them matter is worked out later. */
static void keep_named(char when) {
  keep(when, "a.out");
  for (size_t i = 0; i < word_count; i++) {
    char *word = strdupa(words[i]), *name = basename(word), *dot = strrchr(name, '.'), *piece;
    if (*word != '-') {
      char object[NAME_MAX + 3];
      keep(when, word);
      snprintf(object, sizeof object, "%.*s.o", dot ? (int)(dot - name) : NAME_MAX, name);
      if (when == '>' && strcmp(object, name)) keep(when, object);
    } else if (word[1] == 'o' || word[1] == 'T') {
      keep(when, word + 2);
    } else if (!strncmp(word, "-Wl,", 4) || word[1] == '-') {
      while ((piece = strsep(&word, ",="))) keep(when, piece + (*piece == '@'));
    }
  }
}

/* A compiler that also links deletes its objects, and compiling them again may take minutes. */
static void keep_objects(const char *list, char **argv) {
  snprintf(folder, sizeof folder, "%.*s", (int)(strrchr(list, '/') - list), list);
  if (!(record = fopen(list, "we"))) return;
  while (*++argv) add_word(*argv, 0);
  for (size_t i = 0; i < word_count; i++)
    if (!strcmp(strrchr(words[i], '.') ?: "", ".o")) keep('o', words[i]);
  fclose(record);
}

static void add_objects(const char *list) {
  FILE *file = fopen(list, "re");
  if (!file) return;
  for (int c; (c = getc(file)) != EOF;) putc(c, record);
  fclose(file);
  unlink(list);
}

/* The child goes on to be the tool. */
static void record_tool(const char *kind, const char *tool, const char *here, char **argv) {
  char *text, log[2 * PATH_MAX], objects[2 * PATH_MAX];
  size_t size;
  int status;
  record = open_memstream(&text, &size);
  field('k', kind), field('t', tool), field('d', here);
  for (size_t i = 0; i < sizeof VARIABLES / sizeof *VARIABLES; i++)
    if (getenv(VARIABLES[i])) fprintf(record, "e%s=%s%c", VARIABLES[i], getenv(VARIABLES[i]), 0);
  while (*++argv) add_word(*argv, 0);
  for (size_t i = 0; i < word_count; i++) field('a', words[i]);
  keep_named('<');
  signal(SIGCHLD, SIG_DFL);
  snprintf(objects, sizeof objects, "%s/objects-%d", folder, getpid());
  pid_t child = fork();
  if (child == 0) return (void)setenv("PHASEWRIGHT_OBJECTS", objects, 1);
  if (child < 0 || waitpid(child, &status, 0) < 0) perror("phasewright"), _exit(1);
  if (status) _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
  keep_named('>');
  add_objects(objects);
  putc(0, record);
  fclose(record);
  snprintf(log, sizeof log, "%s/log", folder);
  /* In one write, so that the records of a parallel build do not mix. */
  if (write(open(log, O_WRONLY | O_APPEND), text, size) != (ssize_t)size) perror(log), _exit(1);
  _exit(0);
}

static _Noreturn void launch(char *script, char *tool, int argc, char **argv) {
  char *command[argc + 3];
  unsetenv("PHASEWRIGHT_OBJECTS"); /* they would be the launcher's */
  command[0] = "sh", command[1] = script, command[2] = tool;
  memcpy(command + 3, argv + 1, argc * sizeof *argv);
  execv("/bin/sh", command);
  perror("/bin/sh");
  _exit(1);
}

__attribute__((constructor)) static void intercept(int argc, char **argv) {
  char *script = getenv("PHASEWRIGHT_LAUNCH"), *recording = getenv("PHASEWRIGHT_RECORD");
  char *home = getenv("PHASEWRIGHT_KEEP_OUT"), *tool = (char *)getauxval(AT_EXECFN);
  char here[PATH_MAX], *objects = getenv("PHASEWRIGHT_OBJECTS");
  if (objects && !strcmp(kind_of_tool() ?: "", "linker")) {
    keep_objects(objects, argv);
    unsetenv("PHASEWRIGHT_OBJECTS");
  }
  if (!(script || recording) || !getcwd(here, sizeof here)) return;
  if (recording) snprintf(folder, sizeof folder, "%s", recording);
  if (recording && home && is_inside(here, home, strlen(home)) && !is_scratch(here)) {
    fprintf(stderr, "phasewright: %s would run in %s, and not in the copy of it\n", tool, here);
    _exit(1);
  }
  const char *kind = kind_of_tool();
  if (!kind) return;
  /* What the tool starts is its own business. */
  unsetenv("PHASEWRIGHT_LAUNCH"), unsetenv("PHASEWRIGHT_RECORD");
  if (recording) record_tool(kind, tool, here, argv);
  if (script && !strcmp(kind, "compiler")) launch(script, tool, argc, argv);
}
