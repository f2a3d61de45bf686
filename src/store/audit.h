/* Noticing what other programs did to the tables. */
#pragma once

#include "store/state.h"

/* SQL for a row's share of its table's digest. `qualifier` goes before each name, as in "_stored.". */
char *digest_term(const Columns *columns, const char *qualifier);

/* Counts and hashes the whole table into `state`. */
bool digest_table(Db *db, const char *table, TableState *state, GError **error);

/* The same for fewer than so many rows, whose hashes take less time to fetch than an aggregate takes to plan.
 * It also sets `unique` if they prove that no key is repeated or has a NULL in it. */
enum {
    SMALL_TABLE_ROWS = 20 * 1000
};
bool digest_small_table(Db *db, const char *table, TableState *state, Strings key, bool *unique,
                        GError **error);

/* Compares each table of the database with its state, and sets `tamper` where they differ. Such a state then
 * tells the rows that are really there. A table that has no state gets one, of TAMPER_FOREIGN. */
bool audit_tables(Db *db, const char *catalog, States *states, GError **error);

/* What the other program did, to go before "the table". */
const char *tamper_verb(Tamper tamper);
