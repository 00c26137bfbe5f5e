#include "core/ops/checks.h"

/* Starts the output's shape from that of x. Returns FALSE when there is nothing more to do. */
static gboolean
start_from_input (MopBuilder *b, MopNode *node, gint least_rank, MopShapeBuffer *shape)
{
  const MopValue *x = mop_input (node, 0);

  if (!mop_check_rank (b, node, 0, least_rank, MOP_MAX_RANK))
    return FALSE;
  mop_shape_buffer_init (shape, x->shape);
  if (shape->rank == MOP_UNKNOWN_RANK)
    mop_infer_same (b, node);
  return shape->rank != MOP_UNKNOWN_RANK;
}

static void
set_output (MopBuilder *b, MopNode *node, MopShape shape)
{
  mop_infer_output (b, node, 0, mop_input (node, 0)->dtype, shape);
}

static void
depth_to_space_infer (MopBuilder *b, MopNode *node)
{
  gint64 block = MOP_ATTRS (node, DepthToSpace)->block_size;
  MopShapeBuffer shape;

  if (!mop_check_count (b, node, "block_size", block, 1) || !start_from_input (b, node, 3, &shape))
    return;
  for (gint i = 2; i < shape.rank; i++)
    {
      if (!mop_check_divide (b, node, &shape.dims[1], mop_dim (block)))
        return;
      shape.dims[i] = mop_dim_multiply (shape.dims[i], mop_dim (block));
    }
  set_output (b, node, mop_shape_of_buffer (&shape));
}

static void
infer_deeper (MopBuilder *b, MopNode *node, gint64 block)
{
  MopShapeBuffer shape;

  if (!mop_check_count (b, node, "the block size", block, 1)
      || !start_from_input (b, node, 3, &shape))
    return;
  for (gint i = 2; i < shape.rank; i++)
    {
      if (!mop_check_divide (b, node, &shape.dims[i], mop_dim (block)))
        return;
      shape.dims[1] = mop_dim_multiply (shape.dims[1], mop_dim (block));
    }
  set_output (b, node, mop_shape_of_buffer (&shape));
}

static void
space_to_depth_infer (MopBuilder *b, MopNode *node)
{
  infer_deeper (b, node, MOP_ATTRS (node, SpaceToDepth)->block_size);
}

static void
reorg_yolo_infer (MopBuilder *b, MopNode *node)
{
  MopInts stride = MOP_ATTRS (node, ReorgYolo)->stride;

  if (stride.n == 0 || !mop_ints_all_are (stride, stride.at[0]))
    mop_infer_fail (b, node, "it takes one stride for both axes");
  else if (mop_check_ranks (b, node, "4"))
    infer_deeper (b, node, stride.at[0]);
}

/* The @n sizes that operand @index lists. */
static gboolean
read_sizes (MopBuilder *b, const MopNode *node, guint index, gint n, MopShapeBuffer *sizes)
{
  if (!mop_check_rank (b, node, index, 1, 1) || !mop_check_size (b, node, index, 0, n)
      || !mop_infer_sizes (b, node, index, sizes))
    return FALSE;
  if (sizes->rank == MOP_UNKNOWN_RANK)
    mop_shape_buffer_init_rank (sizes, n);
  return TRUE;
}

typedef struct
{
  MopShapeBuffer shape, block, begin, end;
} BatchBlocks;

static gboolean
read_batch_blocks (MopBuilder *b, MopNode *node, BatchBlocks *blocks)
{
  if (!start_from_input (b, node, 2, &blocks->shape)
      || !read_sizes (b, node, 1, blocks->shape.rank, &blocks->block)
      || !read_sizes (b, node, 2, blocks->shape.rank, &blocks->begin)
      || !read_sizes (b, node, 3, blocks->shape.rank, &blocks->end)
      || !mop_check_same_dtype (b, node, 2, 1) || !mop_check_same_dtype (b, node, 3, 1))
    return FALSE;
  if (blocks->block.dims[0].min > 1 || blocks->begin.dims[0].min > 0 || blocks->end.dims[0].min > 0)
    return mop_infer_fail (b, node, "the batch axis takes no block and no margin");
  return TRUE;
}

