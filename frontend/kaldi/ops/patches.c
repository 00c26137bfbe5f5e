/* Components that pick columns by an index table: permutations, convolutions and pooling. */
#include "frontend/kaldi/net.h"

#define MOST_INDICES ((gint64)1 << 21)

/* A table of indices to fill, or NULL. */
static MopTensor *
new_table (MopBuilder *b, gint64 n_rows, gint64 n_columns, gint32 **indices)
{
  if (n_rows < 1 || n_columns < 1)
    mop_fail (b, "its sizes leave nothing to compute");
  else if (n_rows > MOST_INDICES / n_columns)
    mop_fail_with (b, g_error_new (MOP_ERROR, MOP_ERROR_LIMIT,
                                   "it reads more than the limit of %" G_GINT64_FORMAT " columns",
                                   MOST_INDICES));
  return mop_builder_failed (b)
             ? NULL
             : mop_tensor_new_blank (MOP_I32, MOP_INTS (n_rows, n_columns), (gpointer *)indices);
}

/* An axis of a walk over a frame's columns. */
typedef struct
{
  gint64 size, stride;
} Step;

typedef struct
{
  Step at[3];
  guint n;
} Walk;

#define WALK(...) ((Walk){ { __VA_ARGS__ }, sizeof ((Step[]){ __VA_ARGS__ }) / sizeof (Step) })

static gint64
count_steps (Walk walk)
{
  gint64 count = 1;

  for (guint i = 0; i < walk.n; i++)
    count = MIN (count * CLAMP (walk.at[i].size, 0, G_MAXINT32), MOST_INDICES + 1);
  return count;
}

static gint64
get_column (Walk walk, gint64 step)
{
  gint64 column = 0;

  for (guint i = walk.n; i-- > 0; step /= walk.at[i].size)
    column += step % walk.at[i].size * CLAMP (walk.at[i].stride, -G_MAXINT32, G_MAXINT32);
  return column;
}

/* [frames, places, patch] */
static MopValue *
take_patches (MopBuilder *b, MopValue *x, Walk places, Walk patch)
{
  gint64 n_places = count_steps (places), size = count_steps (patch),
         width = mop_need_size (b, x, 1);
  gint32 *indices;
  g_autoptr (MopTensor) table = new_table (b, n_places, size, &indices);

  for (gint64 i = 0; table && i < n_places * size; i++)
    {
      gint64 column = get_column (places, i / size) + get_column (patch, i % size);

      if (column < 0 || column >= width)
        return mop_fail (b, "a patch reaches outside %s", mop_type_text (b, x));
      indices[i] = (gint32)column;
    }
  return mop_take (b, x, mop_const (b, table), 1);
}

static gint64
need_count (MopCall *call, const char *name)
{
  gint64 count = mop_need_int (call, name);

  if (count < 1)
    mop_fail (call->b, "%s is %" G_GINT64_FORMAT, name, count);
  return MAX (count, 1);
}

/* The places of a window along an axis whose entries are @stride apart. */
static Step
slide (gint64 size, gint64 window, gint64 step, gint64 stride)
{
  return (Step){ size < window ? 0 : 1 + (size - window) / step, step * stride };
}

static MopValue *
filter (MopBuilder *b, MopCall *call, MopValue *patches, const char *filters)
{
  MopValue *weights = mop_kaldi_matrix (call, filters);

  return mop_lower_rows (
      b, mop_kaldi_affine (b, patches, weights,
                           mop_kaldi_vector (call, call->version == 1 ? "1" : "BiasParams")));
}

static MopValue *
convolution_1d (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  gint64 size = need_count (call, "PatchDim"), step = need_count (call, "PatchStep"),
         stride = need_count (call, "PatchStride");
  gint64 n_frames = mop_need_size (b, x, 1) / stride;
  gboolean interleaved = mop_get_bool (call, "AppendedConv", FALSE);
  gint64 spacing = interleaved ? n_frames : 1;
  Walk patch = WALK ({ n_frames, interleaved ? 1 : stride }, { size, spacing });

  return filter (b, call, take_patches (b, x, WALK (slide (stride, size, step, spacing)), patch),
                 call->version == 1 ? "0" : "FilterParams");
}

static MopValue *
convolution_2d (MopBuilder *b, MopCall *call)
{
  gint64 nx = need_count (call, "InputXDim"), ny = need_count (call, "InputYDim"),
         nz = need_count (call, "InputZDim");
  gint64 wx = need_count (call, "FiltXDim"), wy = need_count (call, "FiltYDim");
  gboolean z_is_last = mop_need_int (call, "InputVectorization") == 1;
  gint64 sx = ny * nz, sy = z_is_last ? nz : 1, sz = z_is_last ? 1 : ny;
  Walk places = WALK (slide (nx, wx, need_count (call, "FiltXStep"), sx),
                      slide (ny, wy, need_count (call, "FiltYStep"), sy));

  return filter (
      b, call,
      take_patches (b, mop_arg (call, 0), places, WALK ({ wx, sx }, { wy, sy }, { nz, sz })),
      "FilterParams");
}

/* Its frames have been appended, so the input is [frames, times * heights, filters]. One more
 * entry, of zeros, stands for every height outside. */
