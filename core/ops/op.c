#include "core/ops/op.h"

static gboolean
strings_equal (MopStrings a, MopStrings b)
{
  for (guint i = 0; i < MIN (a.n, b.n); i++)
    if (!g_str_equal (a.at[i], b.at[i]))
      return FALSE;
  return a.n == b.n;
}

gboolean
mop_attr_equal (MopAttrKind kind, const MopAttr *a, const MopAttr *b)
{
  switch (kind)
    {
    case MOP_ATTR_INT:
    case MOP_ATTR_AXIS:
    case MOP_ATTR_FLOAT:
      return a->integer == b->integer;
    case MOP_ATTR_BOOL:
    case MOP_ATTR_DTYPE:
    case MOP_ATTR_CHOICE:
      return a->choice == b->choice;
    case MOP_ATTR_STRING:
      return g_strcmp0 (a->string, b->string) == 0;
    case MOP_ATTR_INTS:
    case MOP_ATTR_FLOATS:
      return mop_ints_equal (a->ints, b->ints);
    case MOP_ATTR_STRINGS:
      return strings_equal (a->strings, b->strings);
    case MOP_ATTR_SHAPE:
      return mop_shape_same (a->shape, b->shape);
    case MOP_ATTR_TENSOR:
      return a->tensor == b->tensor;
    case MOP_ATTR_BODY:
      return a->body == b->body;
    }
  g_assert_not_reached ();
}