static void
space_to_batch_infer (MopBuilder *b, MopNode *node)
{
  BatchBlocks blocks;
  MopDim *dims = blocks.shape.dims;

  if (!read_batch_blocks (b, node, &blocks))
    return;
  for (gint i = 1; i < blocks.shape.rank; i++)
    {
      dims[i] = mop_dim_add (dims[i], mop_dim_add (blocks.begin.dims[i], blocks.end.dims[i]));
      if (!mop_check_divide (b, node, &dims[i], blocks.block.dims[i]))
        return;
      dims[0] = mop_dim_multiply (dims[0], blocks.block.dims[i]);
    }
  set_output (b, node, mop_shape_of_buffer (&blocks.shape));
}

static void
batch_to_space_infer (MopBuilder *b, MopNode *node)
{
  BatchBlocks blocks;
  MopDim *dims = blocks.shape.dims;

  if (!read_batch_blocks (b, node, &blocks))
    return;
  for (gint i = 1; i < blocks.shape.rank; i++)
    {
      if (!mop_check_divide (b, node, &dims[0], blocks.block.dims[i]))
        return;
      dims[i] = mop_dim_subtract (mop_dim_multiply (dims[i], blocks.block.dims[i]),
                                  mop_dim_add (blocks.begin.dims[i], blocks.end.dims[i]));
      if (dims[i].max < 0)
        {
          mop_infer_fail (b, node, "it crops more than there is of axis %d", i);
          return;
        }
      dims[i].min = MAX (dims[i].min, 0);
    }
  set_output (b, node, mop_shape_of_buffer (&blocks.shape));
}

static void
shuffle_channels_infer (MopBuilder *b, MopNode *node)
{
  const MopShuffleChannelsAttrs *attrs = node->attrs;
  MopDim channels = mop_input_dim (node, 0, attrs->axis);

  if (mop_check_count (b, node, "group", attrs->group, 1)
      && mop_check_divide (b, node, &channels, mop_dim (attrs->group)))
    mop_infer_same (b, node);
}

static MopDim
count_patches (const MopExtractImagePatchesAttrs *attrs, MopDim size, guint axis)
{
  if (attrs->auto_pad == MOP_AUTO_PAD_VALID)
    {
      gint64 overhang = (attrs->sizes.at[axis] - 1) * attrs->rates.at[axis];

      size = mop_dim_maximum (mop_dim_subtract (size, mop_dim (overhang)), mop_dim (0));
    }
  return mop_dim_divide_up (size, attrs->strides.at[axis]);
}

static void
image_patches_infer (MopBuilder *b, MopNode *node)
{
  const MopExtractImagePatchesAttrs *attrs = node->attrs;

  if (!mop_check_ranks (b, node, "4") || !mop_check_counts (b, node, "sizes", attrs->sizes, 2, 1)
      || !mop_check_counts (b, node, "strides", attrs->strides, 2, 1)
      || !mop_check_counts (b, node, "rates", attrs->rates, 2, 1))
    return;
  if (attrs->auto_pad == MOP_AUTO_PAD_EXPLICIT)
    {
      mop_infer_fail (b, node, "it takes no explicit padding");
      return;
    }

  MopDim area = mop_dim (attrs->sizes.at[0] * attrs->sizes.at[1]);

  set_output (b, node,
              MOP_SHAPE (mop_input_dim (node, 0, 0),
                         mop_dim_multiply (mop_input_dim (node, 0, 1), area),
                         count_patches (attrs, mop_input_dim (node, 0, 2), 0),
                         count_patches (attrs, mop_input_dim (node, 0, 3), 1)));
}

static void
col2im_infer (MopBuilder *b, MopNode *node)
{
  const MopCol2ImAttrs *attrs = node->attrs;
  MopShapeBuffer shape, image, kernel;

  if (!mop_check_rank (b, node, 0, 2, 3)
      || !mop_check_counts (b, node, "strides", attrs->strides, 2, 1)
      || !mop_check_counts (b, node, "dilations", attrs->dilations, 2, 1)
      || !mop_check_counts (b, node, "pads_begin", attrs->pads_begin, 2, 0)
      || !mop_check_counts (b, node, "pads_end", attrs->pads_end, 2, 0)
      || !read_sizes (b, node, 1, 2, &image) || !read_sizes (b, node, 2, 2, &kernel)
      || !start_from_input (b, node, 2, &shape))
    return;

  shape.rank--;
  if (!mop_check_divide (b, node, &shape.dims[shape.rank - 1],
                         mop_shape_count (mop_shape_of_buffer (&kernel))))
    return;
  mop_shape_buffer_extend (&shape, mop_shape_of_buffer (&image));
  set_output (b, node, mop_shape_of_buffer (&shape));
}

#include "core/ops/define.h"

#include "core/ops/blocks.def"
