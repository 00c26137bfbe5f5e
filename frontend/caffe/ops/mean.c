/* Subtracts the image of `mean-file`, cropped to the input. */
#include "core/graph/port.h"
#include "frontend/caffe/caffe.h"

static void
get_mean_offsets (MopCall *call, gint64 *offsets)
{
  const char *text = mop_raw_get_option (call->model, "mean-file-offsets");
  g_autofree char *bare = text ? g_strdelimit (g_strdup (text), "()[]", ' ') : NULL;
  MopShapeBuffer pair;

  if (!bare)
    return;
  if (mop_shape_parse (bare, &pair, NULL) && pair.rank == 2
      && mop_shape_is_static (mop_shape_of_buffer (&pair)))
    {
      offsets[0] = pair.dims[1].min;
      offsets[1] = pair.dims[0].min;
    }
  else
    mop_fail_with (call->b, g_error_new (MOP_ERROR, MOP_ERROR_USAGE,
                                         "`mean-file-offsets` is \"%s\", not \"(x,y)\"", text));
}

static MopValue *
translate_mean (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *image = mop_arg (call, 1), *mean = image;
  gint64 offsets[2];

  if (mop_rank (image) < 3)
    return mop_fail (b, "the mean file holds %s, which is not an image", mop_type_text (b, image));
  for (gint axis = -2; axis < 0; axis++)
    offsets[axis + 2] = (mop_size_of (image, axis) - mop_need_size (b, x, axis)) / 2;
  get_mean_offsets (call, offsets);

  for (gint axis = -2; axis < 0; axis++)
    {
      gint64 start = offsets[axis + 2], size = mop_size_of (x, axis);

      if (start < 0 || start > mop_size_of (image, axis) - size)
        return mop_fail (b, "the mean image, %s, does not cover the input, %s",
                         mop_type_text (b, image), mop_type_text (b, x));
      mean = mop_narrow (b, mean, mop_rank (image) + axis, start, start + size);
    }
  /* At other sizes the Subtract fails, unless it can broadcast. */
  mop_rely_on (b, mop_sizes (b, x, MOP_INTS (-2, -1)));
  return mop_subtract (b, x, mean);
}

const MopTranslator mop_caffe_mean = { MOP_ORIGIN_MEAN_IMAGE, 0, translate_mean };
