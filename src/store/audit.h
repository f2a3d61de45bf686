/* Noticing what other programs did to the tables. */
#pragma once

#include "store/state.h"

/* SQL for a row's share of its table's digest. `qualifier` goes before each name, as in "_stored.". */
char *digest_term(const Columns *columns, const char *qualifier);

/* Counts and hashes the whole table into `state`. */
bool digest_table(Db *db, const char *table, TableState *state, GError **error);

/* The same, with a further BIGINT aggregate in that scan, which may be NULL. */
bool digest_table_and_count(Db *db, const char *table, TableState *state, const char *aggregate,
                            int64_t *count, GError **error);

/* Compares each table of the database with its state, and sets `tamper` where they differ. Such a state then
 * tells the rows that are really there. A table that has no state gets one, of TAMPER_FOREIGN. */
bool audit_tables(Db *db, const char *catalog, States *states, GError **error);

/* What the other program did, to go before "the table". */
const char *tamper_verb(Tamper tamper);
