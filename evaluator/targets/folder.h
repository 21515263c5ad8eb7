/* The folder that a run works in. Each function that can fail returns 0, with errno set. */
#ifndef PHASEWRIGHT_FOLDER_H
#define PHASEWRIGHT_FOLDER_H

#include <stdio.h>

void delete_tree(const char *path);
int make_parents(const char *path);

/* Make `work` equal to `clean` again. Only what a run changed is copied. */
int restore_folder(const char *clean, const char *work);

/* Whether the file `name` in `work` is still the copy of that in `clean`. */
int is_untouched(const char *clean, const char *work, const char *name);

/* Write to `list` the name of each other file under `name` in `work`, with a NUL after it. */
void list_written(const char *clean, const char *work, const char *name, FILE *list);

/* Make the command `path` start `binary`, through the emulator if there is one. If that is a folder,
 * do so for each program in it, and copy its libraries. */
int place_binary(const char *binary, const char *path, const char *emulator);

#endif
