/* The second file of a model that comes as a graph and its weights. */
#pragma once

#include "core/pipeline/model-file.h"

/* Opens the file beside @file that the first of @names to fit anything stands for. A name may have
 * one * for any text. Finding none is G_IO_ERROR_NOT_FOUND, and names the first; finding several is
 * an error too. Messages end with @advice. The storage belongs to @file. */
MopStorage *mop_open_companion (MopModelFile *file, const char *const *names, const char *advice,
                                GError **error);
