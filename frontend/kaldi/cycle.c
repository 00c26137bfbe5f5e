/* Emits the nodes of a recurrence as the body of one Loop. */
#include "frontend/kaldi/emit.h"

typedef struct
{
  MopKaldiNode **members;
  guint n_members;
  MopKaldiNode whole;   /* for its span */
  GArray *outer, *taps; /* MopKaldiEdge: from outside, and from other frames of members */
} Cycle;

/* Sorts the edges, and says what keeps the cycle from being one Loop. */
static const char *
survey_cycle (const Emitter *e, Cycle *cycle)
{
  for (guint i = 0; i < cycle->n_members; i++)
    {
      const MopKaldiNode *node = cycle->members[i];

      if (node->timing == MOP_KALDI_TIMED
          && memcmp (&node->span, &cycle->whole.span, sizeof node->span) != 0)
        return "is in a recurrence whose nodes start at different frames";
      for (const MopKaldiEdge *edge = node->edges; edge < node->edges + node->n_edges; edge++)
        if (edge->source->group != node->group)
          g_array_append_vals (cycle->outer, edge, 1);
        else if (edge->optional != (edge->offset != 0)
                 || (edge->optional && edge->source->timing != MOP_KALDI_TIMED))
          return "is in a recurrence that does not go through IfDefined(Offset(node, n))";
        else if (edge->optional)
          g_array_append_vals (cycle->taps, edge, 1);
    }
  for (guint i = 0; i < cycle->taps->len; i++)
    {
      const MopKaldiEdge *tap = &g_array_index (cycle->taps, MopKaldiEdge, i);

      if ((tap->offset > 0) != (g_array_index (cycle->taps, MopKaldiEdge, 0).offset > 0))
        return "is in a recurrence that runs in both directions";
      if (tap->offset > 0 && e->net->streaming)
        return "runs backward in time, which a stream cannot";
      if (tap->source->width < 1)
        return "is in a recurrence that feeds back something of unknown width";
    }
  return NULL;
}

/* The body takes the outer edges and then the taps, in the order of the survey. It gives what each
 * tap will read, and then the members that others read. */
static MopRawGraph *
emit_body (Emitter *e, const Cycle *cycle)
{
  MopRawGraph *body = mop_raw_add_graph (e->net->model, cycle->whole.name);
  g_autofree MopRawTensor **ports = g_new (MopRawTensor *, cycle->outer->len + cycle->taps->len);
  guint next_outer = 0, next_tap = cycle->outer->len;

  body->is_function = TRUE;
  for (guint i = 0; i < cycle->outer->len + cycle->taps->len; i++)
    mop_raw_add_input (body, ports[i] = mop_raw_add_tensor (body, NULL));
  for (guint i = 0; i < cycle->n_members; i++)
    {
      const MopKaldiNode *node = cycle->members[i];
      g_autofree MopRawTensor **inputs = g_new (MopRawTensor *, node->n_edges);

      for (guint j = 0; j < node->n_edges; j++)
        if (node->edges[j].source->group != node->group)
          inputs[j] = ports[next_outer++];
        else
          inputs[j] = node->edges[j].optional ? ports[next_tap++]
                                              : e->emitted[node->edges[j].source->index].tensor;

      MopRawNode *raw = mop_kaldi_emit_node (e, body, node->name, node->op, inputs, node->n_edges);

      raw->attrs = node->attrs;
      e->emitted[node->index].tensor = raw->outputs[0];
    }
  for (guint i = 0; i < cycle->taps->len; i++)
    mop_raw_add_output (
        body, e->emitted[g_array_index (cycle->taps, MopKaldiEdge, i).source->index].tensor);
  for (guint i = 0; i < cycle->n_members; i++)
    if (e->emitted[cycle->members[i]->index].is_exposed)
      mop_raw_add_output (body, e->emitted[cycle->members[i]->index].tensor);
  return body;
}

static MopRawNode *
emit_recurrence (Emitter *e, const Cycle *cycle)
{
  guint n_inputs = cycle->outer->len, n_taps = cycle->taps->len;
  g_autofree MopRawTensor **inputs = g_new (MopRawTensor *, n_inputs + 1);
  g_autofree gint64 *offsets = g_new (gint64, n_taps), *widths = g_new (gint64, n_taps);
  gint64 start = e->net->streaming ? mop_kaldi_first_row (e, &cycle->whole) : 0;

  if (!mop_kaldi_follow_all (e, &cycle->whole, (MopKaldiEdge *)cycle->outer->data, n_inputs,
                             inputs))
    return NULL;
  if (start > 0)
    inputs[n_inputs++] = mop_kaldi_get_clock (e, 0);
  for (guint i = 0; i < n_taps; i++)
    {
      offsets[i] = g_array_index (cycle->taps, MopKaldiEdge, i).offset;
      widths[i] = g_array_index (cycle->taps, MopKaldiEdge, i).source->width;
    }

  MopRawNode *raw = mop_raw_add_node (e->graph, cycle->whole.name, "Recurrence", n_inputs, 0);

  memcpy (raw->inputs, inputs, n_inputs * sizeof *inputs);
  mop_raw_add_attr (e->net->model, &raw->attrs, "body", MOP_RAW_GRAPH)->graph =
      emit_body (e, cycle);
  mop_raw_add_ints (e->net->model, &raw->attrs, "offsets", (MopInts){ offsets, n_taps });
  mop_raw_add_ints (e->net->model, &raw->attrs, "widths", (MopInts){ widths, n_taps });
  mop_kaldi_set_int (e->net, &raw->attrs, "before", start);
  if (e->net->streaming)
    mop_kaldi_name_state (e, raw, &cycle->whole);
  return raw;
}

void
mop_kaldi_emit_cycle (Emitter *e, MopKaldiNode **members, guint n_members)
{
  g_autoptr (GArray) outer = g_array_new (FALSE, FALSE, sizeof (MopKaldiEdge));
  g_autoptr (GArray) taps = g_array_new (FALSE, FALSE, sizeof (MopKaldiEdge));
  Cycle cycle = { members, n_members, *members[0], outer, taps };

  for (guint i = n_members; i-- > 0;)
    if (members[i]->timing == MOP_KALDI_TIMED && members[i]->name)
      cycle.whole = *members[i];

  const char *fault = survey_cycle (e, &cycle);
  MopRawNode *raw = fault ? NULL : emit_recurrence (e, &cycle);

  for (guint i = 0; i < n_members; i++)
    {
      Emitted *emitted = &e->emitted[members[i]->index];

      if (!raw)
        emitted->tensor = mop_kaldi_emit_refusal (
            e, &cycle.whole, fault ? fault : "is in a recurrence that reads no frames");
      else if (emitted->is_exposed)
        mop_raw_set_output (e->graph, raw, raw->n_outputs,
                            emitted->tensor = mop_raw_add_tensor (e->graph, members[i]->name));
    }
}
