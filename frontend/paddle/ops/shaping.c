/* Ops that read or rearrange the axes. */
#include "frontend/common/lower/lower.h"
#include "frontend/paddle/paddle.h"

/* The variant is the type. */
static MopValue *
translate_shape (MopBuilder *b, MopCall *call)
{
  return mop_cast (b, mop_shape (b, mop_arg (call, 0)), call->row->variant);
}

static MopValue *
translate_numel (MopBuilder *b, MopCall *call)
{
  return mop_paddle_as_declared (
      call, mop_reduce_prod (b, mop_shape (b, mop_arg (call, 0)), MOP_VECTOR (b, 0), FALSE));
}

static MopValue *
translate_reshape (MopBuilder *b, MopCall *call)
{
  return mop_reshape (b, mop_arg (call, 0), mop_paddle_vector_arg (call, 1), TRUE);
}

static MopValue *
translate_flatten (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  gint64 first = mop_get_int (call, "start_axis", 1), last = mop_get_int (call, "stop_axis", 1);
  gint rank = mop_need_rank (b, x);

  if (rank == 0)
    return mop_as_vector (b, x);
  first = mop_need_axis (b, first, rank);
  last = mop_need_axis (b, last, rank);
  return first <= last ? mop_lower_flatten_any (b, x, first, last + 1)
                       : mop_fail (b, "the first axis lies after the last");
}

static MopValue *
translate_to_matrix (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_add_axes (b, mop_arg (call, 0), MOP_INTS (0));
  gint64 axis = mop_need_axis (b, mop_get_int (call, "axis", 1), mop_need_rank (b, x)) + 1;

  return mop_lower_flatten (b, mop_lower_flatten (b, x, axis, mop_rank (x)), 0, axis);
}

/* An axis that is named stays if its size is not 1. Paddle takes an unknown size for 1. */
static MopValue *
translate_squeeze (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  MopInts named = mop_paddle_ints_arg (call, 1);
  gint rank = mop_need_rank (b, x);
  gint64 axes[MOP_MAX_RANK];
  guint n = 0, set = named.n ? 0 : G_MAXUINT;

  for (guint i = 0; i < named.n && rank > 0; i++)
    set |= 1U << mop_need_axis (b, named.at[i], rank);
  for (gint axis = 0; axis < rank; axis++)
    if (set & 1U << axis)
      {
        MopDim dim = mop_dim_of (x, axis);

        if (named.n == 0 && dim.min <= 1)
          mop_need_size (b, x, axis);
        if (dim.min <= 1 && dim.max >= 1)
          axes[n++] = axis;
        else
          mop_rely_on (b, mop_not_equal (b, mop_size (b, x, axis), mop_index (b, 1)));
      }
  return mop_paddle_as_declared (call, mop_drop_axes (b, x, (MopInts){ axes, n }));
}

/* Each axis counts in the result of those before it. */
static MopValue *
translate_unsqueeze (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  MopInts axes = mop_paddle_ints_arg (call, 1);

  for (guint i = 0; i < axes.n && !mop_builder_failed (b); i++)
    x = mop_add_axes (b, x, MOP_INTS (axes.at[i]));
  return x;
}

static MopValue *
translate_transpose (MopBuilder *b, MopCall *call)
{
  MopInts given = mop_need_ints (call, "perm");
  gint64 *order = mop_raw_new0 (call->model, gint64, given.n);

  for (guint i = 0; i < given.n; i++)
    order[i] = mop_need_axis (b, given.at[i], given.n);
  return mop_transpose (b, mop_arg (call, 0), mop_vector (b, (MopInts){ order, given.n }));
}

/* A size of -1 leaves its axis alone. */
static MopValue *
expand (MopBuilder *b, MopValue *x, MopValue *target)
{
  target = mop_select (b, mop_less (b, target, mop_index (b, 0)), mop_index (b, 1), target);
  return mop_broadcast (b, x, target, MOP_BROADCAST_BIDIRECTIONAL);
}

static MopValue *
translate_expand (MopBuilder *b, MopCall *call)
{
  return expand (b, mop_arg (call, 0), mop_paddle_vector_arg (call, 1));
}

static MopValue *
translate_expand_as (MopBuilder *b, MopCall *call)
{
  MopValue *like = mop_optional_arg (call, 1);
  MopInts target = mop_get_ints (call, "target_shape", MOP_NO_INTS);

  return expand (b, mop_arg (call, 0), like ? mop_shape (b, like) : mop_vector (b, target));
}

