/* Reshape, with its codes for copying, merging and splitting axes. */
#include "frontend/mxnet/mxnet.h"

enum
{
  COPY_ONE = 0,
  INFER = -1,
  COPY_REST = -2,
  MERGE_TWO = -3,
  SPLIT_ONE = -4,
};

/* Walks the codes and the input's axes, both from the end if `reverse` is set. */
typedef struct
{
  MopBuilder *b;
  MopValue *x;
  MopInts codes;
  gboolean reverse;
  guint n_codes, n_axes; /* used so far */
  GPtrArray *sizes;      /* vectors of one */
} Reshaper;

static gint64
next_code (Reshaper *self)
{
  guint i = self->n_codes++;

  if (i < self->codes.n)
    return self->codes.at[self->reverse ? self->codes.n - 1 - i : i];
  mop_fail (self->b, "a -4 in its shape needs two sizes after it");
  return 1;
}

static MopValue *
next_size (Reshaper *self)
{
  gint64 i = self->n_axes++;

  return mop_sizes (self->b, self->x, MOP_INTS (self->reverse ? -1 - i : i));
}

/* An axis that stays where it is needs no arithmetic on shapes. */
static void
copy_size (Reshaper *self)
{
  if (self->reverse || self->n_axes != self->sizes->len)
    g_ptr_array_add (self->sizes, next_size (self));
  else
    {
      self->n_axes++;
      g_ptr_array_add (self->sizes, MOP_VECTOR (self->b, 0));
    }
}

static void
split_size (Reshaper *self)
{
  MopValue *whole = next_size (self);
  gint64 parts[2];

  parts[0] = next_code (self);
  parts[1] = next_code (self);
  for (guint i = 0; i < 2; i++)
    if (parts[i] > 0)
      g_ptr_array_add (self->sizes, MOP_VECTOR (self->b, parts[i]));
    else if (parts[i] == INFER && parts[!i] > 0)
      g_ptr_array_add (self->sizes, mop_divide (self->b, whole, mop_index (self->b, parts[!i])));
    else
      mop_fail (self->b, "the sizes after a -4 must be positive, save for one -1");
}

static void
follow_code (Reshaper *self, gint64 code)
{
  MopValue *size;

  switch (code)
    {
    case COPY_ONE:
      copy_size (self);
      break;
    case COPY_REST:
      while ((gint)self->n_axes < mop_need_rank (self->b, self->x))
        copy_size (self);
      break;
    case MERGE_TWO:
      size = next_size (self);
      g_ptr_array_add (self->sizes, mop_multiply (self->b, size, next_size (self)));
      break;
    case SPLIT_ONE:
      split_size (self);
      break;
    default:
      self->n_axes++;
      g_ptr_array_add (self->sizes, MOP_VECTOR (self->b, code));
    }
}

/* In the older `target_shape`, 0 takes what is left. */
static MopInts
get_codes (MopCall *call)
{
  MopInts codes = mop_get_ints (call, "shape", MOP_NO_INTS);
  MopInts old = mop_get_ints (call, "target_shape", MOP_NO_INTS);
  gboolean keep_first = mop_get_bool (call, "keep_highest", FALSE);
  gint64 *translated = mop_raw_new0 (call->model, gint64, old.n);

  for (guint i = 0; i < old.n; i++)
    translated[i] = i == 0 && keep_first ? COPY_ONE : old.at[i] == 0 ? INFER : old.at[i];
  return codes.n > 0 ? codes : (MopInts){ translated, old.n };
}

static MopValue *
translate_reshape (MopBuilder *b, MopCall *call)
{
  g_autoptr (GPtrArray) sizes = g_ptr_array_new ();
  Reshaper self = { b, mop_arg (call, 0), get_codes (call), mop_get_bool (call, "reverse", FALSE),
                    .sizes = sizes };
  MopValue *target;

  while (self.n_codes < self.codes.n && !mop_builder_failed (b))
    follow_code (&self, next_code (&self));
  if (sizes->len == 0)
    return mop_fail (b, "it has no shape");
  target = mop_concat (b, (MopValue **)sizes->pdata, sizes->len, 0);
  return mop_reshape (b, self.x, self.reverse ? mop_flip (b, target, 0) : target, TRUE);
}

static MopValue *
translate_reshape_like (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  MopValue *before = mop_size_range (b, x, 0, mop_get_int (call, "lhs_begin", 0));
  MopValue *taken = mop_size_range (b, mop_arg (call, 1), mop_get_int (call, "rhs_begin", 0),
                                    mop_get_int (call, "rhs_end", G_MAXINT64));
  MopValue *after = mop_size_range (b, x, mop_get_int (call, "lhs_end", G_MAXINT64), G_MAXINT64);

  return mop_reshape (b, x, MOP_CONCAT (b, 0, before, taken, after), FALSE);
}

const MopTranslator mop_mxnet_reshape[] = {
  { "Reshape", 0, translate_reshape },
  { "reshape_like", 0, translate_reshape_like },
  { NULL },
};
