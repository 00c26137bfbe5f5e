/* A model as one input: its files, the main one first. Each is a mark, a line with its name, and
 * its bytes; the first mark is left out. */
#pragma once

#include <glib.h>
#include <string.h>

#define BUNDLE_MARK "\n-- file "

typedef struct
{
  const char *name, *body, *end; /* a newline ends the name */
} BundledFile;

/* Takes the next file off the input, or returns FALSE. */
static inline gboolean
bundle_next (const char **data, const char *end, BundledFile *file)
{
  const char *newline = memchr (*data, '\n', end - *data);

  if (!newline)
    return FALSE;

  const char *mark = memmem (newline + 1, end - newline - 1, BUNDLE_MARK, strlen (BUNDLE_MARK));
  *file = (BundledFile){ *data, newline + 1, mark ? mark : end };
  *data = mark ? mark + strlen (BUNDLE_MARK) : end;
  return TRUE;
}
