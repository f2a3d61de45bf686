#include "run/typed_rows.h"

Relation *step_type_rows(Transaction *tx, Loader *loader, bool continues, const LoadSpec *spec,
                         GError **error)
{
    TableState as_built = *tx->state;
    as_built.built |= continues;
    return loader_relation(loader, tx->session, &as_built, spec, error);
}
