/* The runtime's one stable sort takes a time of the length times k. Its heap sort is not stable,
 * but keys that are all different need no stability, so a few heap sorts give the same order. */
#include "core/rewrite/pass.h"
#include "frontend/common/lower/layout.h"

/* Places are f32, which holds whole numbers of this many bits, and keys are i32. */
#define PLACE_BITS 24
#define KEY_BITS 31
/* At static shapes the runtime keeps up to this many in registers, whichever sort is asked for. */
#define MAX_IN_REGISTERS 6
/* How many rows the stable sort takes at once, if it is not along the last axis. */
#define LANES 16
/* In comparisons of the stable sort: what the heaps cost for each of their levels and elements, and
 * what it costs to bring an element to the last axis. */
#define HEAP_COST 20
#define MOVE_COST 2

/* Along the last axis, as is all that follows. */
static MopValue *
sort (MopBuilder *b, const MopNode *root, MopValue *x, MopTopKMode mode)
{
  return mop_top_k (b, x, mop_input (root, 1), mop_rank (x) - 1, mode, MOP_SORT_VALUE, MOP_I32,
                    FALSE);
}

static MopValue *
pick (MopBuilder *b, MopValue *x, MopValue *indices)
{
  return mop_gather_elements (b, x, indices, mop_rank (x) - 1);
}

static MopValue *
count_up (MopBuilder *b, MopValue *marks, gboolean exclusive)
{
  return mop_cum_sum (b, mop_cast (b, marks, MOP_I32), mop_index (b, mop_rank (marks) - 1),
                      exclusive, FALSE);
}

/* @places, in which those that tie with the last of @best are the earliest that @x has. */
static MopValue *
choose_earliest (MopBuilder *b, const MopNode *root, MopValue *x, MopValue *best, MopValue *places)
{
  MopValue *last = mop_narrow (b, best, -1, -1, G_MAXINT64), *is_tied = mop_equal (b, best, last);
  MopValue *all = mop_cast (b, mop_iota (b, mop_size (b, x, -1), MOP_I32), MOP_F32);
  MopValue *tied =
      mop_select (b, mop_equal (b, x, last), all, mop_scalar (b, MOP_F32, 1 << PLACE_BITS));

  tied = pick (b, sort (b, root, tied, MOP_TOP_MIN), count_up (b, is_tied, TRUE));
  return mop_select (b, is_tied, tied, places);
}

static MopValue *
differs_from_previous (MopBuilder *b, MopValue *x)
{
  return mop_not_equal (b, x, mop_roll (b, x, MOP_VECTOR (b, 1), MOP_VECTOR (b, -1)));
}

static MopValue *
drop_bits (MopBuilder *b, MopValue *places, guint n)
{
  return n == 0 ? places : mop_floor (b, mop_affine (b, places, 1.0 / (1 << n), 0));
}

/* What a key counts runs in. Sizes may be or become too large for a place or a key to hold. Then
 * the list that this scalar is made of is empty, and the run fails rather than go wrong. */
static MopValue *
checked_unit (MopBuilder *b, const MopNode *root, MopValue *x, MopValue *best, guint digit_bits)
{
  MopValue *sizes =
      MOP_CONCAT (b, 0, mop_sizes (b, x, MOP_INTS (-1)), mop_sizes (b, best, MOP_INTS (-1)));
  MopValue *limits = MOP_VECTOR (b, 1 << PLACE_BITS, 1 << (KEY_BITS - digit_bits));
  MopValue *fit = mop_reduce_logical_and (b, mop_less (b, sizes, limits), MOP_VECTOR (b, 0), TRUE);
  MopValue *unit;

  mop_builder_set_origin (b, "too_long_for_sort_in_steps", NULL);
  unit = mop_as_scalar (b, mop_full (b, mop_cast (b, fit, MOP_I64), MOP_I32, 1 << digit_bits));
  mop_builder_continue_from (b, root);
  return unit;
}

/* Sorts each run of @places that has equal values in @best. A key is the number of the run and the
 * next @digit_bits of the place; each digit divides the runs further. */
