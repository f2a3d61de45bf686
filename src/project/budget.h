/* A transform's `price` and `budget`. */
#pragma once

#include "project/code_options.h"
#include "store/spend.h"

typedef enum {
    PERIOD_RUN,
    PERIOD_DAY,
    PERIOD_MONTH,
} Period;

typedef struct {
    bool stated;
    Spend most; /* INFINITY where it sets no cap */
    Period per;
} Budget;

Price price_read(const Options *options);
Budget budget_read(const Options *options, const Price *price);

const char *period_name(Period period);

/* When the day or the month that has `time_us` began; with `later`, so many of them later. */
int64_t period_start_us(Period period, const char *timezone, int64_t time_us, int later);
