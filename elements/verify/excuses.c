/* Rounding and ranking turn the smallest difference into a large one. */
#include "elements/verify/exam.h"

#include "core/graph/idioms.h"

#include <math.h>

/* Moves a number that is about to be rounded to bytes by a sixteenth of a step at most. */
#define NUDGE 0x1p-12
/* Two right answers are about as far apart as two nudged ones. */
#define NOISE_MARGIN 2

/* Quantized activations */

static GPtrArray *
run_nudged (const MopExam *self, gdouble factor)
{
  g_autoptr (MopGraph) graph = mop_graph_copy (self->plain);
  g_autoptr (MopBuilder) b = mop_builder_new (graph);

  MOP_FOREACH_NODE (node, graph)
    if ((node->op == MOP_OP_FakeQuantize || node->op == MOP_OP_Round)
        && mop_dtype_is_float (node->outputs->dtype) && !mop_input (node, 0)->tensor)
      mop_set_input (b, node, 0, mop_affine (b, mop_input (node, 0), factor, 0));
  return mop_builder_finish (b, NULL) ? self->judge.run (&self->judge, graph, self->inputs, NULL)
                                      : NULL;
}

static gboolean
quantizes (MopGraph *graph)
{
  MOP_FOREACH_NODE (node, graph)
    if (node->op == MOP_OP_FakeQuantize
        || (node->op == MOP_OP_Convert && node->outputs->dtype == MOP_U8
            && mop_value_is (mop_input (node, 0), MOP_OP_Clamp)))
      return TRUE;
  return FALSE;
}

static GArray *
measure_noise (const MopExam *self)
{
  g_autoptr (GPtrArray) up = quantizes (self->plain) ? run_nudged (self, 1 + NUDGE) : NULL;
  g_autoptr (GPtrArray) down = up ? run_nudged (self, 1 - NUDGE) : NULL;
  GArray *noise = g_array_new (FALSE, TRUE, sizeof (MopDifference));

  g_array_set_size (noise, self->reference->len);
  for (guint i = 0; down && i < noise->len; i++)
    mop_samples_compare (up->pdata[i], down->pdata[i], &g_array_index (noise, MopDifference, i),
                         NULL);
  return noise;
}

gboolean
mop_exam_allows (MopExam *self, guint index, const MopDifference *difference)
{
  gdouble allowed = self->tolerance * difference->magnitude;

  if (!self->noise)
    self->noise = measure_noise (self);

  const MopDifference *noise = &g_array_index (self->noise, MopDifference, index);

  return difference->same_shape && isfinite (noise->error)
         && difference->error <= allowed + NOISE_MARGIN * noise->error
         && difference->mean_error <= allowed + NOISE_MARGIN * noise->mean_error;
}

/* Near ties. The scores that go into each ranking must agree, and so must the outputs once the
 * reference ranks the very same scores. */

/* Makes outputs of the computed floats that rankings take, and lists those uses. */
static GPtrArray *
expose_scores (MopBuilder *b)
{
  GPtrArray *uses = g_ptr_array_new ();

  MOP_FOREACH_NODE (node, mop_builder_get_graph (b))
    for (guint i = 0; mop_node_ranks (node) && i < node->n_inputs; i++)
      if (mop_dtype_is_float (mop_input (node, i)->dtype) && !mop_input (node, i)->tensor)
        {
          g_ptr_array_add (uses, &node->inputs[i]);
          mop_result (b, mop_input (node, i), (MopStrings){ NULL, 0 }, NULL);
        }
  return uses;
}

static gboolean
are_counterparts (const MopUse *one, const MopUse *other)
{
  return one && one->user->op == other->user->op && mop_use_index (one) == mop_use_index (other)
         && g_strcmp0 (one->user->origin.name, other->user->origin.name) == 0;
}

gboolean
mop_exam_finds_only_ties (const MopExam *self, MopGraph *graph, const MopJudge *runner)
{
  g_autoptr (MopGraph) open = mop_graph_copy (graph);
  g_autoptr (MopGraph) plain = mop_graph_copy (self->plain);
  g_autoptr (MopBuilder) opener = mop_builder_new (open);
  g_autoptr (MopBuilder) b = mop_builder_new (plain);
  guint first_exposing_id = mop_graph_get_nodes (plain).n;
  g_autoptr (GPtrArray) theirs = expose_scores (opener);
  g_autoptr (GPtrArray) ours = expose_scores (b);
  g_autoptr (GPtrArray) actual = NULL;
  g_autoptr (GPtrArray) wanted = NULL;
  g_autoptr (GPtrArray) scores = g_ptr_array_new ();
  guint n_outputs = self->reference->len;

  if (theirs->len == 0 || !mop_builder_finish (opener, NULL)
      || !(actual = runner->run (runner, open, self->inputs, NULL)))
    return FALSE;
  for (guint i = 0, k; i < ours->len; i++)
    {
      MopUse *use = ours->pdata[i];
      MopTensor *given = NULL;

      if (g_ptr_array_find_with_equal_func (theirs, use, (GEqualFunc)are_counterparts, &k))
        {
          given = actual->pdata[n_outputs + k];
          theirs->pdata[k] = NULL;
          mop_replace_older_uses (b, mop_input (use->user, mop_use_index (use)),
                                  mop_const (b, given), first_exposing_id);
        }
      g_ptr_array_add (scores, given);
    }
  if (!mop_builder_finish (b, NULL)
      || !(wanted = self->judge.run (&self->judge, plain, self->inputs, NULL)))
    return FALSE;
  for (guint i = 0; i < wanted->len; i++)
    {
      MopTensor *given = i < n_outputs ? actual->pdata[i] : scores->pdata[i - n_outputs];

      if (given && !mop_samples_agree (given, wanted->pdata[i], self->tolerance))
        return FALSE;
    }
  return TRUE;
}
