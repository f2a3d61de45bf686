#include "project/database_option.h"

#include "project/secrets_file.h"

bool database_option_locate(DatabaseOption *database, const char *text, GError **error)
{
    if (*text == '$' && secret_name_is_valid(text + 1))
        database->secret = g_strdup(text + 1);
    else if (*text && *text != '$' && !strstr(text, "://"))
        database->path = g_strdup(text);
    else {
        fail(error, PROBLEM_ASSET_INVALID, "`database` is %s",
             strstr(text, "://") ? "a URL, which belongs in a secret"
                                 : "neither the name of a secret nor a path");
        return problem_hint(*error, "Save a server's URL with `croft secrets set SHOP_DB`, and write "
                                    "'$SHOP_DB'. For SQLite, give the file's path.");
    }
    return true;
}

DatabaseOption *database_option_read(const Options *options)
{
    Asset *asset = options->asset;
    DatabaseOption *database = g_new0(DatabaseOption, 1);
    g_autofree char *text = option_text(options, "database");
    GError *error = NULL;
    if (text && !database_option_locate(database, text, &error))
        option_take_error(options, "database", &error);
    if (database->secret)
        strings_add(&asset->secrets, database->secret);
    database->table = option_text(options, "table");
    database->sql = option_text(options, "sql");
    return database;
}

void database_option_free(DatabaseOption *database)
{
    g_free(database->secret);
    g_free(database->path);
    g_free(database->table);
    g_free(database->sql);
    g_free(database);
}

json_t *database_option_to_json(const DatabaseOption *database)
{
    return json_pack("{s:s*, s:s*, s:s*, s:s*}", "secret", database->secret, "path", database->path, "table",
                     database->table, "sql", database->sql);
}

char *database_option_place(const DatabaseOption *database)
{
    return database->secret ? g_strconcat("$", database->secret, NULL) : g_strdup(database->path);
}

char *database_option_text(const DatabaseOption *database)
{
    g_autofree char *place = database_option_place(database);
    return database->table ? g_strdup_printf("the table %s of %s", database->table, place)
                           : g_strdup_printf("a query on %s", place);
}
