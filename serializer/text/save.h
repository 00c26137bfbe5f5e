/* Graph text as files, which appear whole or not at all. */
#pragma once

#include "core/tensor/tiles.h"
#include "serializer/text/to-text.h"

/* What is added to the path of the text to give that of its companion file. */
#define MOP_TEXT_WEIGHTS_SUFFIX ".bin"

/* The companion file is written only if a constant needs it. */
gboolean mop_text_save (MopGraph *graph, const char *path, MopTextWeights weights,
                        const MopWork *work, GError **error);
