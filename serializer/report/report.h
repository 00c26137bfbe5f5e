/* Graphs described for people. */
#pragma once

#include "../../core/graph/graph.h"

G_BEGIN_DECLS

/**
 * mop_graph_to_dot:
 * @self: a graph
 *
 * Draws the graph, as `dotsink` does.
 *
 * Returns: (transfer full): a picture of it in the language of Graphviz
 *
 * Since: 0.1
 */
MOP_API char *mop_graph_to_dot (MopGraph *self);

/**
 * MopSummaryFormat:
 * @MOP_SUMMARY_FORMAT_TEXT: for reading
 * @MOP_SUMMARY_FORMAT_JSON: one object on one line
 *
 * How a summary is written.
 *
 * Since: 0.1
 */
typedef enum
{
  MOP_SUMMARY_FORMAT_TEXT,
  MOP_SUMMARY_FORMAT_JSON,
} MopSummaryFormat;

/**
 * mop_graph_summarize:
 * @self: a graph
 * @format: text or JSON
 *
 * Summarizes the graph, as `summarysink` does.
 *
 * Returns: (transfer full): its inputs, outputs, op counts, parameters, size and FLOPs
 *
 * Since: 0.1
 */
MOP_API char *mop_graph_summarize (MopGraph *self, MopSummaryFormat format);

G_END_DECLS
