/* Strided views.
 *
 * A view lists its base's elements along axes of its own, which need not be those of its shape. So
 * a reshape never changes them, and the other operations compose whenever the two sets of axes can
 * be cut to match. */
#include "core/tensor/box.h"
#include "core/tensor/strides.h"

/* A base up to this size is kept in memory when it is broadcast. */
#define MAX_CACHED_SIZE (64 << 10)
/* A scattered base is read in many short runs, each of them scattered in turn. */
#define RESCATTER_COST 8

typedef struct
{
  MopLazy lazy;
  MopTensor *base;
  gint64 offset;
  gboolean repeats;
  guint n;
  MopBoxAxis axes[];
} View;

/* A view in the making. Axis i of its shape is made of box.axes[starts[i]] to before starts[i+1].
 */
typedef struct
{
  MopTensor *base;
  gint64 offset;
  MopBox box;
  guint starts[MOP_MAX_RANK + 1];
} Layout;

/* Reading */

/* Takes the largest box that starts at @first and has at most @count elements. */
static gint64
next_box (const View *self, gint64 first, gint64 count, MopBox *box, gint64 *offset)
{
  guint top = self->n - 1;

  while (top > 0 && first % self->axes[top - 1].to == 0 && count >= self->axes[top - 1].to)
    top--;

  *offset = self->offset;
  for (guint i = 0; i <= top; i++)
    *offset += first / self->axes[i].to % self->axes[i].size * self->axes[i].from;

  const MopBoxAxis *axis = &self->axes[top];
  box->n = self->n - top;
  memcpy (box->axes, axis, box->n * sizeof *axis);
  box->axes[0].size = MIN (count / axis->to, axis->size - first / axis->to % axis->size);
  return box->axes[0].size * axis->to;
}

static gboolean
view_read (MopLazy *lazy, gint64 first, gint64 count, guint8 *out, GError **error)
{
  View *self = (View *)lazy;

  if (self->repeats && self->base->count <= MAX_CACHED_SIZE / lazy->size
      && !mop_tensor_get_data (self->base, error))
    return FALSE;

  for (gint64 done = 0; done < count;)
    {
      MopBox box;
      gint64 offset, n = next_box (self, first + done, count - done, &box, &offset);

      if (!mop_box_read (&box, self->base, offset, out + done * lazy->size, error))
        return FALSE;
      done += n;
    }
  return TRUE;
}

static void
view_clear (MopLazy *lazy)
{
  mop_tensor_unref (((View *)lazy)->base);
}

static void
view_identify (const MopLazy *lazy, MopTensorId *id)
{
  const View *self = (const View *)lazy;

  if (self->n == 1 && self->axes[0].from == 1 && lazy->tensor.count == self->base->count)
    {
      *id = mop_tensor_identify (self->base);
      return;
    }
  mop_tensor_id_add_operand (id, self->base);
  mop_tensor_id_add (id, &self->offset, sizeof self->offset);
  mop_tensor_id_add (id, self->axes, self->n * sizeof *self->axes);
}

static const MopLazyKind view_kind = { view_read, view_clear, view_identify };

static View *
as_view (const MopTensor *tensor)
{
  return MOP_LAZY (tensor)->kind == &view_kind ? (View *)tensor : NULL;
}

/* Layouts */

static void
append (MopBox *box, gint64 size, gint64 stride)
{
  if (size != 1)
    box->axes[box->n++] = (MopBoxAxis){ size, stride };
}

static void
append_axis (MopBox *box, const Layout *layout, guint axis)
{
  for (guint i = layout->starts[axis]; i < layout->starts[axis + 1]; i++)
    box->axes[box->n++] = layout->box.axes[i];
}

