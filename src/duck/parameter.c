#include "duck/parameter.h"

#include "duck/api.h"

bool db_parameter_is_rounded(Db *db, const char *sql)
{
    duckdb_prepared_statement statement = NULL;
    bool bound =
        duckdb.prepare(db->connection, sql, &statement) == DuckDBSuccess && duckdb.nparams(statement) == 1;
    duckdb_type type = bound ? duckdb.param_type(statement, 1) : DUCKDB_TYPE_INVALID;
    duckdb.destroy_prepare(&statement);
    return (type >= DUCKDB_TYPE_TINYINT && type <= DUCKDB_TYPE_UBIGINT) || type == DUCKDB_TYPE_HUGEINT ||
           type == DUCKDB_TYPE_UHUGEINT || type == DUCKDB_TYPE_DECIMAL;
}
