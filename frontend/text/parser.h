/* Reads graph text. */
#pragma once

#include "core/graph/graph.h"
#include "core/tensor/storage.h"

/* Opens the companion file that a text names. */
typedef MopStorage *(*MopTextOpenFunc) (gpointer user_data, const char *name, GError **error);

/* Whether @text, which may be just the start of a file, begins with the format's first line. */
gboolean mop_text_recognize (const char *text, gsize length);

/* With no @open, a text that names a companion file is refused. */
MopGraph *mop_text_parse (const char *text, gsize length, MopTextOpenFunc open, gpointer user_data,
                          GError **error);
