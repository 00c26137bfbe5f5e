/* What a value is computed from, as far as a bounded search can tell. */
#pragma once

#include "core/rewrite/pass.h"

/* Keeps a search that branches from growing with the graph. */
#define MOP_MAX_NODES_FOLLOWED 256

/* Whether @value is computed from sizes and constants alone. */
gboolean mop_follows_from_sizes (const MopValue *value);
/* Whether a few ops compute it from constants, so that the runtime does so once, as it loads. */
gboolean mop_follows_from_constants (const MopValue *value);
