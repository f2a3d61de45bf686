#include "sql/vocabulary.h"

#include "sql/token.h"

static bool listed(const char *word, const char *list)
{
    return token_is((Token){TOKEN_WORD, word, word + strlen(word)}, list);
}

bool word_is_reserved(const char *word)
{
    return listed(word,
                  "all analyse analyze and anti any array as asc asof asymmetric at authorization binary "
                  "both by case cast check collate collation column concurrently constraint create cross "
                  "default deferrable desc describe distinct do else end except false fetch for foreign "
                  "freeze from full glob group having ilike in initially inner intersect into is isnull "
                  "join lambda lateral leading left like limit natural not notnull null offset on only or "
                  "order outer overlaps pivot pivot_longer pivot_wider placing positional primary qualify "
                  "references returning right select semi show similar some summarize symmetric table "
                  "tablesample then to trailing true union unique unpack unpivot using variadic verbose "
                  "when where window with");
}

bool word_is_clock(const char *word)
{
    return listed(word, "current_date current_time current_timestamp localtime localtimestamp");
}

bool word_is_value(const char *word)
{
    return word_is_clock(word) ||
           listed(word, "current_catalog current_role current_schema current_user session_user");
}

bool function_is_aggregate(const char *name)
{
    return g_ascii_strncasecmp(name, "regr_", strlen("regr_")) == 0 ||
           listed(name,
                  "any_value approx_count_distinct approx_quantile approx_top_k arbitrary arg_max "
                  "arg_max_null arg_max_nulls_last arg_min arg_min_null arg_min_nulls_last argmax argmin "
                  "array_agg avg bit_and bit_or bit_xor bitstring_agg bool_and bool_or combine_aggr corr "
                  "count count_if count_star countif covar_pop covar_samp decimal_average entropy favg "
                  "first fsum geomean geometric_mean group_concat histogram histogram_exact kahan_sum "
                  "json_group_array json_group_object json_group_structure "
                  "kurtosis kurtosis_pop last list listagg lttb mad max max_by mean median min min_by mode "
                  "product quantile quantile_cont quantile_disc reservoir_quantile sem skewness stddev "
                  "stddev_pop stddev_samp string_agg sum sum_no_overflow sumkahan var_pop var_samp "
                  "variance variant_group_array variant_group_object wavg weighted_avg");
}

bool function_is_volatile(const char *name, size_t argument_count)
{
    return (listed(name, "age") && argument_count == 1) || word_is_clock(name) ||
           listed(name,
                  "ago current_connection_id current_localtime current_localtimestamp current_query "
                  "current_query_id current_transaction_id gen_random_uuid get_current_time "
                  "get_current_timestamp now pg_conf_load_time pg_postmaster_start_time random stats today "
                  "transaction_timestamp txid_current uuid uuidv4 uuidv7 vector_type");
}

bool function_gives_rows(const char *name)
{
    return listed(name, "generate_subscripts regexp_split_to_table unlist unnest");
}

bool function_reads_names(const char *name)
{
    return listed(name, "alias grouping grouping_id row struct_insert struct_pack struct_update union_value");
}

bool function_has_effects(const char *name)
{
    return listed(name, "json_serialize_plan nextval setval write_log");
}

/* query(), query_table() and the macros built on them are not here: they name tables in text, out of the
 * gate's sight. */
TableFunctionKind table_function_kind(const char *name)
{
    if (listed(name, "generate_series icu_calendar_names json_each json_tree pg_timezone_names range repeat "
                     "repeat_row unnest"))
        return TABLE_FUNCTION_PURE;
    if (listed(name,
               "duckdb_columns duckdb_constraints duckdb_databases duckdb_functions duckdb_indexes "
               "duckdb_keywords duckdb_memory duckdb_schemas duckdb_settings duckdb_tables duckdb_types "
               "duckdb_views pragma_collations pragma_database_size pragma_platform pragma_show "
               "pragma_storage_info pragma_table_info pragma_version summary test_all_types"))
        return TABLE_FUNCTION_CATALOG;
    if (listed(name,
               "glob parquet_bloom_probe parquet_file_metadata parquet_full_metadata parquet_kv_metadata "
               "parquet_metadata parquet_scan parquet_schema read_blob read_csv read_csv_auto read_json "
               "read_json_auto read_json_objects read_json_objects_auto read_ndjson read_ndjson_auto "
               "read_ndjson_objects read_parquet read_text sniff_csv"))
        return TABLE_FUNCTION_FILES;
    bool foreign = g_str_has_prefix(name, "read_") || g_str_has_suffix(name, "_scan");
    return foreign ? TABLE_FUNCTION_FOREIGN : TABLE_FUNCTION_UNKNOWN;
}

bool word_is_file_ending(const char *word)
{
    return listed(word, "avro csv db ddb duckdb gz json jsonl ndjson parquet sqlite tsv xlsx zst");
}