/* Cuts @axes at the borders between those of @shape, if they fall on whole numbers. */
static gboolean
cut (Layout *layout, const MopBoxAxis *axes, MopInts shape)
{
  MopBoxAxis rest = { 1 };

  layout->box.n = layout->starts[0] = 0;
  for (guint i = 0; i < shape.n; i++)
    {
      for (gint64 wanted = shape.at[i]; wanted > 1;)
        {
          if (rest.size == 1)
            rest = *axes++;

          gint64 taken = MIN (wanted, rest.size);
          if (MAX (wanted, rest.size) % taken != 0)
            return FALSE;
          rest.size /= taken;
          wanted /= taken;
          append (&layout->box, taken, rest.from * rest.size);
        }
      layout->starts[i + 1] = layout->box.n;
    }
  return TRUE;
}

/* Describes @tensor as a plain view of itself, with the axes of @shape. */
static void
layout_init_plain (Layout *layout, MopTensor *tensor, MopInts shape)
{
  layout->base = tensor;
  layout->offset = 0;
  cut (layout, &(MopBoxAxis){ tensor->count, 1 }, shape);
}

/* The same, but as a view of the tensor's own base if that can be done. */
static void
layout_init (Layout *layout, MopTensor *tensor, MopInts shape)
{
  const View *view = as_view (tensor);

  if (view && cut (layout, view->axes, shape))
    {
      layout->base = view->base;
      layout->offset = view->offset;
    }
  else
    layout_init_plain (layout, tensor, shape);
}

/* Joins the axes that continue each other, and works out the strides of the result. */
static void
coalesce (MopBox *box)
{
  guint n = 0;

  for (guint i = 0; i < box->n; i++)
    {
      MopBoxAxis axis = box->axes[i];

      if (n > 0 && box->axes[n - 1].from == axis.from * axis.size)
        axis.size *= box->axes[--n].size;
      box->axes[n++] = axis;
    }
  if (n == 0)
    box->axes[n++] = (MopBoxAxis){ 1, 1 };
  box->n = n;
  for (gint64 stride = 1; n-- > 0; stride *= box->axes[n].size)
    box->axes[n].to = stride;
}

static gboolean
has_gaps (const MopBox *box)
{
  gint64 distinct, span = mop_box_get_span (box, &distinct);

  return distinct < span;
}

static MopTensor *
view_new (MopTensor *base, gint64 offset, MopBox *box, MopInts shape)
{
  coalesce (box);
  if (box->n == 1 && box->axes[0].from == 1 && mop_ints_equal (shape, base->shape))
    return mop_tensor_ref (base);

  gsize axes_size = box->n * sizeof *box->axes;
  View *self = mop_lazy_new (&view_kind, sizeof *self + axes_size, base->dtype, shape);
  gboolean permutes = FALSE;
  gint64 previous = G_MAXINT64;

  self->base = mop_lazy_use (&self->lazy, base);
  self->offset = offset;
  self->repeats = FALSE;
  self->n = box->n;
  memcpy (self->axes, box->axes, axes_size);
  for (guint i = 0; i < box->n; i++)
    if (box->axes[i].from == 0)
      self->repeats = TRUE;
    else
      {
        permutes |= ABS (box->axes[i].from) > previous;
        previous = ABS (box->axes[i].from);
      }

  if (permutes && MOP_LAZY (base)->scattered)
    self->lazy.cost *= RESCATTER_COST;
  if (!mop_lazy_peek (base)
      && (MOP_LAZY (base)->scattered || !mop_box_has_long_rows (box, self->lazy.size)))
    {
      self->lazy.scattered |= permutes;
      self->lazy.skips |= has_gaps (box);
    }
  return mop_lazy_finish (&self->lazy);
}

static MopTensor *
empty_new (MopDType dtype, MopInts shape)
{
  return mop_tensor_new (dtype, shape, NULL);
}

/* Constructors */

MopTensor *
mop_tensor_reshape (MopTensor *self, MopInts shape)
{
  Layout layout;

  if (!self || mop_ints_equal (shape, self->shape))
    return mop_tensor_ref (self);
  if (self->count == 0)
    return empty_new (self->dtype, shape);

  layout_init (&layout, self, MOP_INTS (self->count));
  return view_new (layout.base, layout.offset, &layout.box, shape);
}

