/* Ops that move blocks of elements, as Reshapes around a Transpose. */
#include "elements/onnxback/lowering.h"

typedef struct
{
  MopValue *sizes[2 * MOP_MAX_RANK];
  gint64 order[2 * MOP_MAX_RANK];
  guint n;
} Split;

static MopValue *
size_of (MopBuilder *b, MopValue *x, gint64 axis)
{
  return mop_sizes (b, x, MOP_INTS (axis));
}

static MopValue *
reshape_to (MopBuilder *b, MopValue *x, MopValue *const *sizes, guint n)
{
  return mop_reshape (b, x, mop_concat (b, sizes, n, 0), FALSE);
}

static MopValue *
rearrange (MopBuilder *b, MopValue *x, const Split *split)
{
  return mop_permute (b, reshape_to (b, x, split->sizes, split->n),
                      (MopInts){ split->order, split->n });
}

static MopValue *
refuse_unknown_rank (MopBuilder *b, const MopMatch *m)
{
  return mop_rank (MOP_OPERAND (m, 0)) == MOP_UNKNOWN_RANK
             ? mop_refuse_for_onnx (b, m, "with a known number of axes")
             : NULL;
}

static MopValue *
shuffle_channels (MopBuilder *b, const MopMatch *m)
{
  const MopShuffleChannelsAttrs *attrs = MOP_ROOT_ATTRS (m, ShuffleChannels);
  MopValue *x = MOP_OPERAND (m, 0), *groups = MOP_VECTOR (b, attrs->group);
  gint64 axis = attrs->axis, rank = mop_rank (x);
  MopValue *target = MOP_CONCAT (b, 0, mop_size_range (b, x, 0, axis), groups,
                                 mop_divide (b, size_of (b, x, axis), groups),
                                 mop_size_range (b, x, axis + 1, rank));
  MopValue *y =
      mop_move_axis (b, mop_reshape (b, x, target, FALSE), (gint)rank + 1, axis, axis + 1);

  return mop_reshape (b, y, mop_size_range (b, x, 0, rank), FALSE);
}

/* Between the channels and space */

static MopValue *
space_to_depth (MopBuilder *b, const MopMatch *m)
{
  const MopSpaceToDepthAttrs *attrs = MOP_ROOT_ATTRS (m, SpaceToDepth);
  MopValue *x = MOP_OPERAND (m, 0), *block = MOP_VECTOR (b, attrs->block_size),
           *sizes[MOP_MAX_RANK];
  gboolean blocks_first = attrs->mode == MOP_BLOCKS_FIRST;
  gint n = mop_rank (x) - 2;
  Split split = { { sizes[0] = size_of (b, x, 0), sizes[1] = size_of (b, x, 1) }, .n = 2 + 2 * n };

  if (n == 2 && blocks_first)
    return mop_decline (m, "ONNX has this form");
  split.order[blocks_first ? n + 1 : 1] = 1;
  for (gint i = 0; i < n; i++)
    {
      split.sizes[2 + 2 * i] = sizes[2 + i] = mop_divide (b, size_of (b, x, 2 + i), block);
      split.sizes[3 + 2 * i] = block;
      split.order[2 - blocks_first + i] = 3 + 2 * i;
      split.order[2 + n + i] = 2 + 2 * i;
      sizes[1] = mop_multiply (b, sizes[1], block);
    }
  return reshape_to (b, rearrange (b, x, &split), sizes, n + 2);
}

static MopValue *
depth_to_space (MopBuilder *b, const MopMatch *m)
{
  const MopDepthToSpaceAttrs *attrs = MOP_ROOT_ATTRS (m, DepthToSpace);
  MopValue *x = MOP_OPERAND (m, 0), *block = MOP_VECTOR (b, attrs->block_size);
  MopValue *sizes[MOP_MAX_RANK] = { size_of (b, x, 0), size_of (b, x, 1) };
  gboolean blocks_first = attrs->mode == MOP_BLOCKS_FIRST;
  gint n = mop_rank (x) - 2;
  Split split = { { sizes[0] }, { 0, blocks_first ? n + 1 : 1 }, 2 + 2 * n };

  if (n == 2)
    return mop_decline (m, "ONNX has this form");
  for (gint i = 0; i < n; i++)
    {
      split.sizes[split.order[2 + 2 * i] = 2 + n + i] = size_of (b, x, 2 + i);
      split.sizes[split.order[3 + 2 * i] = 2 - blocks_first + i] = block;
      sizes[1] = mop_divide (b, sizes[1], block);
      sizes[2 + i] = mop_multiply (b, size_of (b, x, 2 + i), block);
    }
  split.sizes[split.order[1]] = sizes[1];
  return reshape_to (b, rearrange (b, x, &split), sizes, n + 2);
}

/* Darknet reads its input as if it had fewer, larger planes. */
static MopValue *
reorg_yolo (MopBuilder *b, const MopMatch *m)
{
  gint64 stride = MOP_ROOT_ATTRS (m, ReorgYolo)->stride.at[0];
  MopValue *x = MOP_OPERAND (m, 0), *sizes = mop_size_range (b, x, 0, 4);
  MopValue *deeper = MOP_VECTOR (b, 1, stride * stride, 1, 1),
           *wider = MOP_VECTOR (b, 1, 1, stride, stride);
  MopValue *y = mop_reshape (b, x, mop_divide (b, mop_multiply (b, sizes, wider), deeper), FALSE);

  return mop_reshape (b, mop_space_to_depth (b, y, stride, MOP_BLOCKS_FIRST),
                      mop_divide (b, mop_multiply (b, sizes, deeper), wider), FALSE);
}

