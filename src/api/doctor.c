#include "api/doctor.h"

#include "api/doctor/diagnosis.h"

const json_t *api_doctor(Operation *op)
{
    Diagnosis diagnosis = {op, json_array()};
    operation_set(op, "checks", diagnosis.checks);
    diagnosis_install(&diagnosis);
    diagnosis_project(&diagnosis);
    return diagnosis.checks;
}
