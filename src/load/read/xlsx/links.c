#include "load/read/xlsx/links.h"

#include "load/read/xlsx/xml.h"

typedef struct {
    GHashTable *links;
    const char *folder;
} LinkReading;

static void link_free(gpointer data)
{
    PartLink *link = data;
    g_free(link->type);
    g_free(link->part);
    g_free(link);
}

static bool on_link(void *data, const char *element, Strings attributes, GError **error)
{
    (void)error;
    LinkReading *reading = data;
    const char *id = xml_attribute(attributes, "Id");
    const char *type = xml_attribute(attributes, "Type");
    const char *target = xml_attribute(attributes, "Target");
    if (!g_str_equal(element, "Relationship") || !id || !type || !target)
        return true;
    g_autofree char *path = g_canonicalize_filename(target, reading->folder);
    PartLink link = {g_path_get_basename(type), g_strdup(path + 1)};
    g_hash_table_insert(reading->links, g_strdup(id), g_memdup2(&link, sizeof link));
    return true;
}

GHashTable *links_read(XlsxPackage *package, const char *part, GError **error)
{
    const char *slash = strrchr(part, '/');
    const char *name = slash ? slash + 1 : part;
    g_autofree char *folder = g_strdup_printf("/%.*s", (int)(name - part), part);
    g_autofree char *list = g_strdup_printf("%s_rels/%s.rels", folder + 1, name);
    g_autoptr(GHashTable) links = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, link_free);
    LinkReading reading = {links, folder};
    if (!xml_parse(package, list, &(XmlHandlers){.open = on_link}, &reading, error))
        return NULL;

    /* Some writers link to styles or strings that they never write. */
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, links);
    for (const PartLink *link; g_hash_table_iter_next(&iter, NULL, (gpointer *)&link);)
        if (strings_contain(WORDS("styles", "sharedStrings"), link->type) &&
            !package_has_part(package, link->part))
            g_hash_table_iter_remove(&iter);
    return g_steal_pointer(&links);
}

const char *links_find(GHashTable *links, const char *type)
{
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, links);
    for (const PartLink *link; g_hash_table_iter_next(&iter, NULL, (gpointer *)&link);)
        if (g_str_equal(link->type, type))
            return link->part;
    return NULL;
}