static MopValue *
settle_ties (MopBuilder *b, const MopNode *root, MopValue *best, MopValue *places, MopValue *unit,
             guint digit_bits)
{
  MopValue *starts = differs_from_previous (b, best);

  for (guint left = PLACE_BITS; left > 0; left -= digit_bits)
    {
      MopValue *digit = drop_bits (b, places, left - digit_bits), *keys;

      if (left < PLACE_BITS)
        {
          MopValue *settled = drop_bits (b, places, left);

          starts = mop_logical_or (b, starts, differs_from_previous (b, settled));
          digit = mop_subtract (b, digit, mop_affine (b, settled, 1 << digit_bits, 0));
        }
      keys = mop_multiply (b, count_up (b, starts, FALSE), unit);
      keys = mop_add (b, keys, mop_cast (b, digit, MOP_I32));
      places = pick (b, places, mop_sibling (b, sort (b, root, keys, MOP_TOP_MIN), 1));
    }
  return places;
}

static gint64
most_along (const MopValue *x, gint64 axis)
{
  return MIN (mop_dim_of (x, axis).max, 1 << PLACE_BITS);
}

/* The most bits that divide those of a place, and leave room for the number of a run. A k that is
 * computed may grow when the IR is reshaped, so it gets no fewer than two digits. */
static guint
choose_digit_bits (const MopNode *root)
{
  guint bits = KEY_BITS - g_bit_storage (most_along (root->outputs, MOP_ATTRS (root, TopK)->axis));

  bits = MIN (bits, mop_value_is_constant (mop_input (root, 1)) ? PLACE_BITS : PLACE_BITS / 2);
  while (PLACE_BITS % bits != 0)
    bits--;
  return bits;
}

static gboolean
is_faster_in_steps (const MopValue *x, const MopValue *best, gint64 axis)
{
  gint64 length = most_along (x, axis), k = most_along (best, axis);
  gint64 lanes = mop_shape_count (mop_shape_slice (x->shape, axis + 1, mop_rank (x))).max;
  gint64 cost = length * (1 + MOVE_COST * (lanes > 1)) + HEAP_COST * k * g_bit_storage (k);

  return (k > MAX_IN_REGISTERS || !mop_shape_is_static (x->shape))
         && length * k / CLAMP (lanes, 1, LANES) > cost;
}

static MopValue *
sort_in_steps (MopBuilder *b, const MopMatch *m)
{
  MopNode *root = mop_root (m);
  const MopTopKAttrs *attrs = root->attrs;
  MopValue *x = mop_input (root, 0);
  gint rank = mop_rank (x);

  if (!attrs->stable || attrs->sort != MOP_SORT_VALUE)
    return NULL;
  if (root->outputs[1].n_uses == 0)
    return mop_top_k (b, x, mop_input (root, 1), attrs->axis, attrs->mode, attrs->sort,
                      attrs->index_element_type, FALSE);
  if (rank < 1 || mop_dim_of (x, attrs->axis).min >= 1 << PLACE_BITS)
    return mop_decline (m, "the axis may have too many places");
  if (!is_faster_in_steps (x, root->outputs, attrs->axis))
    return mop_decline (m, "the stable sort is as fast");

  x = mop_move_axis (b, x, rank, attrs->axis, rank - 1);

  MopValue *best = sort (b, root, x, attrs->mode);
  guint digit_bits = choose_digit_bits (root);
  MopValue *unit = checked_unit (b, root, x, best, digit_bits);
  gboolean was_precise = mop_builder_set_precise (b, TRUE);
  MopValue *places = mop_cast (b, mop_sibling (b, best, 1), MOP_F32);

  if (!mop_dim_same (mop_dim_of (best, -1), mop_dim_of (x, -1)))
    places = choose_earliest (b, root, x, best, places);
  places = settle_ties (b, root, best, places, unit, digit_bits);
  places = mop_cast (b, places, attrs->index_element_type);
  mop_builder_set_precise (b, was_precise);
  best = mop_move_axis (b, best, rank, rank - 1, attrs->axis);
  places = mop_move_axis (b, places, rank, rank - 1, attrs->axis);
  return mop_replace_outputs (b, root, (MopValue *[]){ best, places });
}

MOP_DEFINE_PASS (sort_in_steps, "sort-in-steps",
                 "Keep the order of ties in a large TopK without the runtime's slow stable sort",
                 .run_after = MOP_PASSES ("lower"), MOP_RULES ({ "TopK", sort_in_steps }));
