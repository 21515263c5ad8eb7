#define _GNU_SOURCE
#define _FILE_OFFSET_BITS 64
#include "folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static struct timespec restored;

static DIR *enter(int parent, const char *name) {
  int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  return fd < 0 ? NULL : fdopendir(fd);
}

static const char *next_name(DIR *folder) {
  for (struct dirent *entry; (entry = readdir(folder));)
    if (strcmp(entry->d_name, ".") && strcmp(entry->d_name, "..")) return entry->d_name;
  return NULL;
}

/* It follows no link, and enters no other file system. */
static void delete_at(int parent, const char *name) {
  struct stat own, above;
  if (!unlinkat(parent, name, 0) || fstatat(parent, name, &own, AT_SYMLINK_NOFOLLOW)) return;
  if (!S_ISDIR(own.st_mode)) return;
  if (parent != AT_FDCWD && (fstat(parent, &above) || own.st_dev != above.st_dev)) return;
  fchmodat(parent, name, 0700, 0);
  DIR *folder = enter(parent, name);
  for (const char *inner; folder && (inner = next_name(folder));) delete_at(dirfd(folder), inner);
  if (folder) closedir(folder);
  unlinkat(parent, name, AT_REMOVEDIR);
}

void delete_tree(const char *path) { delete_at(AT_FDCWD, path); }

int make_parents(const char *path) {
  char parent[PATH_MAX];
  for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
    snprintf(parent, sizeof parent, "%.*s", (int)(slash - path), path);
    if (mkdir(parent, 0700) && errno != EEXIST) return 0;
  }
  return 1;
}

static long long nanoseconds(struct timespec time) {
  return time.tv_sec * 1000000000LL + time.tv_nsec;
}

/* A program can set the time of modification back, but not that of change. */
static int intact(const struct stat *copy, const struct stat *original) {
  if (copy->st_mode != original->st_mode) return 0;
  return S_ISDIR(copy->st_mode) || (copy->st_size == original->st_size &&
                                    nanoseconds(copy->st_mtim) == nanoseconds(original->st_mtim) &&
                                    nanoseconds(copy->st_ctim) <= nanoseconds(restored));
}

static int copy_file(int from, int to, const char *name, const struct stat *original) {
  static char block[1 << 16];
  int in = openat(from, name, O_RDONLY | O_CLOEXEC);
  int out = openat(to, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  ssize_t size = -1;
  while (in >= 0 && out >= 0 && (size = read(in, block, sizeof block)) > 0)
    if (errno = ENOSPC, write(out, block, size) != size) break;
  struct timespec times[] = {original->st_mtim, original->st_mtim};
  int copied = !size && !fchmod(out, original->st_mode & 0777) && !futimens(out, times);
  int cause = errno;
  close(in);
  close(out);
  errno = cause;
  return copied;
}

static int restore_at(int clean_parent, const char *clean_name, int parent, const char *name) {
  struct stat original, copy;
  if (fstatat(clean_parent, clean_name, &original, 0)) return 0;
  int present = !fstatat(parent, name, &copy, AT_SYMLINK_NOFOLLOW);
  if (present && !intact(&copy, &original)) delete_at(parent, name), present = 0;
  if (!S_ISDIR(original.st_mode))
    return present || copy_file(clean_parent, parent, name, &original);
  if (!present && (mkdirat(parent, name, 0700) || fchmodat(parent, name, original.st_mode, 0)))
    return 0;
  DIR *clean = enter(clean_parent, clean_name), *work = enter(parent, name);
  int good = clean && work;
  for (const char *inner; good && (inner = next_name(work));)
    if (faccessat(dirfd(clean), inner, F_OK, 0)) delete_at(dirfd(work), inner);
  for (const char *inner; good && (inner = next_name(clean));)
    good = restore_at(dirfd(clean), inner, dirfd(work), inner);
  int cause = errno;
  if (clean) closedir(clean);
  if (work) closedir(work);
  errno = cause;
  return good;
}

int restore_folder(const char *clean, const char *work) {
  static char last[PATH_MAX];
  if (strcmp(last, clean)) delete_tree(work);
  snprintf(last, sizeof last, "%s", clean);
  int good = restore_at(AT_FDCWD, clean, AT_FDCWD, work);
  clock_gettime(CLOCK_REALTIME, &restored);
  return good;
}

static int stat_in(const char *folder, const char *name, struct stat *status) {
  char path[2 * PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  return !lstat(path, status);
}

int is_untouched(const char *clean, const char *work, const char *name) {
  struct stat original, copy;
  return stat_in(clean, name, &original) && stat_in(work, name, &copy) && intact(&copy, &original);
}

void list_written(const char *clean, const char *work, const char *name, FILE *list) {
  char path[2 * PATH_MAX];
  struct stat status;
  if (!stat_in(work, name, &status)) return;
  if (S_ISREG(status.st_mode) && !is_untouched(clean, work, name)) fprintf(list, "%s%c", name, 0);
  snprintf(path, sizeof path, "%s/%s", work, name);
  DIR *folder = S_ISDIR(status.st_mode) ? enter(AT_FDCWD, path) : NULL;
  for (const char *inner; folder && (inner = next_name(folder));) {
    snprintf(path, sizeof path, "%s/%s", name, inner);
    list_written(clean, work, path, list);
  }
  if (folder) closedir(folder);
}

static int place_program(const char *executable, const char *path, const char *emulator) {
  if (!emulator) return !symlink(executable, path);
  int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0700);
  const char *script = "#!/bin/sh\nexec '%s' -0 \"$0\" '%s' \"$@\"\n";
  return fd >= 0 && dprintf(fd, script, emulator, executable) > 0 && !close(fd);
}

/* These are copies, since a program may look for its libraries and its data beside itself. */
static int place_files(const char *from, const char *to, const char *emulator) {
  DIR *source = enter(AT_FDCWD, from), *target = (mkdir(to, 0700), enter(AT_FDCWD, to));
  int good = source && target;
  for (const char *name; good && (name = next_name(source));) {
    char inner[PATH_MAX], place[PATH_MAX];
    struct stat status;
    snprintf(inner, sizeof inner, "%s/%s", from, name);
    snprintf(place, sizeof place, "%s/%s", to, name);
    if (stat(inner, &status)) good = 0;
    else if (S_ISDIR(status.st_mode)) good = place_files(inner, place, emulator);
    else if (emulator && !strstr(name, ".so")) good = place_program(inner, place, emulator);
    else good = copy_file(dirfd(source), dirfd(target), name, &status);
  }
  int cause = errno;
  if (source) closedir(source);
  if (target) closedir(target);
  errno = cause;
  return good;
}

int place_binary(const char *binary, const char *path, const char *emulator) {
  struct stat status;
  if (stat(binary, &status)) return 0;
  return (S_ISDIR(status.st_mode) ? place_files : place_program)(binary, path, emulator);
}