static MopValue *
translate_broadcast_tensors (MopBuilder *b, MopCall *call)
{
  const MopBundle *list = mop_paddle_list_arg (call, 0);
  g_autofree MopValue **results = g_memdup2 (list->values, list->n_values * sizeof (MopValue *));

  mop_broadcast_together (b, results, list->n_values);
  mop_paddle_give_list (call, 0, results, list->n_values);
  return NULL;
}

static MopValue *
translate_tile (MopBuilder *b, MopCall *call)
{
  return mop_tile (b, mop_arg (call, 0), mop_paddle_vector_arg (call, 1));
}

static MopValue *
translate_roll (MopBuilder *b, MopCall *call)
{
  return mop_lower_roll (b, mop_arg (call, 0), mop_paddle_vector_arg (call, 1),
                         mop_get_ints (call, "axis", MOP_NO_INTS));
}

static MopValue *
translate_shuffle (MopBuilder *b, MopCall *call)
{
  gboolean is_last = mop_paddle_is_channels_last (call);
  MopValue *x = mop_enter_layout (b, mop_arg (call, 0), 4, is_last);

  if (call->row->variant == MOP_OP_DepthToSpace)
    x = mop_depth_to_space (b, x, mop_need_int (call, "upscale_factor"), MOP_DEPTH_FIRST);
  else if (call->row->variant == MOP_OP_SpaceToDepth)
    x = mop_space_to_depth (b, x, mop_need_int (call, "downscale_factor"), MOP_DEPTH_FIRST);
  else
    x = mop_shuffle_channels (b, x, 1, mop_need_int (call, "groups"));
  return mop_leave_layout (b, x, 4, is_last);
}

/* clang-format off */
const MopTranslator mop_paddle_shaping[] = {
  ALIKE ("assign",                    "X", mop_translate_identity),
  PIR   ("assign_out",                mop_translate_identity),
  ALIKE ("memcpy",                    "X", mop_translate_identity, .harmless = "dst_place_type"),
  ALIKE ("share_data",                "X", mop_translate_identity),

  ALIKE ("broadcast_tensors",         "X* > Out*", translate_broadcast_tensors),
  ALIKE ("channel_shuffle",           "X", translate_shuffle, MOP_OP_ShuffleChannels),
  BOTH  ("expand", "expand_v2",       "X Shape|expand_shapes_tensor*|@shape", translate_expand),
  FLUID ("expand",                    "X ExpandTimes|expand_times_tensor*|@expand_times", translate_tile),
  BOTH  ("expand_as", "expand_as_v2", "X Y|target_tensor", translate_expand_as),
  BOTH  ("flatten", "flatten_contiguous_range", "X", translate_flatten),
  FLUID ("flatten",                   "X", translate_to_matrix),
  FLUID ("flatten2",                  "X", translate_to_matrix),
  ALIKE ("flip",                      "X", mop_translate_flip),
  BOTH  ("numel", "size",             "Input", translate_numel),
  ALIKE ("pixel_shuffle",             "X", translate_shuffle, MOP_OP_DepthToSpace),
  ALIKE ("pixel_unshuffle",           "X", translate_shuffle, MOP_OP_SpaceToDepth),
  BOTH  ("reshape", "reshape2",       "X ShapeTensor*|Shape|@shape", translate_reshape, .harmless = "inplace"),
  FLUID ("reshape",                   "X Shape|@shape", translate_reshape, .harmless = "inplace"),
  FLUID ("reverse",                   "X", mop_translate_flip),
  ALIKE ("roll",                      "X ShiftsTensor|@shifts", translate_roll),
  ALIKE ("shape",                     "Input", translate_shape, MOP_I32),
  PIR   ("shape64",                   translate_shape, MOP_I64),
  FLUID ("shuffle_channel",           "X groups=group", translate_shuffle, MOP_OP_ShuffleChannels),
  BOTH  ("squeeze", "squeeze2",       "X @axes", translate_squeeze),
  ALIKE ("tile",                      "X RepeatTimes|repeat_times_tensor*|@repeat_times", translate_tile),
  BOTH  ("transpose", "transpose2",   "X perm=axis", translate_transpose),
  FLUID ("transpose",                 "X perm=axis", translate_transpose),
  BOTH  ("unsqueeze", "unsqueeze2",   "X AxesTensor|AxesTensorList*|@axes", translate_unsqueeze),
  { NULL },
};
/* clang-format on */