/* Between the batch and space. Axes whose block is known to be 1 are not split. */

static MopValue *
block_of (MopBuilder *b, const MopMatch *m, gint axis)
{
  MopValue *block = mop_narrow (b, mop_as_indices (b, MOP_OPERAND (m, 1)), 0, axis, axis + 1);
  gint64 size;

  return mop_value_get_int (block, &size) && size == 1 ? NULL : block;
}

static MopValue *
space_to_batch (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = mop_pad (b, MOP_OPERAND (m, 0), MOP_OPERAND (m, 2), MOP_OPERAND (m, 3), NULL,
                         MOP_PAD_CONSTANT);
  MopValue *sizes[MOP_MAX_RANK] = { size_of (b, x, 0) };
  Split split = { { sizes[0] }, .n = 1 };
  gint64 kept[MOP_MAX_RANK] = { 0 };
  guint n_blocks = 0;

  for (gint i = 1; i < mop_rank (x); i++)
    {
      MopValue *block = block_of (b, m, i);

      sizes[i] = block ? mop_divide (b, size_of (b, x, i), block) : size_of (b, x, i);
      split.sizes[kept[i] = split.n++] = sizes[i];
      if (!block)
        continue;
      split.sizes[split.order[n_blocks++] = split.n++] = block;
      sizes[0] = mop_multiply (b, sizes[0], block);
    }
  for (gint i = 0; i < mop_rank (x); i++)
    split.order[n_blocks + i] = kept[i];
  return reshape_to (b, rearrange (b, x, &split), sizes, MAX (mop_rank (x), 1));
}

static MopValue *
batch_to_space (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = MOP_OPERAND (m, 0), *sizes[MOP_MAX_RANK] = { size_of (b, x, 0) },
           *blocks[MOP_MAX_RANK];
  Split split = { .n = 1 };
  guint n_blocks = 0;

  for (gint i = 1; i < mop_rank (x); i++)
    if ((blocks[i] = block_of (b, m, i)))
      sizes[0] = mop_divide (b, sizes[0], split.sizes[n_blocks++] = blocks[i]);
  split.sizes[split.order[0] = n_blocks] = sizes[0];
  for (gint i = 1, block = 0; i < mop_rank (x); i++)
    {
      split.sizes[split.order[split.n++] = n_blocks + i] = sizes[i] = size_of (b, x, i);
      if (!blocks[i])
        continue;
      split.order[split.n++] = block++;
      sizes[i] = mop_multiply (b, sizes[i], blocks[i]);
    }
  return mop_pad (b, reshape_to (b, rearrange (b, x, &split), sizes, mop_rank (x)),
                  mop_negative (b, MOP_OPERAND (m, 2)), mop_negative (b, MOP_OPERAND (m, 3)), NULL,
                  MOP_PAD_CONSTANT);
}

/* Gathers the rows of the patches, and then their columns. */
static MopValue *
image_patches (MopBuilder *b, const MopMatch *m)
{
  const MopExtractImagePatchesAttrs *attrs = MOP_ROOT_ATTRS (m, ExtractImagePatches);
  MopValue *x = MOP_OPERAND (m, 0), *one = mop_index (b, 1);

  for (gint i = 2; i-- > 0;)
    {
      gint64 span = (attrs->sizes.at[i] - 1) * attrs->rates.at[i] + 1,
             stride = attrs->strides.at[i];
      MopValue *size = mop_size (b, x, 2 + i);
      MopValue *room = mop_affine (b, size, 1, attrs->auto_pad == MOP_AUTO_PAD_VALID ? -span : -1);
      MopValue *starts =
          mop_range (b, mop_index (b, 0), mop_add (b, room, one), mop_index (b, stride), MOP_I64);
      MopValue *offsets = mop_range (b, mop_index (b, 0), mop_index (b, span),
                                     mop_index (b, attrs->rates.at[i]), MOP_I64);
      MopValue *places = mop_add (b, mop_add_axes (b, offsets, MOP_INTS (1)), starts);

      if (attrs->auto_pad != MOP_AUTO_PAD_VALID)
        {
          MopValue *total = mop_relu (
              b, mop_affine (b, mop_floor_mod (b, room, mop_index (b, stride)), -1, span - 1));
          MopValue *before =
              mop_divide (b, mop_affine (b, total, 1, attrs->auto_pad == MOP_AUTO_PAD_SAME_LOWER),
                          mop_index (b, 2));

          /* Places before the image count from the end, where the zeros are. */
          x = mop_pad_axis (b, x, mop_index (b, 2 + i), mop_index (b, span), NULL);
          places = mop_subtract (b, places, before);
        }
      x = mop_take (b, x, places, 2 + i);
    }
  x = mop_permute (b, x, MOP_INTS (0, 2, 4, 1, 3, 5));
  return mop_reshape (b, x, MOP_CONCAT (b, 0, MOP_VECTOR (b, 0, -1), mop_size_range (b, x, 4, 6)),
                      TRUE);
}

MOP_DEFINE_PASS (onnx_blocks, "onnx-blocks",
                 "Decompose ShuffleChannels and the other block rearrangements that ONNX lacks",
                 MOP_LOWERING,
                 MOP_RULES ({ "ShuffleChannels|SpaceToDepth|DepthToSpace|SpaceToBatch|BatchToSpace",
                              refuse_unknown_rank },
                            { "ShuffleChannels", shuffle_channels },
                            { "SpaceToDepth", space_to_depth }, { "DepthToSpace", depth_to_space },
                            { "ReorgYolo", reorg_yolo }, { "SpaceToBatch", space_to_batch },
                            { "BatchToSpace", batch_to_space },
                            { "ExtractImagePatches", image_patches }));
