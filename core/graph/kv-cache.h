/* The parts of a decoder that OpenVINO knows by their spelling. It fuses the cache with the
 * attention after it, and GenAI replaces both by paged attention, only if they are built like this.
 *
 * Keys and values are [batch, heads, length, size]. @ids is [batch, new tokens], and @attended is
 * [batch, past and new tokens], with 0 for padding. Paged attention drops @attended and the beams,
 * so nothing else may depend on those. */
#pragma once

#include "core/graph/builder.h"

/* Adds the input beam_idx, which it returns, and the runtime's options for a model with a cache. */
MopValue *mop_kv_cache_begin (MopBuilder *b);
/* The usual id of a layer's variable for @kind, which is "key" or "value". */
char *mop_kv_cache_name (guint layer, const char *kind);
/* Declares the variable @id, empty at first, and returns what it holds for each of @beams, with
 * @fresh appended to it for this inference and the next. */
MopValue *mop_kv_cache (MopBuilder *b, const char *id, MopValue *fresh, MopValue *ids,
                        MopValue *beams);
/* Repeats each of the heads of @x, whose number and size are static, to make @n_heads. */
MopValue *mop_repeat_heads (MopBuilder *b, MopValue *x, gint64 n_heads);

/* Masks to add to the scores, in f32. They are finite, so a row of padding gives no NaN. */

/* [batch, 1, 1, keys]: hides the padding. */
MopValue *mop_padding_mask (MopBuilder *b, MopValue *attended);
/* [batch, 1, queries, keys]: hides later tokens too, and all but the last @window unless that is 0.
 */
MopValue *mop_causal_mask (MopBuilder *b, MopValue *attended, MopValue *ids, gint64 window);
