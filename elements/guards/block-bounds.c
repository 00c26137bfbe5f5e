/* OpenVINO divides the bounds of a dynamic size by the block of a SpaceToDepth. If the size is
 * known not to be 0, as after a Pad or a convolution, "no limit" thus becomes a limit near 2^62,
 * and the sizes and the memory that follow from it overflow. Its Divide keeps a size unlimited. */
#include "elements/guards/guard.h"

#include "frontend/common/lower/layout.h"

/* Moves the places within the blocks along @axis to before or behind the channels. */
static MopValue *
deepen (MopBuilder *b, MopValue *x, gint rank, gint axis, const MopSpaceToDepthAttrs *attrs)
{
  MopValue *block = MOP_VECTOR (b, attrs->block_size);
  MopValue *count = mop_divide (b, mop_size_range (b, x, axis, axis + 1), block);
  MopValue *depth = mop_multiply (b, mop_size_range (b, x, 1, 2), block);
  MopValue *split = MOP_CONCAT (b, 0, mop_size_range (b, x, 0, axis), count, block,
                                mop_size_range (b, x, axis + 1, rank));
  MopValue *y = mop_move_axis (b, mop_reshape (b, x, split, FALSE), rank + 1, axis + 1,
                               attrs->mode == MOP_BLOCKS_FIRST ? 1 : 2);
  MopValue *joined =
      MOP_CONCAT (b, 0, mop_size_range (b, y, 0, 1), depth, mop_size_range (b, y, 3, rank + 1));

  return mop_reshape (b, y, joined, FALSE);
}

static MopValue *
spell_out (MopBuilder *b, const MopMatch *m)
{
  const MopSpaceToDepthAttrs *attrs = MOP_ATTRS (mop_root (m), SpaceToDepth);
  MopValue *x = mop_bound (m, "x");
  gint rank = mop_rank (x);

  if (rank < 3 || mop_shape_is_static (mop_shape_slice (x->shape, 2, rank)))
    return NULL;
  for (gint i = 2; i < rank; i++)
    x = deepen (b, x, rank, attrs->mode == MOP_BLOCKS_FIRST ? rank + 1 - i : i, attrs);
  return x;
}

MOP_DEFINE_GUARD (block_bounds, "guard-block-bounds",
                  "Rewrite a SpaceToDepth of dynamic sizes as Reshapes and Transposes",
                  MOP_FAULT ("The sizes after a SpaceToDepth of dynamic sizes overflow."),
                  MOP_RULES ({ "SpaceToDepth(x)", spell_out }));
