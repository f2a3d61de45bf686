/* An asset's record of spending: .croft/spend/NAME/spend.sqlite. It has what the asset's requests have used,
 * by the quarter of an hour, and the latest of the requests themselves. Unlike the ledger it is no cache: a
 * budget rests on it, so each write is in the file when it returns, and a record that was lost says so.
 *
 * Times are by base/clock.h. One thread at a time may use a record; other processes may have it open too. */
#pragma once

#include "base/problem.h"

/* Dollars for a million tokens, and for a request. */
typedef struct {
    bool stated;
    double input, output, request;
} Price;

typedef struct {
    int64_t requests, tokens_in, tokens_out;
} Usage;

typedef struct {
    double requests, tokens, dollars;
} Spend;

Spend spend_of(Usage usage, const Price *price);

/* {requests, tokens, dollars}, in which `dollars` is null without a price. */
json_t *spend_to_json(Spend spend, const Price *price);
json_t *dollars_to_json(double dollars);

typedef struct SpendRecord SpendRecord;

/* Makes the record if it is missing or damaged. It is then lost, if it was damaged or is `expected`. */
SpendRecord *spend_record_open(const char *folder, bool expected, GError **error);

/* NULL if there is none that can be read. */
SpendRecord *spend_record_find(const char *folder);
bool spend_record_exists(const char *folder);
void spend_record_close(SpendRecord *record);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SpendRecord, spend_record_close)

/* When it was found lost, and so begun anew; 0 if it is whole, or a person has agreed to that. */
int64_t spend_lost_us(SpendRecord *record);
bool spend_accept_loss(SpendRecord *record, GError **error);

/* Other processes add nothing between these two. */
bool spend_lock(SpendRecord *record, GError **error);
bool spend_unlock(SpendRecord *record, GError **error);

bool spend_add(SpendRecord *record, Usage usage, const Price *price, GError **error);

/* All that is recorded from a time on, also for later than now. What had no price is reckoned at `price`. */
bool spend_since(SpendRecord *record, int64_t since_us, const Price *price, Spend *spend, GError **error);

/* A call is {atUs, input, keys, method, url, status, durationMs, tokens, replayed}, redacted. Only the newest
 * stay. */
void spend_log_call(SpendRecord *record, const json_t *call);

/* Oldest first. */
json_t *spend_calls(SpendRecord *record);

/* Whether any call has succeeded. */
bool spend_was_answered(SpendRecord *record);
