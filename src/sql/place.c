#include "sql/place.h"

Place place_of(const char *text, size_t offset)
{
    Place place = {1, 1};
    for (size_t i = 0; i < offset && text[i]; i++) {
        bool continues_character = (text[i] & 0xC0) == 0x80;
        if (text[i] == '\n')
            place = (Place){place.line + 1, 1};
        else if (!continues_character)
            place.column++;
    }
    return place;
}

bool problem_is_in_macro(const Problem *problem)
{
    return json_object_get(problem_fields(problem)->details, MACRO_DETAIL) != NULL;
}

bool problem_locate(Problem *problem, const char *file, const char *text)
{
    if (problem_is_in_macro(problem))
        return false;
    int offset = problem_fields(problem)->offset;
    Place place = offset < 0 ? (Place){0} : place_of(text, (size_t)offset);
    return problem_at(problem, file, place.line, place.column);
}

bool problem_offset(Problem *problem, int offset)
{
    problem_fields(problem)->offset = offset;
    return false;
}