MopTensor *
mop_tensor_transpose (MopTensor *self, MopInts order)
{
  gint64 dims[MOP_MAX_RANK];
  MopInts shape = { dims, order.n };
  Layout layout;
  MopBox box;

  if (!self)
    return NULL;
  for (guint i = 0; i < order.n; i++)
    dims[i] = self->shape.at[order.at[i]];
  if (self->count == 0)
    return empty_new (self->dtype, shape);

  layout_init (&layout, self, self->shape);
  box.n = 0;
  for (guint i = 0; i < order.n; i++)
    append_axis (&box, &layout, order.at[i]);
  return view_new (layout.base, layout.offset, &box, shape);
}

MopTensor *
mop_tensor_slice (MopTensor *self, guint axis, gint64 start, gint64 step, gint64 count)
{
  gint64 dims[MOP_MAX_RANK];
  Layout layout;
  MopBox box;

  if (!self || (count == self->shape.at[axis] && (step == 1 || count <= 1)))
    return mop_tensor_ref (self);

  MopInts shape = { dims, self->shape.n };
  memcpy (dims, self->shape.at, shape.n * sizeof *dims);
  dims[axis] = count;
  if (self->count == 0 || count == 0)
    return empty_new (self->dtype, shape);

  layout_init (&layout, self, self->shape);
  if (layout.starts[axis + 1] - layout.starts[axis] > 1)
    layout_init_plain (&layout, self, self->shape);

  gint64 stride = layout.box.axes[layout.starts[axis]].from;
  box.n = 0;
  for (guint i = 0; i < shape.n; i++)
    if (i == axis)
      append (&box, count, stride * step);
    else
      append_axis (&box, &layout, i);
  return view_new (layout.base, layout.offset + start * stride, &box, shape);
}

MopTensor *
mop_tensor_broadcast (MopTensor *self, MopInts shape)
{
  gint64 count;
  Layout layout;
  MopBox box;

  if (!self || mop_ints_equal (shape, self->shape))
    return mop_tensor_ref (self);
  if (!mop_tensor_check_shape (self->dtype, shape, &count, NULL))
    return NULL;
  if (count == 0)
    return empty_new (self->dtype, shape);

  guint added = shape.n - self->shape.n;
  layout_init (&layout, self, self->shape);
  box.n = 0;
  for (guint i = 0; i < shape.n; i++)
    if (i < added || self->shape.at[i - added] == 1)
      append (&box, shape.at[i], 0);
    else
      append_axis (&box, &layout, i - added);
  return view_new (layout.base, layout.offset, &box, shape);
}

MopTensor *
mop_tensor_stride (MopTensor *self, MopInts shape, MopInts strides)
{
  MopBox box = { 0 };

  for (guint i = 0; i < shape.n; i++)
    append (&box, shape.at[i], strides.at[i]);
  return view_new (self, 0, &box, shape);
}

/* What the other kinds ask */

MopTensor *
mop_view_get_run (MopTensor *self, gint64 *first)
{
  const View *view = as_view (self);

  if (!view || view->n > 1 || view->axes[0].from != 1)
    return self;
  *first += view->offset;
  return view->base;
}

MopTensor *
mop_view_get_whole_base (MopTensor *self)
{
  const View *view = as_view (self);
  gint64 distinct = 1;

  if (!view)
    return NULL;
  for (guint i = 0; i < view->n; i++)
    distinct *= view->axes[i].from != 0 ? view->axes[i].size : 1;
  return distinct == view->base->count ? view->base : NULL;
}

MopTensor *
mop_tensor_unordered (MopTensor *self)
{
  while (mop_view_get_whole_base (self))
    self = mop_view_get_whole_base (self);
  return mop_tensor_ref (self);
}

MopTensor *
mop_view_rebase (MopTensor *self, MopTensor *base)
{
  const View *view = as_view (self);
  MopBox box = { view->n };

  memcpy (box.axes, view->axes, view->n * sizeof *box.axes);
  return view_new (base, view->offset, &box, self->shape);
}

gint64
mop_view_get_period (const MopTensor *self)
{
  const View *view = as_view (self);

  return view && view->axes[0].from == 0 ? view->axes[0].to : self->count;
}