static MopValue *
time_height_convolution (MopBuilder *b, MopCall *call)
{
  MopInts pairs = mop_need_ints (call, "Offsets");
  gint64 height = need_count (call, "HeightIn"), n_places = need_count (call, "HeightOut"),
         step = need_count (call, "HeightSubsampleOut");
  MopValue *x =
      mop_kaldi_rows (b, mop_arg (call, 0), MOP_INTS (-1, need_count (call, "NumFiltersIn")));
  gint64 outside = mop_need_size (b, x, 1);
  gint32 *indices;
  g_autoptr (MopTensor) table = new_table (b, n_places, pairs.n / 2, &indices);

  for (gint64 place = 0; table && place < n_places; place++)
    for (gint64 i = 0, time = 0; i < pairs.n; i += 2)
      {
        gint64 at = place * step + pairs.at[i + 1];

        time += i > 0 && pairs.at[i] != pairs.at[i - 2];
        if ((time + 1) * height > outside)
          return mop_fail (b, "the input is lower than %" G_GINT64_FORMAT, height);
        *indices++ = (gint32)(at >= 0 && at < height ? time * height + at : outside);
      }

  MopValue *before = MOP_VECTOR (b, 0, 0, 0);

  x = mop_take (b, mop_pad (b, x, before, MOP_VECTOR (b, 0, 1, 0), NULL, MOP_PAD_CONSTANT),
                mop_const (b, table), 1);
  return filter (b, call, mop_kaldi_rows (b, x, MOP_INTS (n_places, -1)), "LinearParams");
}

static MopValue *
pooling_1d (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  gint64 size = need_count (call, "PoolSize"), stride = need_count (call, "PoolStride");
  Step pools = slide (mop_need_size (b, x, 1) / stride, size,
                      call->version == 1 ? need_count (call, "PoolStep") : size, stride);

  return mop_kaldi_reduce (
      b, call->row->variant,
      take_patches (b, x, WALK (pools, { stride, 1 }), WALK ({ size, stride })), 2);
}

static MopValue *
pooling_3d (MopBuilder *b, MopCall *call)
{
  Walk places = { .n = 3 }, patch = { .n = 3 };
  gint64 stride = 1;

  for (guint i = 3; i-- > 0;)
    {
      gint64 size = need_count (call, mop_raw_printf (call->model, "Input%cDim", 'X' + i));

      patch.at[i] =
          (Step){ need_count (call, mop_raw_printf (call->model, "Pool%cSize", 'X' + i)), stride };
      places.at[i] =
          slide (size, patch.at[i].size,
                 need_count (call, mop_raw_printf (call->model, "Pool%cStep", 'X' + i)), stride);
      stride = MIN (stride * size, G_MAXINT32);
    }
  return mop_kaldi_reduce (b, MOP_OP_ReduceMax, take_patches (b, mop_arg (call, 0), places, patch),
                           2);
}

/* Groups of unequal sizes are filled up from a column of zeros. */
static MopValue *
sum_group (MopBuilder *b, MopCall *call)
{
  MopInts sizes = mop_need_ints (call, "Sizes");
  MopValue *x = mop_arg (call, 0), *before = MOP_VECTOR (b, 0, 0);
  gint64 width = mop_need_size (b, x, 1), largest = 0, total = 0, column = 0;
  gint32 *indices;

  for (guint i = 0; i < sizes.n; i++)
    {
      largest = MAX (largest, sizes.at[i]);
      total += MAX (sizes.at[i], 0);
    }
  if (total != width)
    return mop_fail (b, "the groups do not add up to the width of %s", mop_type_text (b, x));

  g_autoptr (MopTensor) table = new_table (b, sizes.n, largest, &indices);

  for (gint64 i = 0; table && i < sizes.n * largest; i++)
    indices[i] = (gint32)(i % largest < sizes.at[i / largest] ? column++ : width);
  x = mop_pad (b, x, before, MOP_VECTOR (b, 0, 1), NULL, MOP_PAD_CONSTANT);
  return mop_kaldi_reduce (b, MOP_OP_ReduceSum, mop_take (b, x, mop_const (b, table), 1), 2);
}

/* nnet1 counts from 1, and nnet2 lists where each column goes instead of where it comes from. */
static MopValue *
permute (MopBuilder *b, MopCall *call)
{
  MopInts list = mop_need_ints (call, call->row->data);
  MopValue *x = mop_arg (call, 0);
  gint64 width = mop_need_size (b, x, 1),
         *columns = mop_builder_alloc (b, list.n * sizeof (gint64));

  for (guint i = 0; i < list.n; i++)
    {
      gint64 column = list.at[i] - (call->version == 1);

      if (column < 0 || column >= width || (call->version == 2 && column >= list.n))
        return mop_fail (b, "%s has no column %" G_GINT64_FORMAT, mop_type_text (b, x), column);
      columns[call->version == 2 ? column : i] = call->version == 2 ? i : column;
    }
  return mop_take (b, x, mop_vector (b, (MopInts){ columns, list.n }), 1);
}

const MopTranslator mop_kaldi_patches[] = {
  { "AveragePoolingComponent", 1, pooling_1d, MOP_OP_ReduceMean },
  { "ConvolutionComponent", 3, convolution_2d },
  { "Convolutional1dComponent", 2, convolution_1d },
  { "ConvolutionalComponent", 1, convolution_1d },
  { "Copy", 1, permute, .data = "List" },
  { "MaxPoolingComponent", 1, pooling_1d, MOP_OP_ReduceMax },
  { "MaxpoolingComponent", 2, pooling_1d, MOP_OP_ReduceMax },
  { "MaxpoolingComponent", 3, pooling_3d },
  { "PermuteComponent", 2, permute, .data = "Reorder" },
  { "PermuteComponent", 3, permute, .data = "ColumnMap" },
  { "SumGroupComponent", 2, sum_group },
  { "TimeHeightConvolutionComponent", 3, time_height_convolution,
    .harmless = "Model ConvolutionModel NumFiltersOut" },
  { NULL },
};
