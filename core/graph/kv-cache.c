#include "core/graph/kv-cache.h"

#include "core/graph/idioms.h"
#include "core/graph/state.h"

/* The least number that every device can hold. */
#define HIDDEN (-65504.0)

MopValue *
mop_kv_cache_begin (MopBuilder *b)
{
  MopGraph *graph = mop_builder_get_graph (b);
  const char *name = "beam_idx";

  /* Otherwise a CPU keeps the cache in 8 bits, and large activations overflow on a GPU. */
  mop_graph_set_metadata (graph, "runtime_options/KV_CACHE_PRECISION", "f16");
  mop_graph_set_metadata (graph, "runtime_options/ACTIVATIONS_SCALE_FACTOR", "8.0");
  mop_builder_set_origin (b, name, NULL);
  return mop_parameter (b, MOP_I32, MOP_SHAPE (mop_dim_any ()), (MopStrings){ &name, 1 }, NULL);
}

char *
mop_kv_cache_name (guint layer, const char *kind)
{
  return g_strdup_printf ("past_key_values.%u.%spresent.%u.%s", layer, kind, layer, kind);
}

static MopValue *
read_past (MopBuilder *b, const char *id, MopDType dtype, gint64 n_heads, gint64 size,
           MopValue *ids, MopValue *beams)
{
  MopValue *empty =
      MOP_CONCAT (b, 0, mop_sizes (b, ids, MOP_INTS (0)), MOP_VECTOR (b, n_heads, 0, size));
  MopShapeBuffer shape;

  mop_shape_buffer_init_sizes (&shape, MOP_INTS (-1, n_heads, -1, size));

  MopValue *held =
      mop_read_value (b, mop_full (b, empty, dtype, 0), id, dtype, mop_shape_of_buffer (&shape));

  return mop_take (b, held, beams, 0);
}

MopValue *
mop_kv_cache (MopBuilder *b, const char *id, MopValue *fresh, MopValue *ids, MopValue *beams)
{
  MopValue *past =
      read_past (b, id, fresh->dtype, mop_size_of (fresh, 1), mop_size_of (fresh, 3), ids, beams);
  MopValue *all = MOP_CONCAT (b, 2, past, fresh);

  if (!mop_builder_failed (b))
    mop_variable_write (b, mop_input (past->node, 0), all);
  return all;
}

MopValue *
mop_repeat_heads (MopBuilder *b, MopValue *x, gint64 n_heads)
{
  MopValue *copies = MOP_VECTOR (b, 1, 1, n_heads / mop_size_of (x, 1), 1, 1);
  MopValue *repeated =
      mop_broadcast (b, mop_add_axes (b, x, MOP_INTS (2)), copies, MOP_BROADCAST_BIDIRECTIONAL);

  return mop_reshape (b, repeated, MOP_VECTOR (b, 0, n_heads, -1, mop_size_of (x, 3)), TRUE);
}

static MopValue *
find_tokens (MopBuilder *b, MopValue *attended)
{
  return mop_add_axes (b, mop_cast (b, attended, MOP_BOOLEAN), MOP_INTS (1, 2));
}

static MopValue *
hide_others (MopBuilder *b, MopValue *seen)
{
  return mop_select (b, seen, mop_scalar (b, MOP_F32, 0), mop_scalar (b, MOP_F32, HIDDEN));
}

MopValue *
mop_padding_mask (MopBuilder *b, MopValue *attended)
{
  return hide_others (b, find_tokens (b, attended));
}

MopValue *
mop_causal_mask (MopBuilder *b, MopValue *attended, MopValue *ids, gint64 window)
{
  MopValue *end = mop_size (b, attended, 1), *one = mop_index (b, 1);
  MopValue *keys = mop_range (b, mop_index (b, 0), end, one, MOP_I64);
  MopValue *queries = mop_add_axes (
      b, mop_range (b, mop_subtract (b, end, mop_size (b, ids, 1)), end, one, MOP_I64),
      MOP_INTS (1));
  MopValue *earlier = mop_less_equal (b, keys, queries), *tokens = find_tokens (b, attended);

  if (window == 0)
    return hide_others (b, mop_logical_and (b, earlier, tokens));

  /* Paged attention silently forgets the window unless it lies under four BitwiseAnds and a
   * Broadcast, as in a trace of transformers. */
  MopValue *seen = mop_greater (b, keys, mop_add (b, queries, mop_index (b, -window)));

  seen = mop_bitwise_and (b, mop_bitwise_and (b, earlier, seen), tokens);
  seen = mop_bitwise_and (b, mop_bitwise_and (b, earlier, seen), tokens);
  return hide_others (b, mop_broadcast (b, seen,
                                        MOP_CONCAT (b, 0, mop_sizes (b, ids, MOP_INTS (0)),
                                                    MOP_VECTOR (b, 1, 1, 1)),
                                        MOP_BROADCAST_BIDIRECTIONAL));
}
