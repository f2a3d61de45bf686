/* `engines` in croft.json. */
#pragma once

#include "engine/config.h"
#include "project/secrets.h"

/* Adds to an array of EngineConfig, which may be NULL. An entry that is there takes the keys that are given.
 */
bool engines_read(GPtrArray **engines, const json_t *value, GError **error);

/* Gives each a schema of the environment's own. */
void engines_enter_environment(GPtrArray *engines, const char *environment);

/* `engines` may be NULL. */
const EngineConfig *engines_find(const GPtrArray *engines, const char *name);

/* The same for a name that a user wrote: fails with a did-you-mean. */
const EngineConfig *engines_require(const GPtrArray *engines, const char *name, ProblemCode code,
                                    GError **error);

/* The names of the secrets that it needs. */
GStrv engine_secrets(const EngineConfig *config);

/* Has those of all engines redacted. */
void engines_declare_secrets(const GPtrArray *engines, Secrets *secrets);
