/* Statistics over a whole utterance, from which speaker embeddings are made. */
#include "frontend/kaldi/net.h"

/* Each frame becomes a count of 1, its features and perhaps their squares. */
static MopValue *
extract (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *one = mop_scalar (b, MOP_F32, 1);
  MopValue *counted =
      mop_pad (b, x, MOP_VECTOR (b, 0, 1), MOP_VECTOR (b, 0, 0), one, MOP_PAD_CONSTANT);

  if (mop_need_int (call, "InputPeriod") != 1 || mop_need_int (call, "OutputPeriod") != 1)
    return mop_refuse (b, "its periods must be 1");
  /* Kaldi spells it so. */
  return mop_need_int (call, "IncludeVarinance")
             ? MOP_CONCAT (b, 1, counted, mop_multiply (b, x, x))
             : counted;
}

/* The row of frame 0, which sums the frames up to its right context. The operand starts at the
 * frame `FirstFrame`. */
static MopValue *
pool (MopBuilder *b, MopCall *call)
{
  gint64 first = mop_need_int (call, "FirstFrame"), last = mop_need_int (call, "RightContext");
  gint64 n_logs = mop_need_int (call, "NumLogCountFeatures");
  gdouble least = mop_need_float (call, "VarianceFloor");
  MopValue *rows, *sums, *count, *y;

  if (mop_need_int (call, "InputPeriod") != 1 || mop_need_int (call, "LeftContext") != 0)
    return mop_refuse (b, "only a window from the start of the utterance, over every frame, is "
                          "supported");
  if (last < MAX (first, 0) || n_logs < 0)
    return mop_fail (b, "its window holds no frames, or its number of counts is negative");
  rows = mop_narrow (b, mop_arg (call, 0), 0, MAX (-first, 0), last - first + 1);
  sums = mop_reduce_sum (b, rows, MOP_VECTOR (b, 0), TRUE);
  count = mop_narrow (b, sums, 1, 0, 1);
  y = mop_divide (b, mop_narrow (b, sums, 1, 1, G_MAXINT64), count);

  if (mop_need_int (call, "OutputStddevs"))
    {
      MopValue *mean = mop_split (b, y, mop_index (b, 1), 2);
      MopValue *variance = mop_subtract (b, mop_sibling (b, mean, 1), mop_multiply (b, mean, mean));

      variance = mop_maximum (b, variance, mop_scalar (b, MOP_F32, least));
      y = MOP_CONCAT (b, 1, mean, mop_sqrt (b, variance));
    }
  return n_logs > 0
             ? MOP_CONCAT (b, 1, mop_tile (b, mop_log (b, count), MOP_VECTOR (b, 1, n_logs)), y)
             : y;
}

const MopTranslator mop_kaldi_statistics[] = {
  { "StatisticsExtractionComponent", 3, extract },
  { "StatisticsPoolingComponent", 3, pool },
  { NULL },
};
