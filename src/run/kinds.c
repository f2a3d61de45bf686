#include "run/kinds.h"

#include "run/engine/step.h"
#include "run/host/meter.h"
#include "run/ingest/position.h"
#include "run/ingest/step.h"
#include "run/publish/step.h"
#include "run/sql/changes.h"
#include "run/sql/step.h"
#include "run/transform/cost.h"
#include "run/transform/position.h"
#include "run/transform/seen.h"
#include "run/transform/step.h"

static const StepKind KINDS[] = {
    [ASSET_INGEST] = {.run = ingest_step_run,
                      .check_config = ingest_check_config,
                      .sources_changed = ingest_files_changed,
                      .describe_position = ingest_describe_position},
    [ASSET_SQL] = {.run = sql_step_run, .in_database = true, .describe_updates = sql_describe_updates},
    [ASSET_TRANSFORM] = {.run = transform_step_run,
                         .describe_position = transform_describe_position,
                         .describe_spend = transform_describe_spend,
                         .estimate = transform_estimate,
                         .count_repeats = seen_count_repeats},
    [ASSET_PUBLISH] = {.run = publish_step_run, .copy_is_lost = publish_copy_is_lost},
    [ASSET_ENGINE] = {.run = engine_step_run},
};

const StepKind *step_kind(AssetKind kind)
{
    return &KINDS[kind];
}

const StepKind *step_kind_of(const TableState *state)
{
    for (AssetKind kind = 0; kind < G_N_ELEMENTS(KINDS); kind++)
        if (g_strcmp0(state->kind, asset_kind_name(kind)) == 0)
            return &KINDS[kind];
    return NULL;
}
